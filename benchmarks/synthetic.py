"""The collections that the benchmarks search: real ones, and large ones made from them."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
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

# Each figure's name, and its value or the reason that it has none.
Figures = Iterator[tuple[str, object]]

# The regions of a synthetic image, which is what most real photos have.
N_REGIONS = 24
# A synthetic image takes its regions from this many real ones.
N_PARENTS = 4
# The cosine between a synthetic region and the real one that it is made from.
PARENT_COSINE = 0.85
# The weight of a real region's nearest neighbour in the blend that a synthetic one starts from.
NEIGHBOUR_WEIGHT = 0.3
# A collection larger than this gets tiny thumbnails, for the disk's sake.
MAX_WITH_THUMBNAILS = 200_000
# Synthetic images are stored this many to a transaction.
BATCH_SIZE = 500
# They are taken at even steps from this date, so that a million cover ten years.
FIRST_DATE = datetime.fromisoformat("2015-01-01")
DATE_STEP = timedelta(minutes=5)


@dataclass(frozen=True)
class BenchmarkData:
    """The real `photos` of a run, the data directory `home`, and the largest collection's size."""

    photos: list[Path]
    home: Path
    images: int
    is_quick: bool = False

    def index_real(self, name: str, photos: list[Path]) -> Collection:
        """Return a collection of some real photos."""
        collection = Collection.open(self.home / "collections" / name)
        collection.add(photos)
        return collection

    def sample_photos(self, count: int) -> list[Path]:
        """Return so many photos, taken at even steps from all of them."""
        return self.photos[:: max(1, len(self.photos) // count)][:count]

    def make_synthetic(self, count: int, *, words: bool = False) -> Collection:
        """Return a collection of so many synthetic images."""
        name = f"synthetic-{count}-words" if words else f"synthetic-{count}"
        collection = Collection.open(self.home / "collections" / name)
        if len(collection) < count:
            if words:
                collection.index_words()
            self.add_synthetic(collection, count - len(collection))
        return collection

    def add_synthetic(self, collection: Collection, count: int) -> None:
        """Store synthetic images, each with a real one's thumbnail, outlines and appearance.

        Its content and any words come from the regions of `N_PARENTS` real images.
        """
        store, first = collection._backend.store, len(collection)
        rng, version = np.random.default_rng(first), store.feature_versions.read_current()
        names = [name for name in version.descriptors if name != "appearance"]
        real_images, mixers = self._read_parents(names)

        def make_image(number: int) -> ExtractedImage:
            parents = rng.choice(len(real_images), N_PARENTS, replace=False)
            regions, image = rng.permutation(N_REGIONS), real_images[int(parents[0])]
            mixed = {name: mixer.mix(parents, regions, rng) for name, mixer in mixers.items()}
            features = replace(image.features, descriptors={**image.features.descriptors, **mixed})
            if first + count > MAX_WITH_THUMBNAILS:
                image = _replace_thumbnail(image, rng)
            return replace(image, features=features, taken=FIRST_DATE + number * DATE_STEP)

        for start in range(first, first + count, BATCH_SIZE):
            with store.transaction():
                for number in range(start, min(start + BATCH_SIZE, first + count)):
                    label = f"synthetic/{number // 1000:03}/{number:06}.jpg"
                    image_id = hash_content(label.encode())
                    location = Location(self.home / label, label)
                    stored = make_image(number).insert(store, version, image_id, location)
                    store.files.link(stored, location)

    def _read_parents(
        self, names: list[str]
    ) -> tuple[list[ExtractedImage], dict[str, "DescriptorMixer"]]:
        """Return the real images that have `N_REGIONS`, and a mixer for each named descriptor."""
        real = self.index_real("real", self.photos)
        if WORDS.name in names:
            copy = real.directory.with_name("real-words")
            real = Collection.open(copy if copy.exists() else shutil.copytree(real.directory, copy))
            real.index_words()
        store = real._backend.store
        rows = store.database.fetch_rows(
            "SELECT number, width, height, jpeg, labels, descriptors.regions FROM images "
            "JOIN thumbnails ON thumbnails.image = number JOIN regions ON regions.image = number "
            "JOIN descriptors ON descriptors.image = number "
            "WHERE count = ? AND name = 'appearance'",
            [N_REGIONS],
        )
        images = [
            ExtractedImage(
                (width, height),
                jpeg,
                ImageFeatures(N_REGIONS, labels, {"appearance": PackedDescriptor(vectors, None)}),
                fingerprint=compute_fingerprint(Image.open(io.BytesIO(jpeg))),
            )
            for _, width, height, jpeg, labels, vectors in rows
        ]
        version, numbers = store.feature_versions.read_current(), [row[0] for row in rows]
        return images, {
            name: DescriptorMixer(name, store.descriptors.read(version, name, numbers))
            for name in names
        }


class DescriptorMixer:
    """Makes one descriptor of synthetic images from that of the real ones."""

    def __init__(self, name: str, images: list[ImageVectors]) -> None:
        bags = np.array([image.regions for image in images])
        nearest = np.argsort(-bags @ bags.transpose(0, 2, 1), axis=2)[..., 1]
        neighbours = np.take_along_axis(bags, nearest[..., None], axis=1)
        self._blends = normalize(bags + NEIGHBOUR_WEIGHT * neighbours)
        cosines = (self._blends * bags).sum(axis=2)
        self._noise_lengths = np.sqrt((cosines / PARENT_COSINE).clip(1) ** 2 - 1)
        self._wholes = np.array([image.whole for image in images])
        self._coarse = DESCRIPTORS[name].coarse

    def mix(
        self, parents: np.ndarray, regions: np.ndarray, rng: np.random.Generator
    ) -> PackedDescriptor:
        """Return some regions of the parents, each blended with its nearest and then jittered."""
        chosen = parents.repeat(N_REGIONS // N_PARENTS), regions
        noise = normalize(rng.standard_normal((N_REGIONS, self._blends.shape[2]), np.float32))
        rows = self._blends[chosen] + self._noise_lengths[chosen][:, None] * noise
        return PackedDescriptor.pack(rows, self._wholes[parents].mean(axis=0), self._coarse)


def _replace_thumbnail(image: ExtractedImage, rng: np.random.Generator) -> ExtractedImage:
    """Return the image with 8 x 8 pixels of noise for a thumbnail."""
    noise = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8))
    return replace(image, thumbnail=encode(noise, "JPEG"), fingerprint=compute_fingerprint(noise))
