"""YOLO: a text file for each photo, beside it or under labels/, and a list of class names."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from lcbir._core.siblings import get_extension
from lcbir._exchange.labels.class_folders import SPLIT_NAME
from lcbir._exchange.labels.dataset_files import DatasetFiles, read_text
from lcbir._exchange.labels.listing import (
    MALFORMED,
    Label,
    LabelSet,
    ListedPhoto,
    parse_coordinates,
    parse_score,
)

# A line with a value this large holds pixels, or is not YOLO at all.
MAX_COORDINATE = 2
CLASS_NAME_FILES = ("classes.txt", "labels.txt", "_darknet.labels")
# Other text files that lie among labels: lists of photos, and remarks.
OTHER_STEMS = frozenset({"train", "val", "valid", "test", "notes", "skipped", "readme", "license"})
# A box's centre and size.
BOX_VALUES = 4


def read_yolo(dataset: DatasetFiles) -> LabelSet | None:
    """Read a data set's YOLO files, or return None unless most of their lines are YOLO's."""
    if dataset.label_file and not dataset.find_label_files("yaml", "yml", "names", "data"):
        return None
    config = _read_config(dataset)
    classes = _read_class_names(dataset, config)
    label_set = LabelSet("YOLO", classes=list(classes.values()))
    label_files = set(filter(_may_hold_labels, dataset.list_files_in_source()))
    found = {photo: file for photo in dataset.photos if (file := _find_labels(photo, label_files))}
    without_photo = sorted(label_files - set(found.values()))
    for photo, file in [*found.items(), *((None, file) for file in without_photo)]:
        listed = ListedPhoto(_name_photo(dataset.root, file), photo)
        if photo:
            listed.names[0] = photo.relative_to(dataset.root).with_suffix("").as_posix()
        for fields in filter(None, map(str.split, read_text(file).splitlines())):
            try:
                listed.labels.append(_parse_line(fields, classes, "kpt_shape" in config))
            except ValueError:
                listed.faults.append(
                    f"a line of {file.name} is no class with fractions from 0 to 1"
                )
        label_set.photos.append(listed)

    labels = [label for photo in label_set.photos for label in photo.labels]
    n_faults = sum(len(photo.faults) for photo in label_set.photos)
    is_all_empty = bool(classes and label_set.photos and not n_faults)
    if len(labels) <= n_faults and not is_all_empty:
        return None
    claims = Counter(found.values())
    for listed, file in zip(label_set.photos, found.values(), strict=False):
        if claims[file] > 1:
            listed.faults.append(f"{file.name} could be the labels of another photo too")
    labelled_folders = {photo.parent for photo in found}
    label_set.photos += [
        ListedPhoto([photo.name], photo, is_implied=True)
        for photo in dataset.photos
        if photo.parent in labelled_folders and photo not in found
    ]
    return label_set


def _may_hold_labels(file: Path) -> bool:
    is_remark = file.stem.casefold() in OTHER_STEMS or file.name.startswith("README.")
    return get_extension(file.name) == "txt" and not (is_remark or _lists_classes(file))


def _lists_classes(file: Path) -> bool:
    return get_extension(file.name) == "names" or file.name.lower() in CLASS_NAME_FILES


def _find_labels(photo: Path, files: Set[Path]) -> Path | None:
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
    candidates = (place.with_suffix(suffix) for place in places for suffix in (".txt", ".TXT"))
    return next((path for path in candidates if path in files), None)


def _name_photo(root: Path, label_file: Path) -> list[str]:
    """Return the paths of a label file's photo: within the data set, and without its folders.

    >>> _name_photo(Path("set"), Path("set/labels/val/camera 1/a.txt"))
    ['images/val/camera 1/a', 'camera 1/a']
    """
    *folders, stem = label_file.relative_to(root).with_suffix("").parts
    within = ["images" if folder == "labels" else folder for folder in folders]
    own = [
        folder
        for folder in folders
        if not (folder in ("labels", "images") or folder.startswith("obj_"))
        and not SPLIT_NAME.fullmatch(folder.casefold())
    ]
    return list(dict.fromkeys("/".join([*path, stem]) for path in (within, own)))


def _parse_line(fields: Sequence[str], classes: Mapping[int, str], has_key_points: bool) -> Label:
    """Parse a class, a box's centre and size or an outline's points, and perhaps a confidence."""
    number, *numbers = fields[: 1 + BOX_VALUES] if has_key_points else fields
    score = parse_score(numbers.pop()) if len(numbers) % 2 else None
    values = parse_coordinates(numbers)
    is_class = float(number).is_integer() and float(number) >= 0
    if not is_class or len(values) < BOX_VALUES or max(map(abs, values)) >= MAX_COORDINATE:
        raise ValueError(fields)
    polygons = [values]
    if len(values) == BOX_VALUES:
        x, y, width, height = values
        values, polygons = [x - width / 2, y - height / 2, x + width / 2, y + height / 2], []
    class_number = int(float(number))
    name = classes.get(class_number, f"class {class_number}")
    return Label(name, values, polygons, score, is_class_known=class_number in classes)


def _read_config(dataset: DatasetFiles) -> dict[str, Any]:
    """Return the first YAML file that names classes, or an empty mapping."""
    others = (file for file in dataset.files if get_extension(file.name) in ("yaml", "yml"))
    for file in dataset.find_label_files("yaml", "yml") or others:
        with suppress(yaml.YAMLError, RecursionError, *MALFORMED):
            config = yaml.load(read_text(file), yaml.BaseLoader)  # a class "no" stays a word
            if isinstance(config, dict) and isinstance(config.get("names"), list | dict):
                return config
    return {}


def _read_class_names(dataset: DatasetFiles, config: dict[str, Any]) -> dict[int, str]:
    """Return the classes' names by number, from the YAML file or else from a list of names."""
    names = config.get("names")
    if not names:
        name_files = filter(_lists_classes, dataset.files)
        names = next((read_text(file).strip().splitlines() for file in name_files), [])
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {
        int(number): name.strip()
        for number, name in pairs
        if re.fullmatch("[0-9]{1,9}", str(number)) and isinstance(name, str) and name.strip()
    }
