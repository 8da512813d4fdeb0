"""What a family of file formats provides, and what it is asked."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from filelock import FileLock
from PIL import Image
from platformdirs import user_cache_path

Size = tuple[int, int]
# Decoded, a 64-megapixel photo takes this much. Of all processes, one at a time holds more.
HUGE_BYTES = 2**28


class UnreadableImageError(ValueError):
    """The bytes are no image that can be read; the message says why."""


class NoMemoryError(UnreadableImageError):
    """The file may be sound, and worth another try."""


@dataclass(frozen=True)
class Frame:
    """A file's first picture, perhaps reduced, and its full `size`.

    `orientation` is the file's own. A decoder that turns the pixels says by what, in `applied`.
    `coding` is the primaries and the transfer curve, as ITU-T H.273 numbers them.
    """

    image: Image.Image
    size: Size
    orientation: int = 1
    applied: int = 1
    profile: bytes | None = None
    coding: tuple[int, int] | None = None
    taken: datetime | None = None
    warning: str | None = None


@dataclass
class Request:
    """What one decoding may do. What it `holds` is let go when the picture has been reduced."""

    max_side: int | None
    max_pixels: int
    holds: ExitStack
    _alone: bool = field(default=False, init=False)

    def check(self, size: Size) -> None:
        if min(size) < 1:
            raise UnreadableImageError("its header is damaged; restore the file")
        if size[0] * size[1] > self.max_pixels:
            raise UnreadableImageError(
                f"{size[0]:,} x {size[1]:,} pixels is over the limit of {self.max_pixels:,}; "
                "raise LCBIR_MAX_PIXELS to read it"
            )

    def reserve(self, size: Size, bytes_a_pixel: int = 4) -> bool:
        """Tell whether so many pixels are huge, having waited until no others are being decoded."""
        huge = size[0] * size[1] * bytes_a_pixel > HUGE_BYTES
        if huge and not self._alone:
            self._alone = True
            with suppress(OSError):  # without a cache folder it only takes more memory
                self.holds.enter_context(FileLock(user_cache_path("lcbir", False) / "decode.lock"))
        return huge

    def wanted(self, size: Size) -> Size:
        return fit(size, self.max_side) if self.max_side and self.max_side < max(size) else size

    def step(self, size: Size) -> int:
        """Return by how much the pixels may be thinned first, with no loss that shows."""
        return max(1, min(max(size) // (3 * max(self.wanted(size))), *size))


@dataclass(frozen=True)
class Decoder:
    """`signature` is a pattern for the first 32 bytes, which alone decide a file's family.

    `load(file, request)` calls `request.check` and `request.reserve` before it decodes.
    """

    signature: bytes
    extensions: Sequence[str]
    load: Callable[[IO[bytes], Request], Frame]

    def claims(self, head: bytes) -> bool:
        return re.match(self.signature, head, re.DOTALL) is not None


def unknown(what: object) -> UnreadableImageError:
    return UnreadableImageError(f"lcbir cannot decode this kind ({what}); save it as JPEG or PNG")


def fit(size: Size, side: int) -> Size:
    """Scale (width, height) so that the longer is `side`.

    >>> fit((800, 37000), 448)
    (10, 448)
    """
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height
