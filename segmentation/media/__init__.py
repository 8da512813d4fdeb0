"""Decoding of image files to upright, 8-bit sRGB pixels.

Each file type has a module in `decoders/`. The modules here do what is common to all of them.
"""

from segmentation.media._comparison import show_same_picture
from segmentation.media._dates import (
    choose_date,
    has_time,
    parse_date,
    read_date_taken,
    read_xmp_date,
)
from segmentation.media._errors import NoMemoryError, UnreadableImageError
from segmentation.media._hdr import ColourCoding
from segmentation.media._header import read_orientation, read_stored_size
from segmentation.media._metadata import Metadata, read_metadata
from segmentation.media._orientation import (
    TURNS,
    read_xmp_orientation,
    swaps_axes,
    turn_between,
    turn_image,
    turn_points,
)
from segmentation.media._picture import Picture, decode, encode, render
from segmentation.media._xmp import XMP_NAMESPACES, read_xmp_values
from segmentation.media.decoders import (
    EXTENSIONS,
    RAW_EXTENSIONS,
    SIGNATURE_BYTES,
    looks_like_image,
)
from segmentation.media.decoders.base import fit_size

__all__ = [
    "EXTENSIONS",
    "RAW_EXTENSIONS",
    "SIGNATURE_BYTES",
    "TURNS",
    "XMP_NAMESPACES",
    "ColourCoding",
    "Metadata",
    "NoMemoryError",
    "Picture",
    "UnreadableImageError",
    "choose_date",
    "decode",
    "encode",
    "fit_size",
    "has_time",
    "looks_like_image",
    "parse_date",
    "read_date_taken",
    "read_metadata",
    "read_orientation",
    "read_stored_size",
    "read_xmp_date",
    "read_xmp_orientation",
    "read_xmp_values",
    "render",
    "show_same_picture",
    "swaps_axes",
    "turn_between",
    "turn_image",
    "turn_points",
]
