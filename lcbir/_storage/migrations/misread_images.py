"""Correcting the images that an earlier lcbir misread: some TIFFs, Sony RAWs and JPEG XL files.

The stored picture may have the wrong pixels, or may be turned wrongly: not at all by its
orientation tag, or by both its tag and its sidecar. The user drew their boxes on that picture, so
the boxes must turn with it. No record says which images were affected: that shows only when one is
read again.
"""

import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import Image

from lcbir._core.errors import ModelError
from lcbir._core.types import Photo
from lcbir._storage.store import Store
from segmentation.media import turn_between, turn_image

# `reextract(photos, on_done)` extracts the photos' features from their files again, and stores them
# with their pictures. In the same transaction it calls `on_done(number)`, unless a later try at
# that photo may do better.
Reextract = Callable[[list[Photo], Callable[[int], None]], None]

# Thumbnails are compared in grey, at this many pixels a side.
COMPARED_SIDE = 16
# The levels of grey by which two thumbnails of one picture may differ.
GREY_TOLERANCE = 2


def reread_suspect_images(store: Store, reextract: Reextract) -> None:
    """Extract the features of the listed images again, where their files are as last scanned."""
    # The subquery has SQLite walk the list, and not the images.
    suspects = store.database.fetch_column(
        "SELECT image FROM suspect_images "
        "WHERE (SELECT state FROM images WHERE number = image) = 'member'"
    )
    readable = [
        photo for photo in store.images.read_photos(suspects) if photo.location.is_unchanged()
    ]

    def drop_from_list(number: int) -> None:
        store.database.execute("DELETE FROM suspect_images WHERE image = ?", [number])

    if readable:
        # A search by marks needs no network, so it must not fail for lack of one here.
        with suppress(ModelError):
            reextract(readable, drop_from_list)


def infer_stored_orientation(
    stored_thumbnail: bytes,
    sidecar_orientation: int | None,
    file_orientation: int,
    new_thumbnail: bytes,
    new_orientation: int,
) -> int:
    """Return the orientation that a stored picture was turned by, whether rightly or wrongly.

    The new thumbnail is of the same file, and was turned by `new_orientation`.
    """
    right = sidecar_orientation or file_orientation
    twice = turn_between(turn_between(file_orientation, 1), right)
    wrong = twice if sidecar_orientation else 1
    if wrong == right:
        return right
    stored = Image.open(io.BytesIO(stored_thumbnail))
    new = Image.open(io.BytesIO(new_thumbnail))

    def compare(assumed_orientation: int) -> tuple[bool, float]:
        """Return whether the two would differ in shape, and by how many levels of grey."""
        turned = turn_image(stored, turn_between(assumed_orientation, new_orientation))
        is_sideways = (turned.width - turned.height) * (new.width - new.height) < 0
        return is_sideways, float(np.abs(_reduce(turned) - _reduce(new)).mean())

    is_sideways, difference = compare(wrong)
    was_misread = (is_sideways, difference + GREY_TOLERANCE) < compare(right)
    return wrong if was_misread else right


def _reduce(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L").resize((COMPARED_SIDE, COMPARED_SIDE)), float)
