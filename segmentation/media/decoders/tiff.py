"""TIFF, the scientific kinds too."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
from PIL import Image, ImageChops

from segmentation.media._bit_depth import TINTS, composite, full_range, opacity, scaled, toned
from segmentation.media._dates import TAGS, first_date
from segmentation.media._orientation import valid_orientation
from segmentation.media.decoders.base import Decoder, Frame, Request, UnreadableImageError, unknown
from segmentation.media.decoders.pillow import load_with_pillow
from segmentation.media.decoders.raw import load_raw

logging.getLogger("tifffile").addHandler(logging.NullHandler())

WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, CMYK, YCBCR, LAB = 0, 1, 2, 3, 5, 6, 8
SENSOR = 32803, 34892
OLD_JPEG, JPEG, PREMULTIPLIED, ALPHAS = 6, 7, 1, (1, 2)
# As many deep grey pages as this, with nothing to say what they are, are taken for channels.
UNNAMED_CHANNELS = 4
# Transparency leaves much of a picture wholly opaque, and an infrared band hardly any.
OPAQUE = 0.25


def _load(file: IO[bytes], request: Request) -> Frame:
    import tifffile

    with tifffile.TiffFile(file, name="picture.tif") as tiff:
        page = first = tiff.pages.first
        if first.is_dng or first.photometric in SENSOR:
            return load_raw(file, request)
        if first.is_reduced or not first.size:  # a camera puts its thumbnail first
            page = _full_page(tiff)
            if page is first or not _is_understood(page):
                with suppress(UnreadableImageError):
                    return load_raw(file, request)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS and page.compression > OLD_JPEG:
            raise unknown(f"TIFF compression {getattr(page.compression, 'name', page.compression)}")
        if _is_understood(page):
            return _frame(_channels(tiff, page), page, request)
        if page is not first:
            raise unknown("a TIFF or camera RAW of which only the thumbnail is understood")
    file.seek(0)
    return load_with_pillow(["TIFF"], file, request)  # bilevel, and what `_is_understood` leaves


def _full_page(tiff: Any) -> Any:
    first = tiff.pages.first
    with suppress(Exception):  # a camera's pages need not be sound TIFF
        pages = (one.aspage() for one in [*(first.pages or ()), *tiff.pages])
        return next(one for one in pages if one.size and not one.is_reduced)
    return first


def _is_understood(page: Any) -> bool:
    """Pillow keeps what it reads right: under 8 bits, and 8 of a palette, inks or Lab."""
    import tifffile

    if page.compression == OLD_JPEG or page.compression not in tifffile.TIFF.DECOMPRESSORS:
        return False
    if page.photometric in (PALETTE, CMYK, LAB):
        return bool(page.bitspersample == 16)
    if page.photometric == YCBCR:
        return bool(page.compression == JPEG and page.planarconfig == 1)
    return bool(page.photometric in (WHITE_IS_ZERO, BLACK_IS_ZERO, RGB) and page.bitspersample >= 8)


def _channels(tiff: Any, page: Any) -> Sequence[Any]:
    """Return the pages that make up the first picture."""
    with suppress(Exception):  # the first page stands, whatever is wrong with those after it
        if page.index == 0 and page.samplesperpixel == 1:
            series = tiff.series[0]
            numbers = np.arange(len(series)).reshape(series.shape[:-2])
            if "C" in series.axes:
                first = tuple(slice(len(TINTS)) if axis == "C" else 0 for axis in series.axes[:-2])
                return [series[number] for number in numbers[first].tolist() if series[number]]
            unnamed = series.axes[:-2] in ("I", "Q") and len(series) <= UNNAMED_CHANNELS
            if unnamed and page.bitspersample > 8:
                return list(series)
    return [page]


def _frame(pages: Sequence[Any], page: Any, request: Request) -> Frame:
    size, tags = (page.imagewidth, page.imagelength), page.tags
    request.check(size)
    request.check((1 + page.size // 16, 1))  # a header may claim thousands of bands
    if page.dtype is None or page.dtype.kind not in "iuf":
        raise unknown(f"TIFF samples of {page.bitspersample} bits in format {page.sampleformat}")
    huge = request.reserve(size, len(pages) * (page.samplesperpixel * page.dtype.itemsize + 4))
    channels = [_samples(one, page, request.step(size) if huge else 1) for one in pages]
    gap, profile = _gap(tags), tags.valueof("InterColorProfile")
    if len(channels) > 1:
        image, profile = composite(channels, gap), None
    elif page.photometric in (PALETTE, CMYK, LAB):
        image = _coded(channels[0], page)
    else:
        image = _shown(channels[0], page, gap, bool(profile))
    exif = tags.valueof("ExifTag")
    dates = [exif.get(tag.name) for tag in TAGS] if isinstance(exif, dict) else []
    taken = first_date([*dates, tags.valueof("DateTime")])
    said = tags.valueof("Orientation")
    orientation = valid_orientation(getattr(said, "value", said)) or 1
    return Frame(image, size, orientation, profile=profile, taken=taken)


def _samples(page: Any, like: Any, step: int) -> np.ndarray:
    """Return every `step`th row and column of the first four bands, a strip or tile at a time."""
    height, width = -(-like.imagelength // step), -(-like.imagewidth // step)
    values = np.zeros((height, width, min(4, like.samplesperpixel)), like.dtype)
    for part, (plane, depth, y, x, _), _ in page.segments(maxworkers=1, buffersize=2**24):
        if part is not None and depth == 0:
            room = values[-(-y // step) :, -(-x // step) :, plane:]
            kept = part[0, -y % step :: step, -x % step :: step]
            shared = tuple(map(slice, np.minimum(room.shape, kept.shape)))
            room[shared] = kept[shared]
    return values


def _coded(values: np.ndarray, page: Any) -> Image.Image:
    """Take 16 bits that stand for colours, and so must not be stretched."""
    if page.photometric == PALETTE:
        return Image.fromarray(scaled(page.colormap.T[values[..., 0]], 0, full_range(values)))
    mode = "CMYK" if page.photometric == CMYK else "LAB"
    upper = (values[..., : len(mode)] >> 8).astype(np.uint8)
    return Image.frombytes(mode, values.shape[1::-1], upper.tobytes())


def _shown(values: np.ndarray, page: Any, gap: float | None, profiled: bool) -> Image.Image:
    count, extra = values.shape[2], page.extrasamples
    said_alpha = bool(extra) and extra[0] in ALPHAS and count in (2, 4)
    if count == 2 and not said_alpha:
        return composite([values[..., 0], values[..., 1]], gap)
    alpha = _alpha(values) if said_alpha and page.samplesperpixel == count else None
    colour = values[..., : 3 if count > 2 else 1]
    image = Image.fromarray(toned(colour, gap, profiled=profiled, alpha=alpha))
    if page.photometric == WHITE_IS_ZERO:
        image = ImageChops.invert(image)
    if alpha is None:
        return image
    bands = *image.convert("RGB").split(), Image.fromarray(alpha)
    return Image.merge("RGBa" if extra[0] == PREMULTIPLIED else "RGBA", bands).convert("RGBA")


def _alpha(values: np.ndarray) -> np.ndarray | None:
    """Return the last band, if it looks like transparency."""
    alpha, in_alpha_alone = opacity(values[..., -1]), (values[..., :-1] == values[0, 0, :-1]).all()
    opaque = np.sum(alpha == 255) > OPAQUE * np.count_nonzero(alpha)
    return alpha if in_alpha_alone or opaque else None


def _gap(tags: Any) -> float | None:
    with suppress(ValueError):
        return float(str(tags.valueof("GDAL_NODATA")).replace(",", "."))
    return None


TIFF = Decoder(rb"II[*+]\0|MM\0[*+]", ("tif", "tiff"), _load)
