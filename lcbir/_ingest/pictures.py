"""Replacing a stored image's picture, as when its sidecar turns it, and turning its objects along.

A *turn* is one of EXIF's eight orientations, taken as a rotation or a flip. Turn 1 changes nothing.
"""

from dataclasses import replace

import numpy as np

from lcbir._core.files import Content, open_content
from lcbir._core.types import Object, Photo
from lcbir._ingest.edits import EditedImage
from lcbir._ingest.extract import ExtractedImage
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.migrations.misread_images import infer_stored_orientation
from lcbir._storage.store import Store
from segmentation.media import read_orientation, turn_between, turn_points
from segmentation.outlines import path_to_rings, rings_to_path

# A turned box is rounded to this many decimals, so that 1 - 0.9 is stored as 0.1.
BOX_DECIMALS = 12


def update_image(
    store: Store, version: FeatureVersion, number: int, extracted: ExtractedImage
) -> None:
    """Store an image's picture and features as its file and sidecar now give them."""
    if update_picture(store, number, extracted):
        store.descriptors.overwrite(version, number, extracted.features)


def update_picture(store: Store, number: int, extracted: ExtractedImage) -> bool:
    """Store an image's picture, turn its objects along, and return whether it has changed.

    Call it in the transaction that stores the features of the new picture.
    """
    (photo,) = store.images.read_photos([number])
    old_thumbnail = store.images.read_thumbnail(number)
    new_orientation = extracted.orientation or extracted.file_orientation
    old_orientation = infer_stored_orientation(
        old_thumbnail,
        photo.orientation,
        extracted.file_orientation,
        extracted.thumbnail,
        new_orientation,
    )
    return _replace_picture(store, photo, extracted, turn_between(old_orientation, new_orientation))


def update_edited_image(
    store: Store, version: FeatureVersion, edited: EditedImage, extracted: ExtractedImage
) -> None:
    """Store an image's picture and features as its edited file now gives them."""
    if _replace_picture(store, edited.photo, extracted, edited.turn):
        store.descriptors.overwrite(version, edited.photo.number, extracted.features)


def find_turn(content: Content, old: int | None, new: int | None) -> int | None:
    """Return how a file's picture turns when its sidecar's orientation goes from `old` to `new`.

    None for either means no sidecar. The result is None if only decoding the file would tell.
    """
    if old == new:
        return 1
    if old and new:
        return turn_between(old, new)
    with open_content(content) as file:
        file_orientation = read_orientation(file)
    if not file_orientation:
        return None
    return turn_between(old or file_orientation, new or file_orientation)


def _replace_picture(store: Store, photo: Photo, extracted: ExtractedImage, turn: int) -> bool:
    number = photo.number
    store.images.set_orientation(number, extracted.orientation)
    stored = photo.size, store.images.read_thumbnail(number)
    if turn == 1 and stored == (extracted.size, extracted.thumbnail):
        return False
    store.images.set_picture(number, extracted.size, extracted.thumbnail)
    store.fingerprints.write(number, extracted.fingerprint)
    if turn != 1:
        store.searches.transform_objects(number, lambda thing: turn_object(thing, turn))
    return True


def turn_object(thing: Object, turn: int) -> Object:
    """Return an object with its box and its outline turned."""
    if turn == 1:
        return thing
    corners = np.sort(turn_points(np.reshape(thing.box, (2, 2)), turn), axis=0)
    box = tuple(corners.round(BOX_DECIMALS).ravel().tolist())
    if not thing.outline:
        return replace(thing, box=box)
    rings = path_to_rings(thing.outline, thing.box)
    return replace(thing, box=box, outline=rings_to_path(turn_points(ring, turn) for ring in rings))
