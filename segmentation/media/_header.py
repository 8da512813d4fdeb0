"""A picture's size and orientation, read from its file's header without decoding it."""

from contextlib import suppress
from typing import IO

from PIL import Image

from segmentation.media._orientation import swaps_axes
from segmentation.media.decoders import SIGNATURE_BYTES, looks_like_image
from segmentation.media.decoders.pillow import (
    AUTO_ROTATED_FORMATS,
    read_exif_orientation,
)


def read_orientation(file: IO[bytes]) -> int | None:
    """Return the file's EXIF orientation, or None where only decoding would tell."""
    header = _open_header(file)
    return read_exif_orientation(header) if header else None


def read_stored_size(file: IO[bytes]) -> tuple[int, int] | None:
    """Return the width and height before the file's orientation is applied, if its header says."""
    header = _open_header(file)
    if header is None:
        return None
    is_swapped = header.format in AUTO_ROTATED_FORMATS and swaps_axes(read_exif_orientation(header))
    return header.size[::-1] if is_swapped else header.size


def _open_header(file: IO[bytes]) -> Image.Image | None:
    """Open a file lazily with Pillow, or return None if Pillow cannot."""
    if looks_like_image(file.read(SIGNATURE_BYTES)):
        with suppress(Exception):
            return Image.open(file)
    return None
