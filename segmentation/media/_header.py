"""What a file says of itself, read without decoding it."""

from contextlib import suppress
from datetime import datetime
from typing import IO

from PIL import Image

from segmentation.media._dates import date_in
from segmentation.media.decoders import looks_like_image
from segmentation.media.decoders.pillow import exif_of, orientation_of


def date_taken(file: IO[bytes]) -> datetime | None:
    header = _header(file)
    return date_in(exif_of(header)) if header else None


def own_orientation(file: IO[bytes]) -> int | None:
    """Return None where only decoding would tell."""
    header = _header(file)
    return orientation_of(header) if header else None


def stored_size(file: IO[bytes]) -> tuple[int, int] | None:
    """Return the width and height before the file's orientation turns them."""
    if (header := _header(file)) is None:
        return None
    upright = header.format in ("HEIF", "TIFF") and orientation_of(header) > 4
    return header.size[::-1] if upright else header.size


def _header(file: IO[bytes]) -> Image.Image | None:
    if looks_like_image(file.read(32)):
        with suppress(Exception):
            return Image.open(file)
    return None
