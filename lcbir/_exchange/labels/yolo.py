"""YOLO: a text file for each photo, beside it or under labels/, and the classes' names."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from lcbir._exchange.labels.annotations import numbers
from lcbir._exchange.labels.dataset_files import Tree, text_of
from lcbir._exchange.labels.photos import LabelledPhotos

# Beyond this a line holds pixels, or is no YOLO at all.
FARTHEST = 2
NAME_FILES = "classes.txt", "labels.txt", "_darknet.labels"


def read_yolo(tree: Tree) -> LabelledPhotos | None:
    if tree.named and not tree.of_kind("yaml", "yml", "names", "data"):
        return None
    settings, known = _settings(tree), set(tree.files)
    files = {photo: next(filter(known.__contains__, _places(photo)), None) for photo in tree.photos}
    rows = {photo: _rows(file, "kpt_shape" in settings) for photo, file in files.items() if file}
    understood = [row is not None for lines in rows.values() for row in lines]
    if 2 * sum(understood) <= len(understood):
        return None
    labelled = {photo.parent for photo in rows}
    own = [photo for photo in tree.photos if photo.parent in labelled]
    names, photos = _names(tree, settings), LabelledPhotos(tree.source, "YOLO", own)
    if unlabelled := [photo.name for photo in tree.photos if photo.parent not in labelled]:
        photos.remarks["Photos in folders with no label file, left out"] = unlabelled
    for photo in own:
        if photo not in rows:
            photos.remarks["Photos with no label file, taken to show no class"] += [photo.name]
        for row in rows.get(photo, ()):
            if row is None:
                photos.remarks["Lines that could not be read, left out"] += [f"{photo.stem}.txt"]
            else:
                photos.note(
                    photo, names.get(row[0], f"class {row[0]}"), photos.clipped(row[1], photo)
                )
    return photos


def _places(photo: Path) -> list[Path]:
    before, found, after = str(photo).rpartition(f"{os.sep}images{os.sep}")
    parallel = [Path(before, "labels", after)] if found else []
    others = (
        photo,
        photo.parent.parent / "labels" / photo.name,
        photo.parent / "labels" / photo.name,
    )
    return [path.with_suffix(".txt") for path in (*parallel, *others)]


def _rows(file: Path, key_points: bool) -> list[tuple[int, Sequence[float]] | None]:
    lines = (line.split() for line in text_of(file).splitlines())
    return [_row(cells[:5] if key_points or len(cells) == 6 else cells) for cells in lines if cells]


def _row(cells: Sequence[str]) -> tuple[int, Sequence[float]] | None:
    """A line is a class and then a box's centre and size, or an outline's points."""
    with suppress(ValueError):
        kind, values = float(cells[0]), numbers(cells[1:])
        if kind.is_integer() and len(values) >= 4 and max(map(abs, values)) < FARTHEST:
            xs, ys = values[::2], values[1::2]
            if len(values) == 4:
                xs, ys = ([at - size / 2, at + size / 2] for at, size in (xs, ys))
            return int(kind), [min(xs), min(ys), max(xs), max(ys)]
    return None


def _settings(tree: Tree) -> dict[str, Any]:
    for file in tree.of_kind("yaml", "yml"):
        with suppress(yaml.YAMLError):
            found = yaml.load(text_of(file), yaml.BaseLoader)  # so that a class "no" stays a word
            if isinstance(found, dict) and isinstance(found.get("names"), list | dict):
                return found
    return {}


def _names(tree: Tree, settings: dict[str, Any]) -> dict[int, str]:
    if not (names := settings.get("names")):
        lists = (f for f in tree.files if f.suffix == ".names" or f.name in NAME_FILES)
        names = next((text_of(file).strip().splitlines() for file in lists), [])
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name).strip() for number, name in pairs if str(number).isdecimal()}
