"""The one step that repairs and back-fills a collection, so that reading it never has to."""

from contextlib import suppress

from lcbir._core.errors import UnwritableError
from lcbir._core.progress import Progress
from lcbir._ingest.repair import repair_image
from lcbir._storage.migrations.dates import read_missing_dates
from lcbir._storage.store import Store
from segmentation.models import Inference


def run_maintenance(store: Store, inference: Inference, progress: Progress) -> None:
    """Repair the images that were found damaged, and store what the collection still lacks."""
    for number in store.descriptors.take_damaged():
        repair_image(store, inference, number)
    # A collection on a full or read-only disk can be searched without these.
    with suppress(UnwritableError):
        read_missing_dates(store, progress)
        store.fingerprints.store_missing()
        store.images.advance_sample()
