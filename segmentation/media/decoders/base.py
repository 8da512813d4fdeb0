"""The interface of a decoder: the request that it is given, and the frame that it returns."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from filelock import FileLock
from PIL import Image
from platformdirs import user_cache_path

from segmentation.media._errors import UnreadableImageError
from segmentation.media._hdr import ColourCoding

# Width and height, in pixels.
Size = tuple[int, int]

# A decoded 64-megapixel photo takes this much. Of all processes, one at a time may hold more.
HUGE_BYTES = 2**28
# A quick reduction by a whole factor leaves at least this many times the side that was asked for,
# so that no loss shows after the final resampling.
MIN_OVERSAMPLING = 3


@dataclass(frozen=True)
class Frame:
    """A file's first image as a decoder returns it, with its metadata.

    Attributes
    ----------
    image : PIL.Image.Image
        The pixels, in any mode, and perhaps reduced.
    size : tuple of int
        The width and height that `image` would have if it were not reduced.
    orientation : int
        The EXIF orientation that the file gives.
    applied_orientation : int
        The orientation that the library has already applied to the pixels.
    profile : bytes or None
        The ICC colour profile.
    colour_coding : ColourCoding or None
        The primaries and transfer curve, where the container gives them.
    taken : datetime or None
        When the photo was taken, by metadata that only this decoder can read.
    warning : str or None
        What part of the image is missing or degraded.
    """

    image: Image.Image
    size: Size
    orientation: int = 1
    applied_orientation: int = 1
    profile: bytes | None = None
    colour_coding: ColourCoding | None = None
    taken: datetime | None = None
    warning: str | None = None


@dataclass
class DecodeRequest:
    """The limits on decoding one file.

    Attributes
    ----------
    max_side : int or None
        The longest side that the caller needs, or None for the full size.
    max_pixels : int
        A file with more pixels than this is refused.
    locks : ExitStack
        The caller closes this once the frame has been reduced.
    """

    max_side: int | None
    max_pixels: int
    locks: ExitStack
    _has_lock: bool = field(default=False, init=False)

    def check_size(self, size: Size) -> None:
        """Raise `UnreadableImageError` if an image of this size is empty or over the limit."""
        width, height = size
        if min(width, height) < 1:
            raise UnreadableImageError("its header is damaged; restore the file")
        if width * height > self.max_pixels:
            raise UnreadableImageError(
                f"{width:,} x {height:,} pixels is over the limit of {self.max_pixels:,}; "
                "raise LCBIR_MAX_PIXELS to read it"
            )

    def reserve_memory(self, size: Size, bytes_per_pixel: int = 4) -> bool:
        """Return whether an image is huge. If so, first wait until no other huge one is held."""
        is_huge = size[0] * size[1] * bytes_per_pixel > HUGE_BYTES
        if is_huge and not self._has_lock:
            self._has_lock = True
            with suppress(OSError):  # without a cache folder, decoding only takes more memory
                self.locks.enter_context(FileLock(user_cache_path("lcbir", False) / "decode.lock"))
        return is_huge

    def compute_target_size(self, size: Size) -> Size:
        """Return the size to which an image of this size is to be reduced."""
        if self.max_side and self.max_side < max(size):
            return fit_size(size, self.max_side)
        return size

    def compute_reduction(self, size: Size) -> int:
        """Return the whole factor by which an image may be reduced before it is resampled."""
        factor = max(size) // (MIN_OVERSAMPLING * max(self.compute_target_size(size)))
        return max(1, min(factor, *size))


@dataclass(frozen=True)
class Decoder:
    """How to recognise and load one type of image file.

    Attributes
    ----------
    signature : bytes
        A regular expression for the file's first 32 bytes, which alone choose its decoder.
    extensions : sequence of str
        The type's usual extensions, in lower case and without the dot.
    load : callable
        `load(file, request)` returns the file's `Frame`. Before it decodes any pixels, it must
        call `request.check_size` and `request.reserve_memory`.
    """

    signature: bytes
    extensions: Sequence[str]
    load: Callable[[IO[bytes], DecodeRequest], Frame]

    def matches(self, head: bytes) -> bool:
        """Tell whether a file that starts with `head` is of this type."""
        return re.match(self.signature, head, re.DOTALL) is not None


def fit_size(size: Size, side: int) -> Size:
    """Return (width, height) scaled so that the longer is `side`.

    >>> fit_size((800, 37000), 448)
    (10, 448)
    """
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height
