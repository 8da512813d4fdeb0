"""The one decoder: any ordinary image file to upright, 8-bit sRGB pixels."""

import io
import logging
import os
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageStat, UnidentifiedImageError
from PIL.ExifTags import Base

pi_heif.register_heif_opener()
# Pillow's own limit refuses 200-megapixel phone photos; `pixel_limit` takes its place.
Image.MAX_IMAGE_PIXELS = None

SILENCE = logging.NullHandler()
DEFAULT_PIXEL_LIMIT = 250_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{12}.\0\0\0"
    rb"|....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)",
    re.DOTALL,
)
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class UnreadableImageError(ValueError):
    """The bytes are no image that can be read; the message says why."""


@dataclass(frozen=True)
class Picture:
    """`image` is RGB and perhaps reduced; `size` is the upright original's (width, height)."""

    image: Image.Image
    size: tuple[int, int]


def looks_like_image(head: bytes) -> bool:
    """Tell from a file's first 32 bytes, without running any decoder."""
    return SIGNATURE.match(head) is not None


def pixel_limit() -> int:
    """Return the most pixels that an image may have: LCBIR_MAX_PIXELS, or 250 million."""
    text = os.environ.get("LCBIR_MAX_PIXELS") or str(DEFAULT_PIXEL_LIMIT)
    if not text.isdecimal():
        raise ValueError(f"LCBIR_MAX_PIXELS is {text!r}: set it to a whole number of pixels.")
    return int(text)


def decode(data: bytes, max_side: int | None = None, *, max_pixels: int | None = None) -> Picture:
    """Decode the first frame as a viewer shows it, reduced to at most `max_side` pixels a side."""
    limit = max_pixels or pixel_limit()
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow remarks on every odd EXIF block
            image, size = _load(data, max_side, limit)
            _check_size(size, limit)  # a damaged file may hold other pixels than its header says
            turn = UPRIGHT.get(_orientation(image))
            profile = image.info.get("icc_profile")
            if turn is not None:
                sideways = _orientation(image) > 4
                image, size = image.transpose(turn), size[::-1] if sideways else size
            image = _eight_bit(image)
            if max_side and max(size) > max_side:
                image = image.resize(fit(size, max_side), Image.Resampling.BICUBIC, reducing_gap=3)
            return Picture(_to_srgb(image, profile), size)
    except UnreadableImageError:
        raise
    except Exception as error:  # decoders raise nearly every built-in type on damaged input
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnreadableImageError(f"damaged or cut off ({cause}); restore the file") from error


def fit(size: tuple[int, int], side: int) -> tuple[int, int]:
    """Scale (width, height) so that the longer is `side`.

    >>> fit((800, 37000), 448)
    (10, 448)
    """
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height


def _load(data: bytes, max_side: int | None, limit: int) -> tuple[Image.Image, tuple[int, int]]:
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if data[:2] in (b"II", b"MM") and looks_like_image(data):
            pixels = _scientific_tiff(data, limit)
            return pixels, pixels.size
        reason = "its header is damaged" if looks_like_image(data) else "not an image"
        raise UnreadableImageError(f"{reason}; save it as JPEG or PNG") from None
    size = image.size
    _check_size(size, limit)
    reduced = max_side and image.draft(None, fit(size, max_side))
    try:
        image.load()
    except OSError:
        if image.format not in ("JPEG", "MPO") or not _lacks_only_end_marker(data):
            raise
        return _load(data + b"\xff\xd9", max_side, limit)
    return image, size if reduced else image.size


def _check_size(size: tuple[int, int], limit: int) -> None:
    if 0 in size:
        raise UnreadableImageError("its header is damaged; restore the file")
    if size[0] * size[1] > limit:
        raise UnreadableImageError(
            f"{size[0]:,} x {size[1]:,} pixels is over the limit of {limit:,}; "
            "raise LCBIR_MAX_PIXELS to read it"
        )


def _lacks_only_end_marker(data: bytes) -> bool:
    """A JPEG's picture is all there if nothing that might follow its last byte can change it."""
    endings = (b"\xff\xd9", bytes(range(1, 255)) + b"\xff\xd9")
    first, second = (Image.open(io.BytesIO(data + ending)).tobytes() for ending in endings)
    return first == second


def _scientific_tiff(data: bytes, limit: int) -> Image.Image:
    """Read the sample types that Pillow cannot, such as floating-point colour."""
    import tifffile

    logging.getLogger("tifffile").addHandler(SILENCE)
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        _check_size((page.imagewidth, page.imagelength), limit)
        _check_size((1 + page.size // 4, 1), limit)  # a header may claim thousands of bands
        values = page.asarray()
        if "S" in page.axes:
            values = np.moveaxis(values, page.axes.index("S"), -1)
            values = values[..., :3] if values.shape[-1] >= 3 else values[..., 0]
    return _stretch(values)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(Base.Orientation, 1))
    except Exception:  # a viewer shows a photo whose metadata is damaged
        return 1


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return _stretch(np.asarray(image))
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _stretch(values: np.ndarray) -> Image.Image:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if low == high:  # a flat image has no range of its own, so its type's decides
        low, high = 0.0, 1.0 if values.dtype.kind == "f" else 65535.0
    scaled = np.nan_to_num((values.astype(np.float32) - low) * (255 / (high - low)))
    return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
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
