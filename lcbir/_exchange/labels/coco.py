"""COCO JSON, in one file or in one for each split."""

import json
from pathlib import Path
from typing import Any

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.annotations import Gathered, Thing, numbers
from lcbir._exchange.labels.dataset_files import Tree, text_of
from lcbir._exchange.labels.photos import LabelledPhotos

PARTS = "images", "categories", "annotations"


def read_coco(tree: Tree) -> LabelledPhotos | None:
    files = tree.of_kind("json")
    # COCO's own folder also holds captions and key points, of the same photos.
    files = [file for file in files if file.name.startswith("instances")] or files
    found = {file: data for file in files if (data := _loaded(file, bool(tree.named)))}
    if not found:
        return None
    gathered = Gathered(tree, "COCO")
    for file, data in found.items():
        if data["annotations"] or not any(one["annotations"] for one in found.values()):
            _gather(gathered, tree, file, data)
        else:
            gathered.remark("Files with no annotation, left out", file.name)
    return gathered.photos()


def _loaded(file: Path, named: bool) -> dict[str, Any] | None:
    cause = "it lacks images, categories or annotations"
    try:
        data = json.loads(text := text_of(file))
        if isinstance(data, dict) and all(isinstance(data.get(part), list) for part in PARTS):
            return data
    except (ValueError, RecursionError) as error:
        cause, named = str(error), named or ('"images"' in text and '"file_name"' in text)
    if named:
        raise LcbirError(f"{file.name} is not COCO JSON ({cause}): export it again.")
    return None


def _gather(gathered: Gathered, tree: Tree, file: Path, data: dict[str, Any]) -> None:
    sheets, labels = {}, {}
    for image in data["images"]:
        with gathered.entry(file):
            name, size = image["file_name"], (image.get("width"), image.get("height"))
            sheets[str(image["id"])] = gathered.sheet(tree.find(name, file), name, size)
    for category in data["categories"]:
        with gathered.entry(file):
            labels[str(category["id"])] = str(category["name"])
    crowds = [isinstance(one, dict) and _is_crowd(one) for one in data["annotations"]]
    # Some tools flag every mask as a crowd.
    if mere_masks := any(crowds) and 2 * sum(crowds) >= len(crowds):
        gathered.remark("Files in which most objects are crowds, taken as objects", file.name)
    for one, crowd in zip(data["annotations"], crowds, strict=True):
        with gathered.entry(file):
            thing = Thing(labels[str(one["category_id"])], _points(one), crowd and not mere_masks)
            sheets[str(one["image_id"])].things.append(thing)


def _is_crowd(annotation: dict[str, Any]) -> bool:
    return annotation.get("iscrowd") in (1, "1")


def _points(annotation: dict[str, Any]) -> list[float]:
    if annotation.get("bbox"):
        x, y, width, height = numbers(annotation["bbox"][:4])
        return [x, y, x + width, y + height]
    rings = annotation.get("segmentation")
    return numbers(value for ring in rings for value in ring) if isinstance(rings, list) else []
