"""Decoding of image files to upright, 8-bit sRGB pixels.

Each file type has a module in `decoders/`. The modules here do what is common to all of them.
"""

from segmentation.media._errors import NoMemoryError, UnreadableImageError
from segmentation.media._header import read_date_taken, read_orientation, read_stored_size
from segmentation.media._orientation import (
    read_xmp_orientation,
    swaps_axes,
    turn_between,
    turn_image,
    turn_points,
)
from segmentation.media._picture import Picture, decode, encode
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
    "NoMemoryError",
    "Picture",
    "UnreadableImageError",
    "decode",
    "encode",
    "fit_size",
    "looks_like_image",
    "read_date_taken",
    "read_orientation",
    "read_stored_size",
    "read_xmp_orientation",
    "swaps_axes",
    "turn_between",
    "turn_image",
    "turn_points",
]
