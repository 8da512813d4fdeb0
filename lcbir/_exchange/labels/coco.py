"""COCO JSON, in one file or in one for each split."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.annotations import (
    AnnotationCollector,
    PixelAnnotation,
    parse_coordinates,
)
from lcbir._exchange.labels.dataset_files import DatasetFiles, read_text
from lcbir._exchange.labels.photos import LabelledPhotos


class CocoLabelFile(NamedTuple):
    """The three lists of a COCO file. Their entries have not been checked, and may be anything."""

    path: Path
    images: list[Any]
    categories: list[Any]
    annotations: list[Any]


def read_coco(dataset: DatasetFiles) -> LabelledPhotos | None:
    """Read all of a data set's COCO files, or return None if it has none."""
    paths = dataset.find_label_files("json")
    # COCO's own folder also holds captions and key points, of the same photos.
    paths = [path for path in paths if path.name.startswith("instances")] or paths
    loaded = (_load(path, must_be_coco=dataset.label_file is not None) for path in paths)
    files = [file for file in loaded if file is not None]
    if not files:
        return None
    collector = AnnotationCollector(dataset, "COCO")
    has_annotations = any(file.annotations for file in files)
    for file in files:
        if has_annotations and not file.annotations:
            collector.add_note("Files with no annotation, left out", file.path.name)
        else:
            _collect(collector, dataset, file)
    return collector.finish()


def _load(path: Path, must_be_coco: bool) -> CocoLabelFile | None:
    """Parse a JSON file, and return None if it is something other than COCO."""
    text = read_text(path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error)
        # A damaged COCO file is reported even if the user did not name it.
        must_be_coco = must_be_coco or ('"images"' in text and '"file_name"' in text)
    else:
        keys = ("images", "categories", "annotations")
        if isinstance(data, dict) and all(isinstance(data.get(key), list) for key in keys):
            return CocoLabelFile(path, data["images"], data["categories"], data["annotations"])
        cause = "it lacks images, categories or annotations"
    if must_be_coco:
        raise LcbirError(f"{path.name} is not COCO JSON ({cause}): export it again.")
    return None


def _collect(collector: AnnotationCollector, dataset: DatasetFiles, file: CocoLabelFile) -> None:
    """Add one file's photos and annotations to `collector`."""
    entries_by_id = {}
    for image in file.images:
        with collector.skip_if_malformed(file.path):
            name = image["file_name"]
            photo = dataset.find_photo(name, file.path)
            entry = collector.add_photo(photo, name, image.get("width"), image.get("height"))
            entries_by_id[str(image["id"])] = entry

    labels_by_id = {}
    for category in file.categories:
        with collector.skip_if_malformed(file.path):
            labels_by_id[str(category["id"])] = str(category["name"])

    # A crowd counts as difficult, but some tools flag every mask as a crowd.
    n_crowds = sum(map(_is_crowd, file.annotations))
    ignore_crowd_flags = n_crowds > 0 and 2 * n_crowds >= len(file.annotations)
    if ignore_crowd_flags:
        collector.add_note(
            "Files in which most objects are crowds, taken as objects", file.path.name
        )
    for record in file.annotations:
        with collector.skip_if_malformed(file.path):
            annotation = PixelAnnotation(
                labels_by_id[str(record["category_id"])],
                _read_coordinates(record),
                difficult=_is_crowd(record) and not ignore_crowd_flags,
            )
            entries_by_id[str(record["image_id"])].annotations.append(annotation)


def _is_crowd(record: Any) -> bool:
    return isinstance(record, dict) and record.get("iscrowd") in (1, "1")


def _read_coordinates(record: dict[str, Any]) -> list[float]:
    """Return the corners of an annotation's box, or else the points of its polygons."""
    if record.get("bbox"):
        x, y, width, height = parse_coordinates(record["bbox"][:4])
        return [x, y, x + width, y + height]
    polygons = record.get("segmentation")
    if not isinstance(polygons, list):
        return []
    return parse_coordinates(value for polygon in polygons for value in polygon)
