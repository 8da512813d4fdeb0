"""From any depth, transparency and colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms, ImageStat


def eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return stretch(np.asarray(image))
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def stretch(values: np.ndarray) -> Image.Image:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if low == high:  # a flat image has no range of its own, so its type's decides
        low, high = 0.0, 1.0 if values.dtype.kind == "f" else 65535.0
    scaled = np.nan_to_num((values.astype(np.float32) - low) * (255 / (high - low)))
    return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))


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
