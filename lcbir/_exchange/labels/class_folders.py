"""A folder for each class, perhaps within a folder for each split."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lcbir._exchange.labels.dataset_files import DatasetFiles, normalize_name
from lcbir._exchange.labels.listing import Label, LabelSet, ListedPhoto

SPLIT_NAME = re.compile(
    r"(seg_)?(train(ing|val)?|val(id(ation)?)?|test(ing)?|dev|eval|pred|holdout|unlabell?ed)"
    r"[-_ ]?(\d*|set|data|images|imgs|split)"
)
# Folders with these names are never classes.
CONTAINER_NAMES = frozenset(
    {"images", "jpegimages", "imgs", "img", "data", "labels", "annotations", "dcim"}
)


class FolderLabel(NamedTuple):
    """What a photo's place says about it.

    A photo that lies beside the classes' folders has no `label`: it shows none of the classes. One
    in a folder without classes, such as an unlabelled split, is not labelled at all.
    """

    photo: Path
    label: str | None
    is_labelled: bool = True


def read_class_folders(dataset: DatasetFiles) -> LabelSet | None:
    """Label each photo with the name of its folder, or return None if no folder is a class."""
    if dataset.label_file:
        return None
    label_set = LabelSet("a folder for each class")
    first_spellings: dict[str, str] = {}
    for photo, name, is_labelled in _label_photos(dataset.root, dataset.photos, is_top=True):
        if is_labelled:
            labels = [Label(first_spellings.setdefault(normalize_name(name), name))] if name else []
            label_set.photos.append(ListedPhoto([photo.name], photo, labels=labels))
    return label_set if first_spellings else None


def _label_photos(folder: Path, photos: Sequence[Path], is_top: bool) -> Iterator[FolderLabel]:
    """Label the photos under `folder`, descending through splits and other containers.

    `is_top` is true of the root, and of a folder that the root only wraps.
    """
    loose_photos = []
    subfolders: dict[str, list[Path]] = defaultdict(list)
    for photo in photos:
        if photo.parent == folder:
            loose_photos.append(photo)
        else:
            subfolders[photo.relative_to(folder).parts[0]].append(photo)
    if any(name.casefold() in CONTAINER_NAMES for name in subfolders):
        subfolders.pop("masks", None)  # beside a folder of images, these are not photos

    splits = [name for name in subfolders if SPLIT_NAME.fullmatch(name.casefold())]
    is_wrapper = len(subfolders) == 1 and not loose_photos and (is_top or bool(splits))
    if is_wrapper or _are_splits(folder, subfolders, splits):
        containers = set(subfolders)
    else:
        containers = {name for name in subfolders if name.casefold() in CONTAINER_NAMES}

    has_classes = len(containers) < len(subfolders)
    for photo in loose_photos:
        yield FolderLabel(photo, None, is_labelled=has_classes)
    only_wraps = is_top and len(subfolders) == 1 and not splits
    for name, inner_photos in subfolders.items():
        if name in containers:
            yield from _label_photos(folder / name, inner_photos, is_top=only_wraps)
        else:
            yield from (FolderLabel(photo, name) for photo in inner_photos)


def _are_splits(
    folder: Path, subfolders: Mapping[str, Sequence[Path]], splits: Sequence[str]
) -> bool:
    """Tell whether the subfolders are splits, given that those in `splits` are named like one.

    One folder named "train" among others holds trains, unless they have subfolders in common.
    """
    if len(splits) != 1:
        return len(splits) > 1
    inner_names = {
        name: {
            photo.relative_to(folder).parts[1] for photo in photos if photo.parent != folder / name
        }
        for name, photos in subfolders.items()
    }
    names_in_split = inner_names.pop(splits[0])
    return any(names_in_split & names for names in inner_names.values())
