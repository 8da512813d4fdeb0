"""The formats that Pillow decodes, and the metadata that it reads."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from PIL import Image
from PIL.ExifTags import Base

from segmentation.media._dates import date_in
from segmentation.media._orientation import valid_orientation
from segmentation.media.decoders.base import Frame, Request, Size

# Pillow's own limit refuses 200-megapixel phone photos; `Request.check` takes its place.
Image.MAX_IMAGE_PIXELS = None
# It remarks on every odd EXIF block.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def load_with_pillow(formats: Sequence[str], file: IO[bytes], request: Request) -> Frame:
    image = Image.open(file, formats=list(formats))
    request.check(size := image.size)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, request.wanted(size))
    request.reserve(size if image.info.get("progressive") else image.size)
    turned = orientation_of(image) if image.format in ("HEIF", "TIFF") else 1
    image.load()
    request.check(image.size)  # a damaged file may hold other pixels than its header says
    return frame_of(image, image, size if image.format in ("JPEG", "MPO") else image.size, turned)


def frame_of(image: Image.Image, header: Image.Image, size: Size, applied: int = 1) -> Frame:
    """Give pixels the metadata that Pillow read from their file."""
    orientation = applied if applied > 1 else orientation_of(header)
    profile, taken = header.info.get("icc_profile"), date_in(exif_of(header))
    return Frame(image, size, orientation, applied, profile, taken=taken)


def orientation_of(image: Image.Image) -> int:
    with suppress(Exception):
        said = image.info.get("original_orientation") or exif_of(image).get(Base.Orientation)
        return valid_orientation(said) or 1
    return 1


def exif_of(image: Image.Image) -> Image.Exif:
    with suppress(Exception):  # a viewer shows a photo whose metadata is damaged
        return Image.Image.getexif(image)  # a PNG's own method would decode all of it
    return Image.Exif()
