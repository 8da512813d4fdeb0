"""The collection that labelled photos are indexed into. No other part of the benchmark uses one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lcbir._api.collection import Collection, open_backend
from lcbir._api.collection_backend import CollectionBackend
from lcbir._api.hit import Hit, list_hits
from lcbir._api.notebook import render_card
from lcbir._bench.plan import hash_json
from lcbir._bench.storage import get_benchmark_folder
from lcbir._core.filters import Filter
from lcbir._core.paths import parse_path
from lcbir._core.progress import Progress, no_progress
from lcbir._core.types import ClipPart, Mark, Settings
from lcbir._exchange.labels import LabelledPhotos
from lcbir._workers.devices import WorkerOptions
from segmentation.extractors import EXTRACTORS


class PhotoIndex:
    """The few things that the benchmark asks of an indexed collection. Photos go by their ids."""

    def __init__(self, backend: CollectionBackend) -> None:
        self._collection = Collection(backend)
        self._backend = backend
        self._store = backend.store

    def __len__(self) -> int:
        return len(self._collection)

    def has_words(self) -> bool:
        """Return whether the photos can be searched by words."""
        return bool(self._collection.summary().with_words)

    def rank(
        self, method: str, marks: Mapping[str, Mark], words: str | None, limit: int | None
    ) -> Sequence[Hit]:
        """Return the best unmarked photos, and save nothing."""
        backend = self._backend
        settings = backend.derive_settings(Settings(), words=words, method=method)
        changes = [(ClipPart(image_id), mark) for image_id, mark in marks.items()]
        relevant_first = sorted(changes, key=lambda pair: not pair[1].relevant)

        def find_hits() -> Sequence[Hit]:
            ranking = backend.rank_unsaved(relevant_first, settings, no_progress)
            return list_hits(backend, ranking, limit, Filter(), "score")

        return backend.run_maintained(find_hits, no_progress, Filter())

    def read_ids(self) -> dict[Path, str]:
        """Return the id of the photo at each indexed path. Copies of a file share an id."""
        photos = self._store.images.read_photos(self._store.images.list_indexed().tolist())
        return {location.path: photo.id for photo in photos for location in photo.locations}

    def read_bags(self) -> dict[Path, np.ndarray]:
        """Return the appearance descriptor of every region, for each photo by its path."""
        numbers = self._store.images.list_sample()
        version = self._store.feature_versions.read_current()
        descriptors = self._store.descriptors.read(version, "appearance", numbers)
        pairs = zip(self._store.images.read_photos(numbers), descriptors, strict=True)
        return {photo.location.path: vectors.regions for photo, vectors in pairs}

    def render_card(self, photo_id: str, outline: str, caption: str) -> str:
        """Return HTML of a photo's thumbnail, with an outline that is given as an SVG path."""
        images = self._store.images
        (photo,) = images.read_photos([images.find_number(photo_id) or 0])
        thumbnail = images.read_thumbnail(photo.number)
        return render_card(thumbnail, outline, photo.location.path.name, caption)


def open_collection(files: Sequence[Path], features: str, words: bool = False) -> CollectionBackend:
    """Return the benchmark's collection for these files, which later runs on them reuse."""
    kind = f"{features} words" if words else features
    name = hash_json([list(map(str, files)), kind])
    return open_backend(get_benchmark_folder("photos") / name, features, create=True)


def index_photos(
    photos: LabelledPhotos,
    features: str,
    progress: Progress,
    allowed_folders: Sequence[Path] | None = None,
    words: bool = False,
) -> PhotoIndex:
    """Index the photos that are not indexed yet. Only features from a model can have words."""
    words = words and features in EXTRACTORS and bool(EXTRACTORS[features].model)
    backend = open_collection(photos.files, features, words)
    options = WorkerOptions(backend.inference)
    if words:
        backend.index_words(options, progress)
    backend.add(list(map(parse_path, photos.files)), options, progress, allowed_folders)
    return PhotoIndex(backend)
