"""COCO JSON: labels in one file or one for each split, or a detector's list of results."""

from pathlib import Path
from typing import Any, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.listing import (
    Label,
    LabelSet,
    ListedPhoto,
    parse_coordinates,
    parse_name,
    parse_score,
)

# A polygon has at least three points.
MIN_POLYGON_COORDINATES = 6


class CocoLabelFile(NamedTuple):
    """The three lists of a COCO file. Their entries have not been checked, and may be anything."""

    path: Path
    images: list[Any]
    categories: list[Any]
    annotations: list[Any]


def read_coco(dataset: DatasetFiles) -> LabelSet | None:
    """Read all of a data set's COCO files, or return None if it has none."""
    files = _load_all(dataset, dataset.find_label_files("json"))
    if dataset.label_file and dataset.find_label_files("json") and not files:
        files = _load_results(dataset, dataset.label_file)
    if not files:
        return None
    label_set = LabelSet("COCO")
    has_annotations = any(file.annotations for file in files)
    for file in files:
        if has_annotations and not file.annotations:
            label_set.notes.add("Files with no annotation, left out", file.path.name)
        else:
            _collect(label_set, dataset, file)
    return label_set


def _load_all(dataset: DatasetFiles, paths: list[Path]) -> list[CocoLabelFile]:
    # COCO's own folder also holds captions and key points, of the same photos.
    paths = [path for path in paths if path.name.startswith("instances")] or paths
    keys = "images", "categories", "annotations"
    return [
        CocoLabelFile(path, *(data[key] for key in keys))
        for path in paths
        if isinstance(data := dataset.load_json(path), dict)
        and all(isinstance(data.get(key), list) for key in keys)
    ]


def _load_results(dataset: DatasetFiles, path: Path) -> list[CocoLabelFile]:
    """Return a list of results, with the photos and classes of the COCO files that it goes with."""
    results = dataset.load_json(path)
    if isinstance(results, dict) and "detection_categories" in results:
        return []  # MegaDetector's
    if not (results and isinstance(results, list) and isinstance(results[0], dict)):
        raise LcbirError(
            f"{path.name} is not COCO JSON, as it lacks images, categories or annotations, nor is "
            "it MegaDetector's: export it again."
        )
    files = _load_all(dataset, [file for file in dataset.files if file.suffix.lower() == ".json"])
    wanted = {str(result.get("image_id")) for result in results if isinstance(result, dict)}
    owners = [file for file in files if wanted <= set(map(_get_id, file.images))]
    if len(owners) != 1:
        raise LcbirError(
            f"{path.name} gives only numbers for its photos and classes: put the one COCO file "
            "that it was made for in the same folder, and no other that has those numbers."
        )
    return [owners[0]._replace(annotations=results)]


def _get_id(entry: Any) -> str | None:
    return str(entry.get("id")) if isinstance(entry, dict) else None


def _collect(label_set: LabelSet, dataset: DatasetFiles, file: CocoLabelFile) -> None:
    """Add one file's photos and annotations to `label_set`."""
    photos: dict[str, ListedPhoto] = {}
    for image in file.images:
        with label_set.skip_if_malformed(file.path):
            name, image_id = parse_name(image["file_name"]), str(image["id"])
            found = dataset.find_photo(name, file.path)
            photo = label_set.add_in_pixels(name, found, image.get("width"), image.get("height"))
            if photos.setdefault(image_id, photo) is not photo:
                for each in (photo, photos[image_id]):
                    each.faults.append(f"another photo in {file.path.name} has its id")

    classes = {}
    for category in file.categories:
        with label_set.skip_if_malformed(file.path):
            classes[str(category["id"])] = parse_name(category["name"])
    label_set.classes += classes.values()

    # Some tools flag every mask as a crowd.
    n_crowds = sum(map(_is_crowd, file.annotations))
    ignores_crowds = n_crowds > 0 and 2 * n_crowds >= len(file.annotations)
    if ignores_crowds:
        note = "Files in which most objects are crowds, taken as objects"
        label_set.notes.add(note, file.path.name)
    for record in file.annotations:
        with label_set.skip_if_malformed(file.path):
            photo = photos[str(record["image_id"])]
            with photo.note_if_malformed(file.path):
                photo.labels.append(_read_label(record, classes, ignores_crowds))


def _is_crowd(record: Any) -> bool:
    return isinstance(record, dict) and record.get("iscrowd") in (1, "1")


def _read_label(record: dict[str, Any], classes: dict[str, str], ignores_crowds: bool) -> Label:
    segmentation = record.get("segmentation")
    polygons = list(map(parse_coordinates, segmentation)) if isinstance(segmentation, list) else []
    points = [value for polygon in polygons for value in polygon]
    if record.get("bbox"):
        x, y, width, height = parse_coordinates(record["bbox"][:4])
        points = [x, y, x + width, y + height]
    number = parse_name(record["category_id"])
    return Label(
        classes.get(number, f"class {number}"),
        points,
        [polygon for polygon in polygons if len(polygon) >= MIN_POLYGON_COORDINATES],
        _read_score(record),
        is_crowd=_is_crowd(record) and not ignores_crowds,
        is_class_known=number in classes,
    )


def _read_score(record: dict[str, Any]) -> float | None:
    """Return a detection's confidence. lcbir gives labels a score too, beside their source."""
    score, source = record.get("score"), record.get("source")
    if score is None or source in ("drawn", "confirmed"):
        return None
    # In the file of one search it is the photo's score, which may pass 0 or 1.
    return min(max(float(score), 0), 1) if source == "predicted" else parse_score(score)
