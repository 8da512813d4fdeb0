"""Recognising a stored image in a file whose metadata was edited, as by a rating or a keyword.

Such a file has another hash, but the same pixels, and so the same thumbnail. A file counts as the
image whose place it has taken, or as a copy of one that the user has worked on. Files that both
remain are two photos if their dates differ, as the black frames of a camera trap do.
"""

import io
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from lcbir._core.files import hash_content
from lcbir._core.types import Photo
from lcbir._ingest.extract import ExtractedImage
from lcbir._storage.store import Store
from segmentation.media import TURNS, swaps_axes, turn_image

# Thumbnails that cannot be equal to the byte are compared at their size over this.
REDUCTION = 3
# The levels of grey by which a pixel may then differ, through compression alone.
GREY_TOLERANCE = 16


class EditedImage(NamedTuple):
    """The stored image that a file holds, and the turn from the stored picture to the file's.

    If `is_copy`, the image's own file is still there.
    """

    photo: Photo
    turn: int = 1
    is_copy: bool = False


class EditFinder:
    """Finds the stored images that the files of one run hold under new hashes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, path: Path | None, extracted: ExtractedImage) -> EditedImage | None:
        """Return the image that was at a file's path, or a marked one with the same pixels."""
        edited = find_edited_in_place(self._store, path, extracted) if path else None
        if edited:
            return edited
        numbers = self._worked_on_by_thumbnail.get(hash_content(extracted.thumbnail), [])
        for photo in self._store.images.read_photos(numbers):
            has_file = not photo.external and photo.location.is_unchanged()
            is_other_shot = photo.taken and extracted.taken and photo.taken != extracted.taken
            can_share = not is_other_shot and photo.orientation == extracted.orientation
            if photo.size == extracted.size and not photo.frame and (can_share or not has_file):
                return EditedImage(photo, is_copy=has_file)
        return None

    @cached_property
    def _worked_on_by_thumbnail(self) -> dict[str, list[int]]:
        """The images that have a mark or a split, by the hash of their thumbnails."""
        images = self._store.images
        numbers = defaultdict(list)
        for number in sorted({*images.list_marked(), *self._store.splits.list_images()}):
            numbers[hash_content(images.read_thumbnail(number))].append(number)
        return numbers


def find_edited_in_place(store: Store, path: Path, extracted: ExtractedImage) -> EditedImage | None:
    """Return the image that was indexed at a path, if the file there still has its pixels."""
    for photo in store.images.read_photos(filter(None, [store.files.find_number(path)])):
        if photo.frame:
            return None
        thumbnail = store.images.read_thumbnail(photo.number)
        if (photo.size, thumbnail) == (extracted.size, extracted.thumbnail):
            return EditedImage(photo)
        # If it has a copy elsewhere, that one is not turned.
        turn = _find_turn(photo, thumbnail, extracted) if len(photo.locations) == 1 else None
        if turn:
            return EditedImage(photo, turn)
    return None


def _find_turn(photo: Photo, thumbnail: bytes, extracted: ExtractedImage) -> int | None:
    """Return the turn under which two thumbnails show the same pixels, if there is one."""
    try:
        old, new = (Image.open(io.BytesIO(jpeg)) for jpeg in (thumbnail, extracted.thumbnail))
        side = max(1, min(max(old.size), max(new.size)) // REDUCTION)
        old_pixels, new_pixels = _reduce(old, side), np.asarray(_reduce(new, side), int)
    except OSError:  # the stored one is damaged
        return None
    for turn in TURNS:
        size = photo.size[::-1] if swaps_axes(turn) else photo.size
        difference = np.abs(np.asarray(turn_image(old_pixels, turn)) - new_pixels).max()
        if size == extracted.size and difference <= GREY_TOLERANCE:
            # Unturned, it is another frame of one view, unless its thumbnail has an old size.
            return turn if turn != 1 or old.size != new.size else None
    return None


def _reduce(image: Image.Image, side: int) -> Image.Image:
    return image.convert("L").resize((side, side), Image.Resampling.BILINEAR)
