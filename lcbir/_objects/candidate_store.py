"""Getting a photo's candidates. They are computed when first wanted, or for all photos at once.

Photos that repeat one picture share the candidates that are computed for any of them. They do not
share those of their tiles, which show things too small to have told the photos apart.
"""

import threading
import warnings
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache, cachedmethod
from PIL import Image

from lcbir._core.errors import LcbirError, UnwritableError
from lcbir._core.files import read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import pluralize
from lcbir._core.threads import single_threaded
from lcbir._core.types import Photo
from lcbir._ingest.extract import ImageSource, StoredImageLoader, decode_file
from lcbir._ingest.order import MAX_RUN_FILES
from lcbir._objects.candidates import WINDOWS, Candidates, extract_candidates
from lcbir._objects.networks import crop_window, read_window
from lcbir._objects.windows import WHOLE_PHOTO
from lcbir._storage.candidates import WHOLE_IMAGE, PackedCandidates
from lcbir._storage.descriptors import DECODING_ERRORS
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions, translate_model_errors
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.extractors.descriptors import CONTENT
from segmentation.media import Picture, decode
from segmentation.models import DETECTOR, DINOV2, Inference

STAGE = "Finding objects"
# A window is decoded at this longer side, so that its shorter one about fills the detector's input.
PICTURE_SIDE = 1024
# Unpacked candidates take up to this much memory: some 80 photos, as one search learns from.
CACHE_BYTES = 160 * 2**20


class _PhotoGroup(NamedTuple):
    """The `numbers` of the photos that show one picture, and the `photo` whose file is read."""

    photo: Photo
    numbers: list[int]


class CandidateStore:
    """A collection's candidates: from memory, or else the database, or else the networks.

    Threads may share it. One that asks for what another is computing waits for that.
    """

    def __init__(self, store: Store, inference: Inference) -> None:
        self._store = store
        self._inference = inference
        self._cache: LRUCache[Hashable, Candidates] = LRUCache(CACHE_BYTES, attrgetter("nbytes"))
        self._condition = threading.Condition()

    def get(self, photo: Photo, *, with_tiles: bool = False) -> Candidates:
        """Return a photo's candidates, and perhaps those of its tiles, for small things."""
        thumbnail = self._store.images.read_thumbnail(photo.number)
        tiles = range(len(WINDOWS)) if with_tiles else [WHOLE_IMAGE]
        return Candidates.concatenate([self._get_tile(photo, thumbnail, tile) for tile in tiles])

    @cachedmethod(
        attrgetter("_cache"),
        # The thumbnail changes whenever the picture does.
        key=lambda self, photo, thumbnail, tile: (
            photo.number,
            photo.missing,
            hash(thumbnail),
            tile,
        ),
        condition=attrgetter("_condition"),
    )
    def _get_tile(self, photo: Photo, thumbnail: bytes, tile: int) -> Candidates:
        if stored := self._read_tile(photo, tile):  # damaged ones are computed again
            return stored
        try:
            image = read_window(photo, WINDOWS[tile], PICTURE_SIDE)
        except LcbirError:  # the file may come back, so what its thumbnail gives is not stored
            packed = self._extract(crop_window(decode(thumbnail).image, WINDOWS[tile]), tile)
        else:
            packed = self._extract(image, tile)
            with suppress(UnwritableError):  # a collection that cannot be written has objects too
                self._write_tile(photo.number, thumbnail, tile, packed)
        return Candidates.unpack(packed, photo.size)

    def _write_tile(
        self, number: int, thumbnail: bytes, tile: int, packed: PackedCandidates
    ) -> None:
        store = self._store
        with store.transaction():
            store.candidates.write(number, thumbnail, tile, packed)
            if tile == WHOLE_IMAGE:
                # Repeats are added one after another, at most this many together.
                neighbours = range(number - MAX_RUN_FILES, number + MAX_RUN_FILES)
                for first, repeats in _map_repeats(store, neighbours).items():
                    if number in (first, *repeats):
                        store.candidates.copy(number, [first, *repeats])

    def read_stored(self, photo: Photo) -> Candidates | None:
        """Return a photo's candidates if they are stored whole. This computes and caches none."""
        return self._read_tile(photo, WHOLE_IMAGE)

    def _read_tile(self, photo: Photo, tile: int) -> Candidates | None:
        if packed := self._store.candidates.read(photo.number, tile):
            with suppress(*DECODING_ERRORS):
                return Candidates.unpack(packed, photo.size)
            with suppress(UnwritableError):  # so that the next indexing computes them again
                self._store.candidates.delete(photo.number, tile)
        return None

    def _extract(self, image: Image.Image, tile: int) -> PackedCandidates:
        with translate_model_errors():
            return extract_candidates([image], WINDOWS[tile], self._inference)[0]


def index_candidates(store: Store, options: WorkerOptions, progress: Progress) -> int:
    """Store the candidates of every photo that lacks them, and return how many got them.

    The caller holds the store's indexing lock. Photos that cannot be read give a warning.
    """
    failures: list[str] = []
    done: list[int] = []
    loader = StoredImageLoader(options, PICTURE_SIDE)
    pending = store.candidates.list_pending()
    repeats = _map_repeats(store, pending)
    copies = {number for numbers in repeats.values() for number in numbers}

    def make_item(number: int) -> WorkItem[_PhotoGroup] | None:
        if number in copies:
            return None
        numbers = [number, *repeats.get(number, ())]
        errors = []
        for photo in store.images.read_photos(numbers):
            try:
                file = loader.load(photo)
            except LcbirError as error:
                errors.append(str(error))
            else:
                group = _PhotoGroup(photo, numbers)
                return WorkItem(group, (file, photo.size), file.bytes_in_memory)
        failures.extend(errors)
        return None

    def commit(finished: list[tuple[_PhotoGroup, PackedCandidates | str]]) -> None:
        with store.transaction():
            for (photo, numbers), outcome in finished:
                if isinstance(outcome, str):
                    failures.extend([f"{photo.title}: {outcome}."] * len(numbers))
                else:
                    thumbnail = store.images.read_thumbnail(photo.number)
                    store.candidates.write(photo.number, thumbnail, WHOLE_IMAGE, outcome)
                    store.candidates.copy(photo.number, numbers)
                    done.extend(numbers)
                    store.candidates.extend_indexed(max(numbers))

    items = map(make_item, pending)
    image_pass = ImagePass(
        STAGE, items, len(pending), _extract_from_files, [DETECTOR, DINOV2], commit
    )
    image_pass.run(options, progress)
    store.candidates.extend_indexed(int(store.images.list_indexed().max(initial=0)))
    if failures:
        warnings.warn(
            f"Left {pluralize(len(failures), 'photo')} for the next run. {failures[0]} "
            "To forget files that are gone for good, run `lcbir remove` with `--missing`.",
            stacklevel=4,
        )
    return len(done)


def _map_repeats(store: Store, numbers: Iterable[int]) -> dict[int, list[int]]:
    version = store.feature_versions.read_current()
    return store.descriptors.map_repeats(version, CONTENT.name, numbers)


def _extract_from_files(
    files: Sequence[tuple[ImageSource, tuple[int, int]]], inference: Inference
) -> list[PackedCandidates | str]:
    """Return the candidates of each file and its stored size, or the reason that it has none."""
    decoded = [_decode_as_stored(file, size) for file, size in files]
    images = [outcome.image for outcome in decoded if isinstance(outcome, Picture)]
    with single_threaded():
        extracted = iter(extract_candidates(images, WHOLE_PHOTO, inference) if images else [])
    return [outcome if isinstance(outcome, str) else next(extracted) for outcome in decoded]


def _decode_as_stored(file: ImageSource, size: tuple[int, int]) -> Picture | str:
    max_pixels = max(read_pixel_limit(), size[0] * size[1])
    picture = decode_file(file, max_pixels, min(PICTURE_SIDE, max(size)))
    if isinstance(picture, Picture) and picture.size != size:
        return "it is no longer read as it was indexed; rescan its folder"
    return picture
