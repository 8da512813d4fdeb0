"""The collections that the benchmarks search: real ones, and large ones made from them."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from lcbir import Collection
from lcbir._core.files import hash_content
from lcbir._core.types import Location
from lcbir._ingest.extract import ExtractedImage
from lcbir._storage.descriptors import ImageFeatures, ImageVectors, PackedDescriptor
from lcbir._storage.fingerprints import compute_fingerprint
from segmentation.extractors.descriptors import DESCRIPTORS, WORDS
from segmentation.media import encode
from segmentation.vectors import normalize

Figures = Iterator[tuple[str, object]]

REGIONS, PARENTS, COSINE = 24, 4, 0.85
# A larger collection gets tiny thumbnails, for the disk's sake.
PICTURED = 200_000


@dataclass(frozen=True)
class Workshop:
    photos: list[Path]
    home: Path
    images: int

    def real(self, name: str, photos: list[Path]) -> Collection:
        collection = Collection.open(self.home / "collections" / name)
        collection.add(photos)
        return collection

    def spread(self, count: int) -> list[Path]:
        return self.photos[:: max(1, len(self.photos) // count)][:count]

    def made_up(self, count: int, *, words: bool = False) -> Collection:
        collection = Collection.open(self.home / "collections" / f"made-up-{count}{'w' * words}")
        if len(collection) < count:
            if words:
                collection.index_words()
            self.grow(collection, count - len(collection))
        return collection

    def grow(self, collection: Collection, count: int) -> None:
        """Store made-up images, each with a real one's thumbnail, outlines and appearance.

        Its content and any words come from the regions of four real images.
        """
        store, first = collection._backend.store, len(collection)
        rng, edition = np.random.default_rng(first), store.feature_versions.read_current()
        records, layers = self._parents(
            [name for name in edition.descriptors if name != "appearance"]
        )
        for start in range(first, first + count, 500):
            with store.transaction():
                for number in range(start, min(start + 500, first + count)):
                    parents = rng.choice(len(records), PARENTS, replace=False)
                    regions, record = rng.permutation(REGIONS), records[parents[0]]
                    own = {name: one.child(parents, regions, rng) for name, one in layers.items()}
                    description = replace(
                        record.features, descriptors={**record.features.descriptors, **own}
                    )
                    if first + count > PICTURED:
                        record = _with_speck(record, rng)
                    label = f"made-up/{number // 1000:03}/{number:06}.jpg"
                    image_id, place = (
                        hash_content(label.encode()),
                        Location(self.home / label, label),
                    )
                    made = replace(record, features=description)
                    store.files.link(made.insert(store, edition, image_id, place), place)

    def _parents(self, names: list[str]) -> tuple[list[ExtractedImage], dict[str, "Layer"]]:
        real = self.real("real", self.photos)
        if WORDS.name in names:
            copy = real.directory.with_name("real-words")
            real = Collection.open(copy if copy.exists() else shutil.copytree(real.directory, copy))
            real.index_words()
        rows = real._backend.store.database.fetch_rows(
            "SELECT number, width, height, jpeg, labels, descriptors.regions FROM images "
            "JOIN thumbnails ON thumbnails.image = number JOIN regions ON regions.image = number "
            "JOIN descriptors ON descriptors.image = number "
            "WHERE count = ? AND name = 'appearance'",
            [REGIONS],
        )
        records = [
            ExtractedImage(
                (w, h),
                jpeg,
                ImageFeatures(REGIONS, labels, {"appearance": PackedDescriptor(looks, None)}),
                fingerprint=compute_fingerprint(Image.open(io.BytesIO(jpeg))),
            )
            for _, w, h, jpeg, labels, looks in rows
        ]
        read = partial(
            real._backend.store.descriptors.read,
            real._backend.store.feature_versions.read_current(),
        )
        return records, {name: Layer(name, read(name, (row[0] for row in rows))) for name in names}


class Layer:
    """One descriptor of the real images."""

    def __init__(self, name: str, images: list[ImageVectors]) -> None:
        bags = np.array([one.regions for one in images])
        nearest = np.argsort(-bags @ bags.transpose(0, 2, 1), axis=2)[..., 1]
        self._blends = normalize(bags + 0.3 * np.take_along_axis(bags, nearest[..., None], axis=1))
        self._spreads = np.sqrt(((self._blends * bags).sum(axis=2) / COSINE).clip(1) ** 2 - 1)
        self._wholes = np.array([one.whole for one in images])
        self._coarse = DESCRIPTORS[name].coarse

    def child(
        self, parents: np.ndarray, regions: np.ndarray, rng: np.random.Generator
    ) -> PackedDescriptor:
        """Blend each region with its nearest in its image, and jitter it to `COSINE`."""
        cells = parents.repeat(REGIONS // PARENTS), regions
        noise = normalize(rng.standard_normal((REGIONS, self._blends.shape[2]), np.float32))
        rows = self._blends[cells] + self._spreads[cells][:, None] * noise
        return PackedDescriptor.pack(rows, self._wholes[parents].mean(axis=0), self._coarse)


def _with_speck(record: ExtractedImage, rng: np.random.Generator) -> ExtractedImage:
    speck = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8))
    return replace(record, thumbnail=encode(speck, "JPEG"), fingerprint=compute_fingerprint(speck))
