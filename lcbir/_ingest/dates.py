"""Filling in the dates of images that were added before dates were kept."""

import io
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from lcbir._core.errors import LcbirError, UnwritableError
from lcbir._core.files import read_bytes
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import pluralize
from lcbir._core.types import Filter, Photo
from lcbir._storage.store import Store
from segmentation.media import date_taken

BATCH = 500


def fill_dates(
    store: Store, among: Iterable[int] | None = None, progress: Progress = no_progress
) -> None:
    """An image whose file cannot be read now is tried again the next time."""
    undated = store.images.undated(among)
    for start in range(0, len(undated), BATCH):
        progress("Reading dates", start, len(undated))
        dates = {}
        for photo in store.images.photos(undated[start : start + BATCH]):
            with suppress(LcbirError, OSError):
                dates[photo.number] = _read(photo)
        with suppress(UnwritableError):
            store.images.set_dates(dates)


def dates_unread(store: Store, where: Filter | None) -> list[str]:
    """Return a notice if dates leave photos out only because their files could not be read."""
    asked = where and (where.since or where.until)
    if not asked or not (unread := store.images.undated(store.images.indexed())):
        return []
    return [
        f"The dates leave out {pluralize(len(unread), 'photo')} whose files cannot be read: check "
        "that their drive is connected."
    ]


def _read(photo: Photo) -> datetime | None:
    if not photo.location.unchanged():  # it may hold another image now
        return date_taken(io.BytesIO(read_bytes(photo.original())))
    with photo.location.path.open("rb") as file:
        return date_taken(file)
