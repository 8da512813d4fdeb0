"""What a family of file formats provides, and the steps that families share."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image

# Pillow's own limit refuses 200-megapixel phone photos; `check_size` takes its place.
Image.MAX_IMAGE_PIXELS = None

Size = tuple[int, int]


class UnreadableImageError(ValueError):
    """The bytes are no image that can be read; the message says why."""


@dataclass(frozen=True)
class Family:
    """`signature` is a pattern for the first 32 bytes, which alone decide a file's family.

    `load(data, max_side, max_pixels)` returns the first frame as stored, with its metadata, and its
    full size. It may reduce the frame as far as `max_side`, and calls `check_size` before decoding.
    """

    signature: bytes
    extensions: Sequence[str]
    load: Callable[[bytes, int | None, int], tuple[Image.Image, Size]]

    def claims(self, head: bytes) -> bool:
        return re.match(self.signature, head, re.DOTALL) is not None


def load_with_pillow(
    formats: Sequence[str], data: bytes, max_side: int | None, max_pixels: int
) -> tuple[Image.Image, Size]:
    image = Image.open(io.BytesIO(data), formats=list(formats))
    size = image.size
    check_size(size, max_pixels)
    reduced = max_side and image.draft(None, fit(size, max_side))
    image.load()
    return image, size if reduced else image.size


def check_size(size: Size, limit: int) -> None:
    if 0 in size:
        raise UnreadableImageError("its header is damaged; restore the file")
    if size[0] * size[1] > limit:
        raise UnreadableImageError(
            f"{size[0]:,} x {size[1]:,} pixels is over the limit of {limit:,}; "
            "raise LCBIR_MAX_PIXELS to read it"
        )


def fit(size: Size, side: int) -> Size:
    """Scale (width, height) so that the longer is `side`.

    >>> fit((800, 37000), 448)
    (10, 448)
    """
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height
