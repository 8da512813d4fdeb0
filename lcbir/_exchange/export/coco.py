"""COCO JSON: a box and polygons for each object."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from lcbir._core.paths import display_path
from lcbir._core.types import Object
from lcbir._exchange.export.datasets import SIDES, Labelled, Layout
from lcbir._exchange.export.disk import File
from lcbir._exchange.export.formats import Document
from lcbir._exchange.export.records import ExportRecord, provenance, quick_note
from segmentation.outlines import merge_rings, path_to_rings, signed_area

# An image's number, entry, file name, and (class, object) pairs.
Listed = tuple[int, ExportRecord, str, Sequence[tuple[int, Object]]]


def _one_search(entries: Sequence[ExportRecord], label: str) -> bytes:
    taken: set[str] = set()
    listed: list[Listed] = []
    for number, entry in enumerate(entries, 1):
        path = entry.photo.location.path
        name = (
            display_path(path.relative_to(path.anchor))
            if entry.relative in taken
            else entry.relative
        )
        taken.add(name)
        listed.append((number, entry, name, [(0, one) for one in entry.outlined]))
    document = _document(listed, [label], f"The lcbir search {label}")
    for annotation in document["annotations"]:  # here `score` has always been the image's
        hit = entries[annotation["image_id"] - 1].hit
        annotation["score"] = hit and round(hit.score, 4)
    return json.dumps(document).encode()


def _dataset(photos: Sequence[Labelled], classes: Sequence[str]) -> Iterator[File]:
    for side in SIDES:
        listed = [
            (number, photo.entry, f"{photo.stem}{photo.suffix}", photo.objects)
            for number, photo in enumerate(photos, 1)
            if photo.side == side
        ]
        document = _document(listed, classes, f"An lcbir data set: {side}")
        yield f"annotations/instances_{side}.json", json.dumps(document).encode()


def _document(listed: Sequence[Listed], classes: Sequence[str], title: str) -> dict[str, Any]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, entry, name, objects in listed:
        (width, height), path = entry.photo.size, str(entry.photo.location.path)
        images.append(
            {"id": number, "file_name": name, "width": width, "height": height, "path": path}
        )
        for category, one in objects:
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": category + 1}
            annotations.append(ids | _annotation(entry, one))
    note = quick_note(one for *_, objects in listed for _, one in objects)
    return {
        "info": {"description": ". ".join([title, *note])},
        "licenses": [],
        "categories": [{"id": i, "name": name} for i, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }


def _annotation(entry: ExportRecord, one: Object) -> dict[str, Any]:
    x0, y0, x1, y1 = entry.pixels(one.box)
    rings = [ring * entry.photo.size for ring in path_to_rings(one.outline, one.box)]
    areas = [signed_area(ring) for ring in rings]
    shapes = rings if min(areas) > 0 else [merge_rings(rings)]  # COCO's polygons have no holes
    return {
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "segmentation": [s.clip((x0, y0), (x1, y1)).round(1).ravel().tolist() for s in shapes],
        "area": round(abs(sum(areas)), 1),
        "iscrowd": 0,
        # Readers take a null score for a broken one.
        **{key: value for key, value in provenance(one).items() if value is not None},
    }


COCO = Document("coco", "COCO boxes and masks", " coco.json", _one_search, masks=True)
COCO_SET = Layout("coco", "COCO: boxes and masks", _dataset)
