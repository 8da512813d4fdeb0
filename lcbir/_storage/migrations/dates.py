"""Filling in the dates of images that were added before dates were kept."""

import io
from contextlib import suppress
from datetime import datetime

from lcbir._core.errors import LcbirError, UnwritableError
from lcbir._core.files import read_bytes
from lcbir._core.progress import Progress
from lcbir._core.types import Photo
from lcbir._storage.store import Store
from segmentation.media import date_taken

BATCH = 500


def read_missing_dates(store: Store, progress: Progress) -> None:
    """An image whose file cannot be read now is tried again the next time."""
    undated = store.images.undated(None)
    for start in range(0, len(undated), BATCH):
        progress("Reading dates", start, len(undated))
        dates = {}
        for photo in store.images.photos(undated[start : start + BATCH]):
            with suppress(LcbirError, OSError):
                dates[photo.number] = _read(photo)
        with suppress(UnwritableError):
            store.images.set_dates(dates)


def _read(photo: Photo) -> datetime | None:
    if not photo.location.unchanged():  # it may hold another image now
        return date_taken(io.BytesIO(read_bytes(photo.original())))
    with photo.location.path.open("rb") as file:
        return date_taken(file)
