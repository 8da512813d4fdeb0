"""Decoding of image files to upright, 8-bit sRGB pixels.

Each file type has a module in `decoders/`. The modules here do what is common to all of them.
"""

from segmentation.media._errors import NoMemoryError, UnreadableImageError
from segmentation.media._header import date_taken, own_orientation, stored_size
from segmentation.media._orientation import (
    swaps_axes,
    turn_between,
    turn_image,
    turn_points,
    xmp_orientation,
)
from segmentation.media._picture import Picture, decode, encode
from segmentation.media.decoders import EXTENSIONS, RAW_EXTENSIONS, looks_like_image
from segmentation.media.decoders.base import fit

__all__ = [
    "EXTENSIONS",
    "RAW_EXTENSIONS",
    "NoMemoryError",
    "Picture",
    "UnreadableImageError",
    "date_taken",
    "decode",
    "encode",
    "fit",
    "looks_like_image",
    "own_orientation",
    "stored_size",
    "swaps_axes",
    "turn_between",
    "turn_image",
    "turn_points",
    "xmp_orientation",
]
