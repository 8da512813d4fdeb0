"""A file as a viewer shows it, and back."""

import io
import re
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from PIL import Image, UnidentifiedImageError

from segmentation.media._colour import eight_bit, to_srgb
from segmentation.media._hdr import coding_in, tone_map
from segmentation.media._orientation import turn_between, turn_image
from segmentation.media.decoders import family_of
from segmentation.media.decoders.base import (
    Frame,
    NoMemoryError,
    Request,
    UnreadableImageError,
    unknown,
)

# Decoders raise nearly every built-in type, so only their words tell these from damage.
NO_MEMORY = re.compile("out of memory|(in|un)sufficient memory|allocat(e|ion)|bad_alloc", re.I)
UNKNOWN = re.compile("unsupported|not (supported|implemented|available)|no decod|requires", re.I)


@dataclass(frozen=True)
class Picture:
    """`image` is RGB and perhaps reduced; `size` is the upright original's (width, height).

    `orientation` is what the file itself says, and `warning` what of the picture is not as it was.
    """

    image: Image.Image
    size: tuple[int, int]
    taken: datetime | None = None
    orientation: int = 1
    warning: str | None = None


def decode(
    source: bytes | Path,
    max_side: int | None = None,
    max_pixels: int = 2**28,
    orientation: int | None = None,
) -> Picture:
    """Decode the first frame as a viewer shows it, reduced to at most `max_side` pixels a side.

    An `orientation`, as from a sidecar, takes the place of the file's own.
    """
    file: IO[bytes] = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    with file, ExitStack() as holds:
        if (family := family_of(file.read(32))) is None:
            raise UnreadableImageError("not an image; save it as JPEG or PNG")
        file.seek(0)
        try:
            request = Request(max_side, max_pixels, holds)
            return _shown(family.load(file, request), request, orientation)
        except UnreadableImageError:
            raise
        except Exception as error:
            raise _explained(error) from error


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def _shown(frame: Frame, request: Request, orientation: int | None) -> Picture:
    turn = turn_between(frame.applied, orientation or frame.orientation)
    size = frame.size[::-1] if turn > 4 else frame.size
    image = turn_image(eight_bit(frame.image, request.step(frame.image.size)), turn)
    if image.size != request.wanted(size):
        image = image.resize(request.wanted(size), Image.Resampling.BICUBIC)
    codings = (tone_map(*one) for one in (frame.coding, coding_in(frame.profile)) if one)
    if (hdr := next(filter(None, codings), None)) is None:
        image = to_srgb(image, frame.profile)
    else:
        image = to_srgb(image.convert("RGBA").filter(hdr), None)
    return Picture(image, size, frame.taken, frame.orientation, frame.warning)


def _explained(error: Exception) -> UnreadableImageError:
    cause = " ".join(str(error).split())[:120] or type(error).__name__
    if isinstance(error, MemoryError) or NO_MEMORY.search(cause):
        return NoMemoryError("there was too little memory to decode it; close other programs")
    if isinstance(error, UnidentifiedImageError):
        return UnreadableImageError("its header cannot be understood; save it as JPEG or PNG")
    if isinstance(error, NotImplementedError | ImportError) or UNKNOWN.search(cause):
        return unknown(cause)
    return UnreadableImageError(f"damaged or cut off ({cause}); restore the file")
