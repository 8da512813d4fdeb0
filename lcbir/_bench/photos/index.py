"""The collection that labelled photos are indexed into. No other part of the benchmark uses one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lcbir._api.collection import Collection
from lcbir._api.hit import Hit
from lcbir._api.notebook import outlined_card
from lcbir._bench.plan import hash_json
from lcbir._bench.storage import get_benchmark_folder
from lcbir._core.progress import Progress
from lcbir._core.types import Mark
from lcbir._exchange.labels import LabelledPhotos
from lcbir._storage.store import Store
from segmentation.extractors import EXTRACTORS


class PhotoIndex:
    """The few things that the benchmark asks of an indexed collection. Photos go by their ids."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._store = Store(collection.directory)

    def __len__(self) -> int:
        return len(self._collection)

    def has_words(self) -> bool:
        """Return whether the photos can be searched by words."""
        return bool(self._collection.with_words())

    def rank(
        self, method: str, marks: Mapping[str, bool], words: str | None, limit: int | None
    ) -> Sequence[Hit]:
        """Return the best unmarked photos, and save nothing. `marks` says which are relevant."""
        changes = [(photo_id, Mark(is_relevant)) for photo_id, is_relevant in marks.items()]
        return self._collection.results(changes, method=method, words=words).top(limit)

    def read_ids(self) -> dict[Path, str]:
        """Return the id of the photo at each indexed path. Copies of a file share an id."""
        photos = self._store.images.photos(self._store.images.indexed().tolist())
        return {location.path: photo.id for photo in photos for location in photo.locations}

    def read_bags(self) -> dict[Path, np.ndarray]:
        """Return the appearance descriptor of every region, for each photo by its path."""
        numbers = self._store.images.sample()
        version = self._store.feature_versions.current()
        descriptors = self._store.descriptors.read(version, "appearance", numbers)
        pairs = zip(self._store.images.photos(numbers), descriptors, strict=True)
        return {photo.location.path: vectors.regions for photo, vectors in pairs}

    def render_card(self, photo_id: str, outline: str, caption: str) -> str:
        """Return HTML of a photo's thumbnail, with an outline that is given as an SVG path."""
        images = self._store.images
        (photo,) = images.photos([images.number_of(photo_id) or 0])
        thumbnail = images.thumbnail(photo.number)
        return outlined_card(thumbnail, outline, photo.location.path.name, caption)


def open_collection(files: Sequence[Path], features: str, words: bool = False) -> Collection:
    """Return the benchmark's collection for these files, which later runs on them reuse."""
    kind = f"{features} words" if words else features
    name = hash_json([list(map(str, files)), kind])
    return Collection.open(get_benchmark_folder("photos") / name, features)


def index_photos(
    photos: LabelledPhotos,
    features: str,
    progress: Progress,
    allowed_folders: Sequence[Path] | None = None,
    words: bool = False,
) -> PhotoIndex:
    """Index the photos that are not indexed yet. Only features from a model can have words."""
    words = words and features in EXTRACTORS and bool(EXTRACTORS[features].model)
    collection = open_collection(photos.files, features, words)
    if words:
        collection.index_words(progress=progress)
    collection.add(photos.files, progress=progress, within=allowed_folders)
    return PhotoIndex(collection)
