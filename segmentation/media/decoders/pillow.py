"""Loading pixels and metadata with Pillow, which most of the decoders share."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from PIL import Image
from PIL.ExifTags import Base

from segmentation.media._orientation import parse_orientation
from segmentation.media.decoders.base import DecodeRequest, Frame, Size

# Pillow's own limit refuses 200-megapixel phone photos. `DecodeRequest.check_size` replaces it.
Image.MAX_IMAGE_PIXELS = None
# Pillow warns about every odd EXIF block.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

# Pillow applies the orientation of these formats itself, to their size and their pixels.
AUTO_ROTATED_FORMATS = ("HEIF", "TIFF")
# These can be decoded straight to a fraction of their size.
DRAFT_FORMATS = ("JPEG", "MPO")


def load_with_pillow(formats: Sequence[str], file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load a file that is in one of `formats`, as Pillow names them."""
    image = Image.open(file, formats=list(formats))
    full_size = image.size
    request.check_size(full_size)
    is_draft = image.format in DRAFT_FORMATS
    if is_draft:
        image.draft(None, request.compute_target_size(full_size))
    # A progressive JPEG is held whole while it is decoded, however small the draft.
    request.reserve_memory(full_size if image.info.get("progressive") else image.size)
    applied_orientation = (
        read_exif_orientation(image) if image.format in AUTO_ROTATED_FORMATS else 1
    )
    image.load()
    request.check_size(image.size)  # a damaged file may hold other pixels than its header says
    return make_frame(image, image, full_size if is_draft else image.size, applied_orientation)


def make_frame(
    image: Image.Image, header: Image.Image, size: Size, applied_orientation: int = 1
) -> Frame:
    """Return a frame with the pixels of `image` and the metadata that Pillow read into `header`."""
    return Frame(
        image,
        size,
        orientation=applied_orientation
        if applied_orientation > 1
        else read_exif_orientation(header),
        applied_orientation=applied_orientation,
        profile=header.info.get("icc_profile"),
    )


def read_exif_orientation(image: Image.Image) -> int:
    """Return an opened file's EXIF orientation, or 1 if it has no valid one."""
    with suppress(Exception):
        # pillow-heif resets the EXIF tag, and keeps the file's value under this key.
        value = image.info.get("original_orientation") or read_exif(image).get(Base.Orientation)
        return parse_orientation(value) or 1
    return 1


def read_exif(image: Image.Image) -> Image.Exif:
    """Return an opened file's EXIF, which is empty if it is missing or damaged."""
    with suppress(Exception):  # a viewer shows a photo whose metadata is damaged
        return Image.Image.getexif(image)  # a PNG's own method would decode all of it
    return Image.Exif()
