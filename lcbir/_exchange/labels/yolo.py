"""YOLO: a text file for each photo, beside it or under labels/, and a list of class names."""

import os
from collections.abc import Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lcbir._core.types import Box
from lcbir._exchange.labels.annotations import parse_coordinates
from lcbir._exchange.labels.dataset_files import DatasetFiles, read_text
from lcbir._exchange.labels.photos import LabelledPhotos

# A line with a value this large holds pixels, or is not YOLO at all.
MAX_COORDINATE = 2
CLASS_NAME_FILES = ("classes.txt", "labels.txt", "_darknet.labels")
# A class, and a box's centre and size.
BOX_FIELDS = 5


class YoloObject(NamedTuple):
    """One line of a label file. The box may pass the photo's edge."""

    class_number: int
    box: Box


def read_yolo(dataset: DatasetFiles) -> LabelledPhotos | None:
    """Read a data set's YOLO files, or return None unless most of their lines are YOLO's."""
    if dataset.label_file and not dataset.find_label_files("yaml", "yml", "names", "data"):
        return None
    config = _read_config(dataset)
    objects_by_photo = _read_label_files(dataset, has_key_points="kpt_shape" in config)
    is_parsed = [line is not None for lines in objects_by_photo.values() for line in lines]
    if 2 * sum(is_parsed) <= len(is_parsed):
        return None

    class_names = _read_class_names(dataset, config)
    labelled = LabelledPhotos(dataset.source, "YOLO", [])
    labelled_folders = {photo.parent for photo in objects_by_photo}
    for photo in dataset.photos:
        if photo.parent in labelled_folders:
            labelled.files.append(photo)
        else:
            labelled.add_note("Photos in folders with no label file, left out", photo.name)
    for photo in labelled.files:
        if photo not in objects_by_photo:
            labelled.add_note("Photos with no label file, taken to show no class", photo.name)
        for line in objects_by_photo.get(photo, ()):
            if line is None:
                labelled.add_note("Lines that could not be read, left out", f"{photo.stem}.txt")
                continue
            label = class_names.get(line.class_number, f"class {line.class_number}")
            labelled.add_label(photo, label, labelled.clip_box(line.box, photo))
    return labelled


def _read_label_files(
    dataset: DatasetFiles, has_key_points: bool
) -> dict[Path, list[YoloObject | None]]:
    """Map each photo that has a label file to its objects, with None for a malformed line."""
    files = set(dataset.files)
    objects_by_photo = {}
    for photo in dataset.photos:
        label_file = _find_label_file(photo, files)
        if label_file:
            lines = (line.split() for line in read_text(label_file).splitlines())
            objects_by_photo[photo] = [
                _parse_line(fields, has_key_points) for fields in lines if fields
            ]
    return objects_by_photo


def _find_label_file(photo: Path, files: Set[Path]) -> Path | None:
    """Return the photo's text file, from the first of the usual places that has it."""
    places = [
        photo,
        photo.parent.parent / "labels" / photo.name,
        photo.parent / "labels" / photo.name,
    ]
    # First of all, the same path with labels/ in place of its last images/.
    before, separator, after = str(photo).rpartition(f"{os.sep}images{os.sep}")
    if separator:
        places.insert(0, Path(before, "labels", after))
    candidates = (place.with_suffix(".txt") for place in places)
    return next((path for path in candidates if path in files), None)


def _parse_line(fields: Sequence[str], has_key_points: bool) -> YoloObject | None:
    """Parse a class and then a box's centre and size, or the points of an outline."""
    has_confidence = len(fields) == BOX_FIELDS + 1
    if has_key_points or has_confidence:
        fields = fields[:BOX_FIELDS]
    try:
        class_number = float(fields[0])
        values = parse_coordinates(fields[1:])
    except ValueError:
        return None
    if not class_number.is_integer() or len(values) < 4 or max(map(abs, values)) >= MAX_COORDINATE:
        return None
    if len(values) == 4:
        x, y, width, height = values
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    xs = values[::2]
    ys = values[1::2]
    return YoloObject(int(class_number), (min(xs), min(ys), max(xs), max(ys)))


def _read_config(dataset: DatasetFiles) -> dict[str, Any]:
    """Return the first YAML file that names classes, or an empty mapping."""
    for file in dataset.find_label_files("yaml", "yml"):
        with suppress(yaml.YAMLError):
            config = yaml.load(read_text(file), yaml.BaseLoader)  # a class "no" stays a word
            if isinstance(config, dict) and isinstance(config.get("names"), list | dict):
                return config
    return {}


def _read_class_names(dataset: DatasetFiles, config: dict[str, Any]) -> dict[int, str]:
    """Return the classes' names by number, from the YAML file or else from a list of names."""
    names = config.get("names")
    if not names:
        name_files = (
            file
            for file in dataset.files
            if file.suffix == ".names" or file.name in CLASS_NAME_FILES
        )
        names = next((read_text(file).strip().splitlines() for file in name_files), [])
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name).strip() for number, name in pairs if str(number).isdecimal()}
