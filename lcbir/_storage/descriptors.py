"""An image's stored regions, and their descriptors.

The regions are stored as *labels*: a picture in which each pixel holds the number of its region.
A descriptor is one kind of vector for each region, and perhaps one for the whole image.
"""

import io
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from lcbir._core.errors import StaleError
from lcbir._storage.damage import DamageLog
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from lcbir._storage.feature_versions import FeatureVersion
from segmentation.media import encode

# The largest value of each region's vector is stored as this, or as its negative.
PEAK = 127
# The step of coarse packing. Across the 768 values of a words descriptor its errors cancel.
COARSE_STEP = 0.024
# What NumPy, Pillow and zlib raise on damaged bytes.
DECODING_ERRORS = (ValueError, TypeError, OSError, SyntaxError, zlib.error)
# Selects the rows of one descriptor, with `_make_key(...)` as its parameters.
IS_DESCRIPTOR = "descriptors.feature_version = ? AND name = ? AND version = ?"


@dataclass(frozen=True)
class PackedDescriptor:
    """One descriptor of one image, in its stored form.

    Attributes
    ----------
    regions : bytes
        The regions' vectors, with a byte for each value.
    whole : bytes or None
        The whole image's vector, with two bytes for each value.
    coarse : bool
        Whether the regions take only about two bits a value. They are then rounded to whole steps
        of `COARSE_STEP`, and stored as their rounded mean and each row's difference from that,
        deflated.
    """

    regions: bytes
    whole: bytes | None
    coarse: bool = False

    @classmethod
    def pack(cls, regions: np.ndarray, whole: np.ndarray | None, coarse: bool = False) -> Self:
        """Return the stored form of a row for each region, and of the whole image's vector."""
        packed_whole = None if whole is None else whole.astype("<f2").tobytes()
        if not coarse:
            peaks = np.abs(regions).max(axis=1, keepdims=True, initial=1e-12)
            return cls(np.round(PEAK * regions / peaks).astype(np.int8).tobytes(), packed_whole)
        steps = np.round(regions / np.linalg.norm(regions, axis=1, keepdims=True) / COARSE_STEP)
        mean = steps.mean(axis=0).round()
        rows = np.vstack([mean, steps - mean]).astype(np.int8).tobytes()
        compressor = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        return cls(compressor.compress(rows) + compressor.flush(), packed_whole, coarse=True)

    def unpack(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return `count` rows of unit length, and the whole image's vector or else their mean.

        Damaged bytes raise one of `DECODING_ERRORS`.

        >>> rows, whole = PackedDescriptor.pack(np.array([[3.0, -4.0]]), None).unpack(1)
        >>> rows.astype(float).round(2).tolist()
        [[0.6, -0.8]]
        """
        if self.coarse:
            mean_and_differences = _parse_rows(zlib.decompress(self.regions), count + 1)
            rows = mean_and_differences[0] + mean_and_differences[1:]
        else:
            rows = _parse_rows(self.regions, count)
            if (np.abs(rows).max(axis=1) != PEAK).any():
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
    """An image's `count` regions in stored form: their `labels` as a PNG, and each descriptor."""

    count: int
    labels: bytes
    descriptors: Mapping[str, PackedDescriptor]


@dataclass(frozen=True)
class ImageVectors:
    """One descriptor of one image, unpacked. Its `signature` changes whenever the vectors do."""

    number: int
    signature: int
    regions: np.ndarray
    whole: np.ndarray


def pack_labels(labels: np.ndarray) -> bytes:
    """Return an image's region labels as a PNG."""
    return encode(Image.fromarray(labels), "PNG")


def unpack_labels(png: bytes) -> np.ndarray:
    """Return the region labels that `pack_labels` stored."""
    return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]))


class DescriptorTable:
    """The stored regions and descriptors of all images, in each feature version.

    A read that meets damage repairs nothing. It notes the image in `damage`, and raises.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.damage = DamageLog()

    @property
    def has_damage(self) -> bool:
        """Whether any image awaits a repair."""
        return bool(self.damage.list_pending())

    def read(
        self, version: FeatureVersion, name: str, numbers: Iterable[int]
    ) -> list[ImageVectors]:
        """Return a descriptor of those images that have it, in the order given."""
        numbers = list(numbers)
        rows = self._database.fetch_rows(
            "SELECT image, signature, count, descriptors.regions, whole, coarse "
            "FROM descriptors JOIN regions USING (image, feature_version) "
            f"WHERE {IS_DESCRIPTOR} AND image {IN_NUMBERS}",
            [*_make_key(version, name), encode_numbers(numbers)],
        )
        vectors: dict[int, ImageVectors] = {}
        damaged = []
        for number, signature, count, *packed in rows:
            try:
                regions, whole = PackedDescriptor(*packed).unpack(count)
            except DECODING_ERRORS:
                damaged.append(number)
            else:
                vectors[number] = ImageVectors(number, signature, regions, whole)
        if damaged:
            raise self.damage.report(damaged)
        return [vectors[number] for number in numbers if number in vectors]

    def read_signatures(self, version: FeatureVersion, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the images that have a descriptor, ascending, and its signature for each."""
        # Each column comes as one text, so that no Python object is made for a row.
        ((numbers_text, signatures_text),) = self._database.fetch_rows(
            "SELECT group_concat(image), group_concat(signature) "
            f"FROM descriptors WHERE {IS_DESCRIPTOR}",
            _make_key(version, name),
        )
        numbers = np.fromstring(numbers_text or "", np.int64, sep=",")
        signatures = np.fromstring(signatures_text or "", np.int64, sep=",")
        order = np.argsort(numbers, kind="stable")
        return numbers[order], signatures[order]

    def read_labels(self, version: FeatureVersion, number: int) -> np.ndarray:
        """Return the region of each pixel of the reduced, upright image."""
        rows = self._database.fetch_rows(
            "SELECT count, labels FROM regions WHERE image = ? AND feature_version = ?",
            [number, version.number],
        )
        if not rows:
            raise StaleError("That image has been removed, or given new features: rank again.")
        count, png = rows[0]
        try:
            labels = unpack_labels(png)
        except DECODING_ERRORS:
            raise self.damage.report([number]) from None
        if int(labels.max()) + 1 != count:
            raise self.damage.report([number])
        return labels

    def check_labels(self, version: FeatureVersion, numbers: Iterable[int]) -> None:
        """Raise if the labels of any of these images fail their checksum. It decodes none."""
        rows = self._database.fetch_rows(
            f"SELECT image, labels FROM regions WHERE feature_version = ? AND image {IN_NUMBERS}",
            [version.number, encode_numbers(numbers)],
        )
        damaged = []
        for number, png in rows:
            try:
                Image.open(io.BytesIO(png), formats=["PNG"]).verify()
            except DECODING_ERRORS:
                damaged.append(number)
        if damaged:
            raise self.damage.report(damaged)

    def list_pending(self, version: FeatureVersion, name: str) -> list[int]:
        """Return the images that still lack a descriptor, external ones included."""
        return self._database.fetch_column(
            "SELECT number FROM images WHERE NOT EXISTS "
            f"(SELECT 1 FROM descriptors WHERE {IS_DESCRIPTOR} AND image = number) "
            "ORDER BY number",
            _make_key(version, name),
        )

    def map_repeats(
        self, version: FeatureVersion, name: str, numbers: Iterable[int]
    ) -> dict[int, list[int]]:
        """Map each of some images to those right after it that took its features, if any did.

        They did when they were added, as they repeat its picture.
        """
        rows = self._database.fetch_rows(
            "SELECT image, whole = lag(whole) OVER by_image "
            "AND labels = lag(labels) OVER by_image "
            "FROM descriptors JOIN regions USING (image, feature_version) "
            f"WHERE {IS_DESCRIPTOR} AND image {IN_NUMBERS} WINDOW by_image AS (ORDER BY image)",
            [*_make_key(version, name), encode_numbers(numbers)],
        )
        repeats: dict[int, list[int]] = {}
        original = 0
        for number, is_repeat in rows:
            if is_repeat:
                repeats.setdefault(original, []).append(number)
            else:
                original = number
        return repeats

    def write(self, version: FeatureVersion, number: int, features: ImageFeatures) -> None:
        """Store an image's regions and descriptors, unless it has them in that feature version."""
        with self._database.transaction():
            is_new = self._database.execute(
                "INSERT OR IGNORE INTO regions (image, feature_version, count, labels) "
                "VALUES (?, ?, ?, ?)",
                [number, version.number, features.count, features.labels],
            )
            if is_new:
                for name, packed in features.descriptors.items():
                    self.write_descriptor(version, name, number, packed)

    def overwrite(self, version: FeatureVersion, number: int, features: ImageFeatures) -> None:
        """Store an image's features in place of those that it has in any feature version."""
        with self._database.transaction():
            self._database.execute("DELETE FROM regions WHERE image = ?", [number])
            self.write(version, number, features)

    def write_descriptor(
        self, version: FeatureVersion, name: str, number: int, packed: PackedDescriptor
    ) -> None:
        """Store one descriptor of an image whose regions are stored."""
        self._database.execute(
            "INSERT OR REPLACE INTO descriptors "
            "(feature_version, name, version, image, regions, whole, coarse) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            [*_make_key(version, name), number, packed.regions, packed.whole, packed.coarse],
        )

    def copy(self, source: FeatureVersion, target: FeatureVersion, number: int) -> None:
        """Give an image the regions and descriptors that it has in an equal feature version."""
        parameters = [target.number, source.number, number]
        columns = "image, name, version, whole, regions, coarse"
        with self._database.transaction():
            self._database.execute(
                "INSERT INTO regions (feature_version, image, count, labels) "
                "SELECT ?, image, count, labels FROM regions "
                "WHERE feature_version = ? AND image = ?",
                parameters,
            )
            self._database.execute(
                f"INSERT INTO descriptors (feature_version, {columns}) "
                f"SELECT ?, {columns} FROM descriptors WHERE feature_version = ? AND image = ?",
                parameters,
            )


def _parse_rows(data: bytes, count: int) -> np.ndarray:
    return np.frombuffer(data, np.int8).reshape(count, -1).astype(np.float32)


def _make_key(version: FeatureVersion, name: str) -> list[object]:
    return [version.number, name, version.descriptors[name]]
