"""COCO JSON, with a box and polygons for each object: one file, or a data set with its images."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from lcbir._core.paths import display_path
from lcbir._core.types import Object
from lcbir._exchange.export.files import OutputFile, UniqueStems
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.common import (
    describe_origin,
    make_dataset_files,
    make_training_image,
    note_quick_objects,
)
from lcbir._exchange.export.items import ExportItem
from lcbir._exchange.export.split import SPLITS
from segmentation.outlines import compute_signed_area, merge_rings, path_to_rings


def _make_file(items: Sequence[ExportItem], classes: Sequence[str]) -> list[OutputFile]:
    """Return one search's file, which names the photos where they are."""
    by_id = dict(enumerate(items, 1))
    names = dict(zip(by_id, _name_in_place(items), strict=True))
    document = _make_document(by_id, names, classes, f"The lcbir search {classes[0]}")
    for annotation in document["annotations"]:  # in this file, `score` is the photo's
        score = by_id[annotation["image_id"]].record.annotation.score
        annotation["score"] = None if score is None else round(score, 4)
    return [OutputFile("instances.json", json.dumps(document).encode())]


def _make_annotations(items: Sequence[ExportItem], classes: Sequence[str]) -> Iterator[OutputFile]:
    """Yield a data set's file for each split."""
    yield from make_dataset_files(items, classes)
    for split in SPLITS:
        by_id = {image_id: item for image_id, item in enumerate(items, 1) if item.split == split}
        names = {image_id: PurePosixPath(str(item.file)).name for image_id, item in by_id.items()}
        document = _make_document(by_id, names, classes, f"An lcbir data set: {split}")
        yield OutputFile(f"annotations/instances_{split}.json", json.dumps(document).encode())


def _name_in_place(items: Sequence[ExportItem]) -> Iterator[str]:
    """Yield each photo's relative path. Only uploads can share one, and then get a number."""
    stems = UniqueStems(())
    for item in items:
        stem, extension = os.path.splitext(item.relative_path)
        is_upload = item.photo.location.label != display_path(item.photo.location.path)
        yield stems.claim(stem) + extension if is_upload else item.relative_path


def _make_document(
    items: Mapping[int, ExportItem], names: Mapping[int, str], classes: Sequence[str], title: str
) -> dict[str, Any]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, item in items.items():
        width, height = item.photo.size
        images.append(
            {
                "id": image_id,
                "file_name": names[image_id],
                "width": width,
                "height": height,
                "path": item.relative_path,
            }
        )
        for class_index, thing in item.objects:
            ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": class_index + 1}
            annotations.append(ids | _make_annotation(item, thing))
    return {
        "info": {"description": ". ".join([title, *note_quick_objects(list(items.values()))])},
        "licenses": [],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }


def _make_annotation(item: ExportItem, thing: Object) -> dict[str, Any]:
    x0, y0, x1, y1 = item.to_pixels(thing.box)
    rings = [ring * item.photo.size for ring in path_to_rings(thing.outline, thing.box)]
    areas = [compute_signed_area(ring) for ring in rings]
    polygons = rings if min(areas) > 0 else [merge_rings(rings)]  # COCO's polygons have no holes
    return {
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "segmentation": [
            polygon.clip((x0, y0), (x1, y1)).round(1).ravel().tolist() for polygon in polygons
        ],
        "area": round(abs(sum(areas)), 1),
        "iscrowd": 0,
        # Readers take a null score for a broken one.
        **{key: value for key, value in describe_origin(thing).items() if value is not None},
    }


COCO_FILE = ExportFormat(
    "coco",
    "COCO boxes and outlines",
    "file",
    " coco.json",
    _make_file,
    has_outlines=True,
    takes_only="photos",
)
COCO_DATASET = ExportFormat(
    "coco",
    "COCO data set: boxes and outlines",
    "dataset",
    " coco.zip",
    _make_annotations,
    make_training_image,
    has_outlines=True,
)
