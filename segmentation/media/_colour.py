"""From any of Pillow's modes, transparency and colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms, ImageStat

from segmentation.media._bit_depth import BAND_PIXELS, toned


def eight_bit(image: Image.Image, step: int = 1) -> Image.Image:
    """Convert an image and reduce it by `step`, a band at a time so that no full copy is made."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(toned(np.asarray(image)))
    mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    mode = "RGBA" if image.has_transparency_data else mode
    if image.mode == mode != "RGBA":
        return image.reduce(step) if step > 1 else image
    small = Image.new(mode, (-(-image.width // step), -(-image.height // step)))
    rows = step * (1 + BAND_PIXELS // (step * image.width))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(band.convert(mode).reduce(step), (0, top // step))
    return small


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    colour = image.convert("RGB") if alpha else image
    transform = _transform(profile, colour.mode) if isinstance(profile, bytes) else None
    colour = transform.apply(colour) if transform else colour.convert("RGB")
    if alpha:
        # White paper keeps dark lines visible; a white drawing needs a darker one.
        light = alpha.getbbox() and ImageStat.Stat(colour.convert("L"), alpha).mean[0] > 235
        paper = Image.new("RGB", image.size, "grey" if light else "white")
        colour = Image.composite(colour, paper, alpha)
    colour.info = {}
    return colour


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):  # viewers ignore a profile that does not fit
        return None
