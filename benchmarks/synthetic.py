"""The collections that the benchmarks search: real ones, and large ones made from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lcbir import Collection
from lcbir._indexing.describe import Record
from lcbir._storage.descriptors import Description, Packed
from lcbir._util.files import content_id
from lcbir._values import Place
from segmentation.vectors import unit

Figures = Iterator[tuple[str, object]]

REGIONS, PARENTS, COSINE = 24, 4, 0.85


@dataclass(frozen=True)
class Workshop:
    photos: list[Path]
    home: Path
    images: int

    def real(self, name: str, photos: list[Path]) -> Collection:
        collection = Collection.open(self.home / "collections" / name)
        collection.add(photos)
        return collection

    def made_up(self, count: int) -> Collection:
        collection = Collection.open(self.home / "collections" / f"made-up-{count}")
        if len(collection) < count:
            self.grow(collection, count - len(collection))
        return collection

    def grow(self, collection: Collection, count: int) -> None:
        """Store made-up images, each with a real one's thumbnail, outlines and appearance.

        Its content regions come from four real images. Each is blended with its nearest neighbour
        in its own image, and jittered to a cosine of 0.85 with its source.
        """
        records, bags, wholes = self._parents()
        neighbours = np.argsort(-bags @ bags.transpose(0, 2, 1), axis=2)[..., 1]
        store, first = collection._store, len(collection)
        rng, edition = np.random.default_rng(first), store.editions.current()
        for start in range(first, first + count, 500):
            with store.transaction():
                for number in range(start, min(start + 500, first + count)):
                    parents = rng.choice(len(bags), PARENTS, replace=False)
                    image, region = parents.repeat(REGIONS // PARENTS), rng.permutation(REGIONS)
                    source = bags[image, region]
                    blend = unit(source + 0.3 * bags[image, neighbours[image, region]])
                    noise = unit(rng.standard_normal(source.shape, np.float32))
                    spread = np.sqrt(((blend * source).sum(axis=1) / COSINE).clip(1) ** 2 - 1)
                    record, whole = records[parents[0]], wholes[parents].mean(axis=0)
                    content = Packed.of(blend + spread[:, None] * noise, whole)
                    layers = {**record.description.layers, "content": content}
                    label = f"made-up/{number // 1000:03}/{number:06}.jpg"
                    image_id, place = content_id(label.encode()), Place(self.home / label, label)
                    stored = store.images.insert(image_id, record.size, record.thumbnail, place)
                    store.descriptors.write(
                        edition, stored, replace(record.description, layers=layers)
                    )
                    store.files.link(stored, place)

    def _parents(self) -> tuple[list[Record], np.ndarray, np.ndarray]:
        store = self.real("real", self.photos)._store
        rows = store.database.rows(
            "SELECT number, width, height, jpeg, labels, descriptors.regions FROM images "
            "JOIN thumbnails ON thumbnails.image = number JOIN regions ON regions.image = number "
            "JOIN descriptors ON descriptors.image = number "
            "WHERE count = ? AND name = 'appearance'",
            [REGIONS],
        )
        records = [
            Record((w, h), jpeg, Description(REGIONS, labels, {"appearance": Packed(looks, None)}))
            for _, w, h, jpeg, labels, looks in rows
        ]
        content = store.descriptors.read(
            store.editions.current(), "content", (row[0] for row in rows)
        )
        return (
            records,
            np.array([one.regions for one in content]),
            np.array([one.whole for one in content]),
        )
