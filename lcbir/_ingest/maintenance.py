"""The one step that repairs and back-fills a collection, so that reading it never has to."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lcbir._core.errors import DamagedFeaturesError, LcbirError, UnwritableError
from lcbir._core.files import read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.types import Photo
from lcbir._ingest.external import extract_here
from lcbir._ingest.extract import (
    ExtractedImage,
    ImageFile,
    StoredImageLoader,
    can_extract,
    extract_features,
    list_required_models,
)
from lcbir._ingest.pictures import update_image
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.migrations.backfill import run_backfills
from lcbir._storage.skipped_files import FileProblem
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, TransientReason, WorkItem
from segmentation.models import Inference

REPAIRED = "its stored regions were damaged, so it was described again"


def run_maintenance(store: Store, inference: Inference, progress: Progress) -> None:
    """Repair the images that were found damaged, and store what the collection still lacks.

    With nothing to do it writes nothing, and makes a few look-ups whatever the collection's size.
    (The sample needs the list of indexed images, which is kept in memory for the rankings.)
    """
    # A collection on a full or read-only disk can be searched without these. They come first, as a
    # repair replaces an image's regions, and those must lie on the corrected picture.
    with suppress(UnwritableError):
        run_backfills(store, partial(_reextract_photos, store, inference, progress), progress)
        store.images.advance_sample()
    for number in store.descriptors.damage.list_pending():
        _try_repair(store, inference, number)


def _try_repair(store: Store, inference: Inference, number: int) -> None:
    """Repair a damaged image. A failure is raised later, and only by a read that needs it."""
    damage = store.descriptors.damage
    photos = store.images.read_photos([number])
    if not photos:  # it has been deleted since
        damage.record_repair(number)
        return
    label = photos[0].location.label
    try:
        _repair(store, inference, photos[0])
    except LcbirError as error:
        # An export goes on without scores if it meets an `UnwritableError`, so that type is kept.
        error_type = UnwritableError if isinstance(error, UnwritableError) else LcbirError
        message = f"The stored regions of {label} are damaged, and could not be repaired. {error}"
        damage.record_failure(number, error_type(message))
    else:
        damage.record_repair(number)
        warnings.warn(f"{label}: {REPAIRED}.", stacklevel=1)


def _repair(store: Store, inference: Inference, photo: Photo) -> None:
    """Replace an image's features with new ones, which are kept only if they can be read back."""
    version = store.feature_versions.read_current()
    extracted = _extract_from_file_or_thumbnail(store, inference, version, photo)
    with store.transaction():
        if store.feature_versions.read_current().number != version.number:
            return  # every image has just been given other features
        store.descriptors.overwrite(version, photo.number, extracted.features)
        try:
            store.descriptors.read_labels(version, photo.number)
            for name in version.descriptors:
                store.descriptors.read(version, name, [photo.number])
        except DamagedFeaturesError:
            raise LcbirError("Run `lcbir redescribe`, or remove the photo.") from None
        problem = FileProblem(photo.location.label, "the collection", REPAIRED)
        store.skipped.add([problem], warnings=True)


def _extract_from_file_or_thumbnail(
    store: Store, inference: Inference, version: FeatureVersion, photo: Photo
) -> ExtractedImage:
    with suppress(LcbirError):
        return extract_here(version, inference, StoredImageLoader().load(photo), photo.title)
    thumbnail = ImageFile(store.images.read_thumbnail(photo.number))
    return extract_here(version, inference, thumbnail, photo.title)


def _reextract_photos(
    store: Store,
    inference: Inference,
    progress: Progress,
    photos: list[Photo],
    on_done: Callable[[int], None],
) -> None:
    """Read stored photos from their files again, and store each one's picture and features.

    Workers do it, as in any indexing, so that a decoder's crash costs only its file.
    """
    # This is a transaction so that a disk which takes no writes says so before any work is done.
    with store.transaction():
        version = store.feature_versions.read_current()
    if not can_extract(version):
        return

    def make_item(photo: Photo) -> WorkItem[Photo] | None:
        try:
            file = StoredImageLoader().load(photo)
        except LcbirError:
            return None
        return WorkItem(photo, file, file.bytes_in_memory)

    def commit(finished: list[tuple[Photo, ExtractedImage | str]]) -> None:
        with store.transaction():
            # The indexing lock may not be held, so another program may have changed things.
            if store.feature_versions.read_current().number != version.number:
                return
            for photo, outcome in finished:
                has_changed = store.images.read_photos([photo.number]) != [photo]
                if has_changed or isinstance(outcome, TransientReason):
                    continue
                if isinstance(outcome, ExtractedImage):
                    update_image(store, version, photo.number, outcome)
                on_done(photo.number)

    # Each photo was let in under some limit, even if the limit is lower now.
    max_pixels = max(read_pixel_limit(), *(photo.size[0] * photo.size[1] for photo in photos))
    work = partial(extract_features, version=version, max_pixels=max_pixels)
    items = map(make_item, photos)
    models = list_required_models(version)
    reading = ImagePass("Reading photos again", items, len(photos), work, models, commit)
    reading.run(WorkerOptions(inference, "cpu"), progress)
