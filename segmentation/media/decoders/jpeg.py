"""JPEG, and MPO, which is several JPEGs in one file."""

import io
import re
import struct
from dataclasses import replace
from typing import IO

from PIL import Image, ImageChops, UnidentifiedImageError

from segmentation.media._bit_depth import picture_of
from segmentation.media.decoders.base import Decoder, Frame, Request, UnreadableImageError
from segmentation.media.decoders.pillow import load_with_pillow

END = b"\xff\xd9"
# A picture that has lost more than this is no longer the photo.
MOST_LOST = 0.2
DEEP_FRAME = re.compile(rb"\xff[\xc1-\xc3]\0[\x0b\x11][\x09-\x10](....)", re.DOTALL)
# A progressive scan that brings the last bit of the finest detail.
FINAL_SCAN = re.compile(rb"\xff\xda\0\x08\x01...\x3f[\0\x10]", re.DOTALL)


def load_jpeg(file: IO[bytes], request: Request) -> Frame:
    # A card that lost power holds zeros in place of the file's end.
    data = file.read().rstrip(b"\0")
    data += b"\0" * data.endswith(b"\xff")  # or that byte would begin a marker
    try:
        return load_with_pillow(["JPEG"], io.BytesIO(data), request)
    except UnidentifiedImageError:
        if not (found := DEEP_FRAME.search(data)):
            raise
        return _deep(data, struct.unpack(">HH", found[1])[::-1], request)
    except OSError as error:
        if "truncated" not in str(error):
            raise
        warning = _loss(data)
        return replace(load_with_pillow(["JPEG"], io.BytesIO(data + END), request), warning=warning)


def _loss(data: bytes) -> str | None:
    """Say what is lost, which starts where the bytes that might follow would change the picture."""
    progressive = Image.open(io.BytesIO(data)).info.get("progressive")  # the header must be whole
    first, second = (_grey(data + ending) for ending in (END, bytes(range(1, 255)) + END))
    changed = ImageChops.difference(first, second).getbbox()
    if progressive and not FINAL_SCAN.match(data, data.rfind(b"\xff\xda")):
        raise UnreadableImageError("cut off before its detail; restore the file")
    if not changed:
        return None
    lost = 1 - changed[1] / first.height
    if lost > MOST_LOST and not (progressive and lost < 0.5):
        raise UnreadableImageError(f"cut off, with {lost:.0%} of it lost; restore the file")
    what = "is less sharp" if progressive else "is blank"
    return f"the file is cut short, so the last {max(lost, 0.01):.0%} of the picture {what}"


def _grey(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.draft("L", (1024, 1024))
    return image.convert("L")


def _deep(data: bytes, size: tuple[int, ...], request: Request) -> Frame:
    """Read more than 8 bits a sample, which Pillow does not."""
    import imagecodecs

    request.check(size := (size[0], size[1]))
    request.reserve(size, 6)
    values = imagecodecs.jpeg8_decode(data)
    image = picture_of(values.reshape(*values.shape[:2], -1))
    return Frame(image, image.size)


JPEG = Decoder(rb"\xff\xd8\xff", ("jpg", "jpeg", "jpe", "jfif", "mpo"), load_jpeg)
