"""From an image file to regions with descriptors. Private to lcbir."""

from segmentation.media._decode import (
    Picture,
    UnreadableImageError,
    decode,
    fit,
    looks_like_image,
    pixel_limit,
)

__all__ = ["Picture", "UnreadableImageError", "decode", "fit", "looks_like_image", "pixel_limit"]
