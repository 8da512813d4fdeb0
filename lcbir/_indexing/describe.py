"""What is stored for an image, and the work that makes it. This is what the workers run."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from lcbir._util.threads import one_thread
from segmentation import Picture, UnreadableImageError, decode

if TYPE_CHECKING:
    from segmentation.extractors._deep import Regions
    from segmentation.models._dinov2 import Network

# Raise a number when its extractor's descriptors stop being comparable with the stored ones.
EXTRACTORS = {"deep": "deep-1", "classic": "classic-1"}
# Enough for the network, and small enough that a 12-megapixel JPEG decodes at an eighth.
WORKING_SIDE = 448
THUMBNAIL_SIDE = 360


@dataclass(frozen=True)
class Record:
    """One image in stored form. Descriptors take a byte a value, and `labels` is a PNG."""

    size: tuple[int, int]
    count: int
    whole: bytes
    labels: bytes
    appearance: bytes
    content: bytes
    thumbnail: bytes


def describe(
    files: Sequence[bytes], features: str, device: str, max_pixels: int
) -> list[Record | str]:
    """Return each file's record, or the reason that it has none, in the order given."""
    from segmentation.extractors._deep import classic_regions, deep_regions

    outcomes: list[Any] = []
    for data in files:
        try:
            outcomes.append(decode(data, WORKING_SIDE, max_pixels=max_pixels))
        except UnreadableImageError as error:
            outcomes.append(str(error))
    good = [i for i, outcome in enumerate(outcomes) if isinstance(outcome, Picture)]
    images = [outcomes[i].image for i in good]
    with one_thread():
        deep = features == "deep" and images
        found = deep_regions(images, _network(device)) if deep else classic_regions(images)
    for i, regions in zip(good, found, strict=True):
        outcomes[i] = _record(outcomes[i], regions)
    return outcomes


@cache
def _network(device: str) -> "Network":
    from segmentation.models._dinov2 import Network

    return Network(device)


def _record(picture: Picture, regions: "Regions") -> Record:
    thumbnail = picture.image.copy()
    thumbnail.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return Record(
        size=picture.size,
        count=len(regions.appearance),
        whole=regions.whole.astype("<f2").tobytes(),
        labels=encode(Image.fromarray(regions.labels), "PNG"),
        appearance=pack(regions.appearance),
        content=pack(regions.content),
        thumbnail=encode(thumbnail, "JPEG", quality=68, optimize=True),
    )


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def pack(rows: np.ndarray) -> bytes:
    """Keep each row's direction in one byte a value; lengths carry no meaning."""
    peaks = np.abs(rows).max(axis=1, keepdims=True, initial=1e-12)
    return bytes(np.round(127 * rows / peaks).astype(np.int8).tobytes())


def unpack(data: bytes, count: int) -> np.ndarray:
    """Return `count` rows of unit length.

    >>> unpack(pack(np.array([[3.0, -4.0]])), 1).astype(float).round(2).tolist()
    [[0.6, -0.8]]
    """
    rows = np.frombuffer(data, np.int8).reshape(count, -1).astype(np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1))
