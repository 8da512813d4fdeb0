"""Describing one stored image again: turned by its sidecar, once misread, or found damaged."""

import io
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from lcbir._core.errors import DamagedFeaturesError, LcbirError
from lcbir._core.files import Content
from lcbir._core.types import Mark, Object
from lcbir._ingest.external import extract_external
from lcbir._ingest.extract import ExtractedImage, ImageFile
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.store import Store
from segmentation.media import own_orientation, turn_between, turn_image, turn_points
from segmentation.models import Inference
from segmentation.outlines import path_to_rings, rings_to_path

MENDED = "its stored regions were damaged, so it was described again"
# Levels of grey, by which two thumbnails of one picture may differ.
DOUBT = 2


def find_turn(content: Content, old: int | None, new: int | None) -> int | None:
    """Return how a file's picture turns from one sidecar to another, if its header tells."""
    if old == new:
        return 1
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        own = (old and new) or own_orientation(file)
    return own and turn_between(old or own, new or own)


def renew(store: Store, edition: FeatureVersion, number: int, record: ExtractedImage) -> None:
    """Store an image as its file and sidecar now show it."""
    if repicture(store, number, record):
        store.descriptors.forget(number)
        store.descriptors.write(edition, number, record.description)


def repicture(store: Store, number: int, record: ExtractedImage) -> bool:
    """Store the picture, with its boxes and outlines turned along; false if it is as it was."""
    (photo,), old = store.images.photos([number]), store.images.thumbnail(number)
    was = photo.orientation or (1 if _was_unturned(old, record) else record.own)
    turn = turn_between(was, record.orientation or record.own)
    store.images.set_orientation(number, record.orientation)
    if (turn, photo.size, old) == (1, record.size, record.thumbnail):
        return False
    store.images.replace_picture(number, record.size, record.thumbnail)
    store.fingerprints.forget(number)
    if turn != 1:
        store.searches.redraw(number, lambda mark: turn_mark(mark, turn))
    return True


def _was_unturned(thumbnail: bytes, record: ExtractedImage) -> bool:
    """Tell whether an earlier lcbir, which made the `thumbnail`, missed the file's orientation."""
    if record.own == 1:
        return False
    old, new = (Image.open(io.BytesIO(jpeg)) for jpeg in (thumbnail, record.thumbnail))
    shown = record.orientation or record.own

    def misfit(was: int) -> tuple[bool, float]:
        image = turn_image(old, turn_between(was, shown))
        small = [np.asarray(one.convert("L").resize((16, 16)), float) for one in (image, new)]
        crosswise = (image.width - image.height) * (new.width - new.height) < 0
        return crosswise, np.abs(np.subtract(*small)).mean() + (DOUBT if was == 1 else 0)

    return misfit(1) < misfit(record.own)


def turn_mark(mark: Mark, turn: int) -> Mark:
    def turned_object(one: Object) -> Object:
        corners = np.sort(turn_points(np.reshape(one.box, (2, 2)), turn), axis=0)
        outline = one.outline and rings_to_path(
            turn_points(ring, turn) for ring in path_to_rings(one.outline, one.box)
        )
        return replace(one, box=tuple(corners.round(12).ravel().tolist()), outline=outline)

    return mark if turn == 1 else replace(mark, objects=tuple(map(turned_object, mark.objects)))


def repair_image(store: Store, inference: Inference, number: int) -> None:
    (photo,), example = store.images.photos([number]), None
    label = photo.location.label
    with suppress(LcbirError):
        example = extract_external(
            store, inference, ImageFile(photo.original(), photo.orientation), label
        )
    example = example or extract_external(
        store, inference, ImageFile(store.images.thumbnail(number)), label
    )
    with store.transaction():
        store.descriptors.forget(number)
        store.descriptors.write(example.feature_version, number, example.record.description)
        store.skipped.warn([(label, "the collection", MENDED)])
    _check_repaired(store, example.feature_version, number)
    warnings.warn(f"{label}: {MENDED}.", stacklevel=1)


def _check_repaired(store: Store, version: FeatureVersion, number: int) -> None:
    """Raise an error that no further repair answers, so that repairing always ends."""
    try:
        store.descriptors.labels(version, number)
        for name in version.descriptors:
            store.descriptors.read(version, name, [number])
    except DamagedFeaturesError:
        store.descriptors.take_damaged()
        raise LcbirError("A photo's stored regions are damaged: run `lcbir redescribe`.") from None
