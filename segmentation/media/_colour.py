"""Conversion of any of Pillow's modes, transparency and colour profile to 8-bit sRGB."""

import io
import math
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms, ImageStat

from segmentation.media._bit_depth import STRIP_PIXELS, stretch_to_8_bit

# A drawing on transparency whose mean grey level is above this would vanish on white.
MAX_LEVEL_ON_WHITE = 235


def convert_to_8_bit(image: Image.Image, reduction: int = 1) -> Image.Image:
    """Return an image as L, RGB, RGBA or CMYK, with each side divided by `reduction`.

    It is converted a strip of rows at a time, so that no copy of the full size is made.
    """
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(stretch_to_8_bit(np.asarray(image)))
    if image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    if image.mode == mode and mode != "RGBA":
        return image.reduce(reduction) if reduction > 1 else image

    size = (math.ceil(image.width / reduction), math.ceil(image.height / reduction))
    reduced = Image.new(mode, size)
    strip_height = reduction * (1 + STRIP_PIXELS // (reduction * image.width))
    for top in range(0, image.height, strip_height):
        strip = image.crop((0, top, image.width, min(top + strip_height, image.height)))
        reduced.paste(strip.convert(mode).reduce(reduction), (0, top // reduction))
    return reduced


def convert_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Return an 8-bit image as opaque sRGB without metadata, by its ICC profile if it has one."""
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    colour = image.convert("RGB") if alpha else image
    transform = _build_transform(profile, colour.mode) if isinstance(profile, bytes) else None
    colour = transform.apply(colour) if transform else colour.convert("RGB")
    if alpha:
        background = Image.new("RGB", image.size, _choose_background(colour, alpha))
        colour = Image.composite(colour, background, alpha)
    colour.info = {}
    return colour


def _choose_background(colour: Image.Image, alpha: Image.Image) -> str:
    """Return white, which keeps dark lines visible, or grey behind a white drawing."""
    if alpha.getbbox() and ImageStat.Stat(colour.convert("L"), alpha).mean[0] > MAX_LEVEL_ON_WHITE:
        return "grey"
    return "white"


@lru_cache(maxsize=16)
def _build_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from an ICC profile to sRGB, or None if the profile does not fit."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):  # viewers ignore such a profile too
        return None
