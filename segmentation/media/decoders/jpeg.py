"""JPEG, and MPO, which is several JPEGs in one file."""

import io
import re
import struct
from dataclasses import replace
from typing import IO

from PIL import Image, ImageChops, UnidentifiedImageError

from segmentation.media._bit_depth import convert_to_image
from segmentation.media._errors import UnreadableImageError
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame, Size
from segmentation.media.decoders.pillow import load_with_pillow

START_OF_SCAN = b"\xff\xda"
END_OF_IMAGE = b"\xff\xd9"
# A frame header with 9 to 16 bits a sample. The group is the height and the width.
HIGH_DEPTH_FRAME = re.compile(rb"\xff[\xc1-\xc3]\0[\x0b\x11][\x09-\x10](....)", re.DOTALL)
# The header of the progressive scan that brings the last bit of the finest detail.
FINAL_SCAN = re.compile(rb"\xff\xda\0\x08\x01...\x3f[\0\x10]", re.DOTALL)
# A truncated picture that has lost a greater share of its rows is no longer the photo.
MAX_LOST_SHARE = 0.2
# A progressive one may lose up to this share, since those rows are only less sharp.
MAX_BLURRED_SHARE = 0.5
# The lost rows are located in a draft of at least this size.
COMPARISON_SIZE = (1024, 1024)
# Three samples of 16 bits.
HIGH_DEPTH_BYTES_PER_PIXEL = 6


def load_jpeg(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load a JPEG. One that has lost a little of its end is loaded with a warning."""
    # A memory card that lost power holds zeros in place of the file's end.
    data = file.read().rstrip(b"\0")
    if data.endswith(b"\xff"):
        data += b"\0"  # or that byte would begin a marker
    try:
        return load_with_pillow(["JPEG"], io.BytesIO(data), request)
    except UnidentifiedImageError:
        frame_header = HIGH_DEPTH_FRAME.search(data)
        if not frame_header:
            raise
        height, width = struct.unpack(">HH", frame_header[1])
        return _load_high_depth(data, (width, height), request)
    except OSError as error:
        # Pillow raises a plain OSError for truncation and for other damage alike.
        if "truncated" not in str(error):
            raise
        warning = _describe_truncation(data)
        frame = load_with_pillow(["JPEG"], io.BytesIO(data + END_OF_IMAGE), request)
        return replace(frame, warning=warning)


def _describe_truncation(data: bytes) -> str | None:
    """Return a warning about what a truncated file has lost, or raise if that is too much."""
    # This also raises if the header itself is incomplete.
    is_progressive = Image.open(io.BytesIO(data)).info.get("progressive")
    lost_share = _measure_lost_share(data)
    if is_progressive and not FINAL_SCAN.match(data, data.rfind(START_OF_SCAN)):
        raise UnreadableImageError("cut off before its detail; restore the file")
    if not lost_share:
        return None
    is_usable = lost_share < MAX_BLURRED_SHARE if is_progressive else lost_share <= MAX_LOST_SHARE
    if not is_usable:
        raise UnreadableImageError(f"cut off, with {lost_share:.0%} of it lost; restore the file")
    effect = "is less sharp" if is_progressive else "is blank"
    return f"the file is cut short, so the last {max(lost_share, 0.01):.0%} of the picture {effect}"


def _measure_lost_share(data: bytes) -> float:
    """Return the share of rows that depend on the missing bytes, by trying two endings."""
    ended_at_once = _decode_grey_draft(data + END_OF_IMAGE)
    ended_with_noise = _decode_grey_draft(data + bytes(range(1, 255)) + END_OF_IMAGE)
    changed_box = ImageChops.difference(ended_at_once, ended_with_noise).getbbox()
    return 1 - changed_box[1] / ended_at_once.height if changed_box else 0.0


def _decode_grey_draft(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.draft("L", COMPARISON_SIZE)
    return image.convert("L")


def _load_high_depth(data: bytes, size: Size, request: DecodeRequest) -> Frame:
    """Load a JPEG with more than 8 bits a sample, which Pillow does not."""
    import imagecodecs

    request.check_size(size)
    request.reserve_memory(size, HIGH_DEPTH_BYTES_PER_PIXEL)
    values = imagecodecs.jpeg8_decode(data)
    image = convert_to_image(values.reshape(*values.shape[:2], -1))
    return Frame(image, image.size)


JPEG = Decoder(
    signature=rb"\xff\xd8\xff",
    extensions=("jpg", "jpeg", "jpe", "jfif", "mpo"),
    load=load_jpeg,
)
