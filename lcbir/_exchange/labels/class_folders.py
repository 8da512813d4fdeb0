"""A folder for each class, perhaps within a folder for each split."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from lcbir._exchange.labels.dataset_files import Tree, spelling
from lcbir._exchange.labels.photos import LabelledPhotos

SPLIT = re.compile(
    r"(seg_)?(train(ing|val)?|val(id(ation)?)?|test(ing)?|dev|eval|pred|holdout|unlabell?ed)"
    r"[-_ ]?(\d*|set|data|images|imgs|split)"
)
NO_CLASS = {"images", "jpegimages", "imgs", "img", "data", "labels", "annotations", "dcim"}


def read_class_folders(tree: Tree) -> LabelledPhotos | None:
    if tree.named:
        return None
    photos, spelt = LabelledPhotos(tree.source, "a folder for each class", []), dict[str, str]()
    for photo, label in _classes(tree.root, tree.photos, top=True):
        if label is None:
            photos.remarks["Photos in no class's folder, left out"] += [photo.name]
            continue
        photos.files.append(photo)
        if label:
            photos.note(photo, spelt.setdefault(spelling(label), label))
    photos.files.sort()
    return photos if photos.boxes else None


def _classes(folder: Path, photos: Sequence[Path], top: bool) -> Iterator[tuple[Path, str | None]]:
    """Give "" to a photo that lies beside the classes' folders, and None to one with no label."""
    inner: dict[str, list[Path]] = defaultdict(list)
    for photo in photos:
        inner["" if photo.parent == folder else photo.relative_to(folder).parts[0]].append(photo)
    loose = inner.pop("", [])
    if NO_CLASS & set(map(str.casefold, inner)):  # beside the images, these are no photos
        inner.pop("masks", None)
    splits = [name for name in inner if SPLIT.fullmatch(name.casefold())]
    below = {
        name: {photo.relative_to(folder).parts[1] for photo in own if photo.parent != folder / name}
        for name, own in inner.items()
    }
    # One folder named "train" among others holds trains.
    outer = len(splits) > 1 or (len(inner) == 1 and not loose and (top or bool(splits)))
    outer |= bool(splits) and any(
        below[splits[0]] & below[name] for name in inner if name != splits[0]
    )
    holders = [name for name in inner if outer or name.casefold() in NO_CLASS]
    yield from ((photo, "" if len(holders) < len(inner) else None) for photo in loose)
    for name, own in inner.items():
        if name in holders:
            yield from _classes(folder / name, own, top and len(inner) == 1 and not splits)
        else:
            yield from ((photo, name) for photo in own)
