"""An image's regions and their descriptors, by edition, name and version."""

import io
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from lcbir._core.errors import DamagedFeaturesError, StaleError
from lcbir._storage.database import AMONG, Database, among
from lcbir._storage.feature_versions import FeatureVersion
from segmentation.media import encode

LAYER = "descriptors.edition = ? AND name = ? AND version = ?"
# Across the 768 values of a words descriptor the errors of a coarse step cancel.
COARSE_STEP = 0.024
DAMAGE = ValueError, TypeError, OSError, SyntaxError, zlib.error


@dataclass(frozen=True)
class PackedDescriptor:
    """One descriptor of one image: a byte for each value of a region, and two for the whole's.

    `coarse` regions take about two bits a value: whole steps of `COARSE_STEP`, as their rounded
    mean and each row's difference from that, deflated.
    """

    regions: bytes
    whole: bytes | None
    coarse: bool = False

    @classmethod
    def of(cls, regions: np.ndarray, whole: np.ndarray | None, coarse: bool = False) -> Self:
        half = None if whole is None else whole.astype("<f2").tobytes()
        if not coarse:
            peaks = np.abs(regions).max(axis=1, keepdims=True, initial=1e-12)
            return cls(np.round(127 * regions / peaks).astype(np.int8).tobytes(), half)
        steps = np.round(regions / np.linalg.norm(regions, axis=1, keepdims=True) / COARSE_STEP)
        mean, deflater = steps.mean(axis=0).round(), zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        rows = np.vstack([mean, steps - mean]).astype(np.int8).tobytes()
        return cls(deflater.compress(rows) + deflater.flush(), half, True)

    def unpack(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return `count` rows of unit length, and the whole image's vector or else their mean.

        >>> rows, whole = PackedDescriptor.of(np.array([[3.0, -4.0]]), None).unpack(1)
        >>> rows.astype(float).round(2).tolist()
        [[0.6, -0.8]]
        """
        data = zlib.decompress(self.regions) if self.coarse else self.regions
        rows = np.frombuffer(data, np.int8).reshape(count + self.coarse, -1).astype(np.float32)
        if self.coarse:
            rows = rows[0] + rows[1:]
        elif (np.abs(rows).max(axis=1) != 127).any():
            raise ValueError("A row is not as it was packed.")
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1)
        if self.whole is None:
            return rows, rows.mean(axis=0)
        whole = np.frombuffer(self.whole, "<f2").astype(np.float32)
        if not (np.isfinite(whole).all() and whole.any() and len(whole) == rows.shape[1]):
            raise ValueError("The whole image's vector is not as it was packed.")
        return rows, whole


@dataclass(frozen=True)
class ImageFeatures:
    """An image's regions in stored form: `labels` is a PNG, and `descriptors` its descriptors."""

    count: int
    labels: bytes
    descriptors: Mapping[str, PackedDescriptor]


@dataclass(frozen=True)
class ImageVectors:
    """One descriptor of one image, unpacked. `stamp` changes whenever it does."""

    number: int
    stamp: int
    regions: np.ndarray
    whole: np.ndarray


def pack_labels(labels: np.ndarray) -> bytes:
    return encode(Image.fromarray(labels), "PNG")


def unpack_labels(png: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]))


class DescriptorTable:
    """The stored regions and descriptors. Reading notes what is damaged, for a repair to take."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._damaged: set[int] = set()

    @property
    def has_damage(self) -> bool:
        """Whether a read has met damage that no repair has taken yet."""
        return bool(self._damaged)

    def take_damaged(self) -> list[int]:
        """Return the images that were found damaged since the last call."""
        damaged, self._damaged = self._damaged, set()
        return sorted(damaged)

    def forget(self, number: int) -> None:
        self._database.change("DELETE FROM regions WHERE image = ?", [number])

    def write(self, edition: FeatureVersion, number: int, description: ImageFeatures) -> None:
        """Store an image's regions and descriptors, unless it has them in that edition."""
        row = [number, edition.number, description.count, description.labels]
        with self._database.transaction():
            if self._database.change("INSERT OR IGNORE INTO regions VALUES (?, ?, ?, ?)", row):
                for name, packed in description.descriptors.items():
                    self.write_layer(edition, name, number, packed)

    def write_layer(
        self, edition: FeatureVersion, name: str, number: int, packed: PackedDescriptor
    ) -> None:
        self._database.change(
            "INSERT OR REPLACE INTO descriptors (edition, name, version, image, regions, whole, "
            "coarse) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [*_layer(edition, name), number, packed.regions, packed.whole, packed.coarse],
        )

    def copy(self, source: FeatureVersion, target: FeatureVersion, number: int) -> None:
        """Give an image the regions and descriptors that it has in an edition made alike."""
        row, own = [target.number, source.number, number], "WHERE edition = ? AND image = ?"
        same = "image, name, version, whole, regions, coarse"
        with self._database.transaction():
            self._database.change(
                f"INSERT INTO regions SELECT image, ?, count, labels FROM regions {own}", row
            )
            self._database.change(
                f"INSERT INTO descriptors (edition, {same}) "
                f"SELECT ?, {same} FROM descriptors {own}",
                row,
            )

    def pending(self, edition: FeatureVersion, name: str) -> list[int]:
        """Return the images that still lack a descriptor, examples included."""
        done = f"SELECT 1 FROM descriptors WHERE {LAYER} AND image = number"
        sql = f"SELECT number FROM images WHERE NOT EXISTS ({done}) ORDER BY number"
        return self._database.column(sql, _layer(edition, name))

    def stamps(self, edition: FeatureVersion, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the images that have a descriptor, ascending, and its stamp for each."""
        sql = f"SELECT group_concat(image), group_concat(stamp) FROM descriptors WHERE {LAYER}"
        (lists,) = self._database.rows(sql, _layer(edition, name))
        numbers, stamps = (np.fromstring(one or "", np.int64, sep=",") for one in lists)
        return numbers[order := np.argsort(numbers, kind="stable")], stamps[order]

    def read(
        self, edition: FeatureVersion, name: str, numbers: Iterable[int]
    ) -> list[ImageVectors]:
        """Return a descriptor of those images that have it, in the order given."""
        found = self._read(edition, name, numbers := list(numbers))
        if damaged := [number for number, vectors in found.items() if vectors is None]:
            raise self._report_damage(damaged)
        return [one for number in numbers if (one := found.get(number))]

    def labels(self, edition: FeatureVersion, number: int) -> np.ndarray:
        """Return the region of each pixel of the reduced, upright image."""
        _, labels = self._labels(edition, number)
        if labels is None:
            raise self._report_damage([number])
        return labels

    def check_labels(self, edition: FeatureVersion, numbers: Iterable[int]) -> None:
        """Raise if the region map of any of these images fails its checksum. It decodes none."""
        sql = f"SELECT image, labels FROM regions WHERE edition = ? AND image {AMONG}"
        for number, png in self._database.rows(sql, [edition.number, among(numbers)]):
            try:
                Image.open(io.BytesIO(png), formats=["PNG"]).verify()
            except DAMAGE:
                raise self._report_damage([number]) from None

    def _report_damage(self, numbers: Iterable[int]) -> DamagedFeaturesError:
        self._damaged.update(numbers)
        return DamagedFeaturesError(
            "A photo's stored regions are damaged: rank again to repair them, or run "
            "`lcbir redescribe`."
        )

    def _read(
        self, edition: FeatureVersion, name: str, numbers: list[int]
    ) -> dict[int, ImageVectors | None]:
        rows = self._database.rows(
            "SELECT image, stamp, count, descriptors.regions, whole, coarse FROM descriptors "
            f"JOIN regions USING (image, edition) WHERE {LAYER} AND image {AMONG}",
            [*_layer(edition, name), among(numbers)],
        )
        found: dict[int, ImageVectors | None] = dict.fromkeys(row[0] for row in rows)
        for number, stamp, count, *packed in rows:
            with suppress(*DAMAGE):
                found[number] = ImageVectors(
                    number, stamp, *PackedDescriptor(*packed).unpack(count)
                )
        return found

    def _labels(self, edition: FeatureVersion, number: int) -> tuple[int, np.ndarray | None]:
        sql = "SELECT count, labels FROM regions WHERE image = ? AND edition = ?"
        for count, png in self._database.rows(sql, [number, edition.number]):
            with suppress(*DAMAGE):
                if int((labels := unpack_labels(png)).max()) + 1 == count:
                    return count, labels
            return count, None
        raise _stale()


def _stale() -> StaleError:
    return StaleError("That image has been removed or described anew since: rank again.")


def _layer(edition: FeatureVersion, name: str) -> list[object]:
    return [edition.number, name, edition.descriptors[name]]
