"""Giving the images of an earlier format what a new image gets when it is added.

The database lists the images that still lack each thing, so a collection that lacks nothing costs
one look at each empty list, whatever its size. An image leaves a list in the transaction that
completes it, so the work can stop anywhere and go on later.
"""

from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from lcbir._core.errors import LcbirError
from lcbir._core.files import open_content
from lcbir._core.progress import Progress
from lcbir._core.siblings import Siblings
from lcbir._core.sidecars import read_sidecars
from lcbir._core.types import Photo
from lcbir._storage.migrations.misread_images import Reextract, reread_suspect_images
from lcbir._storage.store import Store
from segmentation.media import read_date_taken

# A commit waits for the disk, so this many images are committed together.
BATCH = 500
# Images are numbered folder by folder, so few listings of folders are needed at a time.
CACHED_FOLDERS = 16


def run_backfills(store: Store, reextract: Reextract, progress: Progress) -> None:
    """Complete the listed images. One whose file cannot be read now is left for later."""
    _read_missing_dates(store, progress)
    _compute_missing_fingerprints(store, progress)
    reread_suspect_images(store, reextract)


def _read_missing_dates(store: Store, progress: Progress) -> None:
    # The file of a replaced image holds another image now, so it is not worth reading.
    listed = store.database.fetch_column(
        "SELECT number FROM images INDEXED BY undated WHERE taken IS NULL AND state != 'replaced' "
        "UNION SELECT image FROM outdated_dates"
    )
    list_folder = lru_cache(CACHED_FOLDERS)(Siblings.in_folder)
    for start in range(0, len(listed), BATCH):
        progress("Reading dates", start, len(listed))
        dates = {}
        for photo in store.images.read_photos(listed[start : start + BATCH]):
            with suppress(LcbirError, OSError):
                # The stored date may be one that only decoding the file would give again.
                embedded = _read_embedded_date(photo) or photo.taken
                path = photo.location.path
                dates[photo.number] = read_sidecars(path, list_folder(path.parent)).choose_date(
                    embedded
                )
        if dates:
            store.images.set_dates(dates)
    if listed:
        _leave_outdated_dates_to_rescans(store)


def _leave_outdated_dates_to_rescans(store: Store) -> None:
    """Have the files that could not be read count as changed, so that no ranking tries again."""
    if store.database.fetch_value("SELECT 1 FROM outdated_dates LIMIT 1"):
        with store.transaction():
            # This stands for a JSON file from Takeout that is no longer there.
            store.database.execute(
                "UPDATE files SET signature = signature || '  gone' "
                "WHERE image IN (SELECT image FROM outdated_dates)"
            )
            store.database.execute("DELETE FROM outdated_dates")


def _read_embedded_date(photo: Photo) -> datetime | None:
    """Return the date inside a photo's file. Of one that is unchanged, only the header is read."""
    # A file that has changed may hold another image now, which `read_original` checks.
    content = photo.location.path if photo.location.is_unchanged() else photo.read_original()
    with open_content(content) as file:
        return read_date_taken(file)


def _compute_missing_fingerprints(store: Store, progress: Progress) -> None:
    missing = store.database.fetch_column("SELECT image FROM missing_fingerprints")
    for start in range(0, len(missing), BATCH):
        progress("Computing fingerprints", start, len(missing))
        fingerprints = {
            number: store.fingerprints.compute_from_thumbnail(number)
            for number in missing[start : start + BATCH]
        }
        with store.transaction():
            for number, fingerprint in fingerprints.items():
                # An image whose picture has changed meanwhile has a newer fingerprint, which stays.
                store.database.execute(
                    "INSERT OR IGNORE INTO fingerprints (image, pixels) "
                    "SELECT image, ? FROM missing_fingerprints WHERE image = ?",
                    [fingerprint, number],
                )
                store.database.execute("DELETE FROM missing_fingerprints WHERE image = ?", [number])
