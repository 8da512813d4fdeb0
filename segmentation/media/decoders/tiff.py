"""TIFF, including the scientific kinds: any sample type, many bands, and channels in pages.

tifffile reads most files. Pillow reads those that tifffile's samples would not show correctly, and
a camera RAW in a TIFF container is passed on to its own decoder.
"""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import IO, Any

import numpy as np
from PIL import Image, ImageChops

from segmentation.media._bit_depth import (
    CHANNEL_TINTS,
    composite_channels,
    get_white_level,
    scale_alpha,
    scale_to_8_bit,
    select_colour_bands,
    stretch_to_8_bit,
)
from segmentation.media._errors import UnreadableImageError, make_unsupported_error
from segmentation.media._orientation import parse_orientation
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame
from segmentation.media.decoders.pillow import load_with_pillow
from segmentation.media.decoders.raw import load_raw

logging.getLogger("tifffile").addHandler(logging.NullHandler())

# Classes of tifffile, which is imported only when a TIFF is read.
TiffFile = Any
TiffPage = Any


class Photometric(IntEnum):
    """What a page's samples mean: the values of the tag PhotometricInterpretation."""

    WHITE_IS_ZERO = 0
    BLACK_IS_ZERO = 1
    RGB = 2
    PALETTE = 3
    CMYK = 5
    YCBCR = 6
    LAB = 8
    COLOUR_FILTER_ARRAY = 32803
    LINEAR_RAW = 34892


# Samples that are intensities, and so may be stretched.
INTENSITIES = (Photometric.WHITE_IS_ZERO, Photometric.BLACK_IS_ZERO, Photometric.RGB)
# Samples that stand for colours, and so must not be stretched.
COLOUR_CODES = (Photometric.PALETTE, Photometric.CMYK, Photometric.LAB)
SENSOR_DATA = (Photometric.COLOUR_FILTER_ARRAY, Photometric.LINEAR_RAW)

# Values of the tags Compression, PlanarConfiguration and ExtraSamples.
COMPRESSION_OLD_JPEG = 6
COMPRESSION_JPEG = 7
INTERLEAVED = 1
PREMULTIPLIED_ALPHA = 1
STRAIGHT_ALPHA = 2

# Up to this many grey pages of over 8 bits, with nothing to say what they are, count as channels.
MAX_UNNAMED_CHANNELS = 4
# Bands after red, green, blue and alpha are not read.
MAX_BANDS = 4
# A header may claim thousands of bands, so this many samples count as a pixel towards the limit.
SAMPLES_PER_COUNTED_PIXEL = 16
# A last band is alpha if more than this share of its non-zero samples is fully opaque. Transparency
# leaves much of a picture so, and an infrared band hardly any.
MIN_OPAQUE_SHARE = 0.25
# How much of the file is read at a time.
READ_BUFFER_BYTES = 2**24


def load_tiff(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load the first full-size image of a TIFF file, or of a camera RAW that begins like one."""
    import tifffile

    with tifffile.TiffFile(file, name="picture.tif") as tiff:
        first_page = tiff.pages.first
        if first_page.is_dng or first_page.photometric in SENSOR_DATA:
            return load_raw(file, request)
        page = first_page
        if not _is_full_size(first_page):  # a camera puts its thumbnail first
            page = _find_full_size_page(tiff)
            if _is_ycbcr_raw(first_page, page):
                return load_raw(file, request)
            if page is first_page or not _is_read_by_tifffile(page):
                with suppress(UnreadableImageError):  # it may be an ordinary TIFF after all
                    return load_raw(file, request)

        # Pillow reads the compressions up to the old JPEG, where tifffile cannot.
        if not _has_decompressor(page) and page.compression > COMPRESSION_OLD_JPEG:
            name = getattr(page.compression, "name", page.compression)
            raise make_unsupported_error(f"TIFF compression {name}")
        if _is_read_by_tifffile(page):
            return _load_pages(_find_channel_pages(tiff, page), page, request)
        if page is not first_page:
            raise make_unsupported_error(
                "a TIFF or camera RAW of which only the thumbnail is understood"
            )
    file.seek(0)
    return load_with_pillow(["TIFF"], file, request)


def _is_full_size(page: TiffPage) -> bool:
    return bool(page.size) and not page.is_reduced


def _find_full_size_page(tiff: TiffFile) -> TiffPage:
    """Return the first page or sub-page that is not a thumbnail, or else the first page."""
    first_page = tiff.pages.first
    with suppress(Exception):  # a camera's pages need not be valid TIFF
        pages = (page.aspage() for page in [*(first_page.pages or ()), *tiff.pages])
        return next(filter(_is_full_size, pages))
    return first_page


def _is_ycbcr_raw(first_page: TiffPage, page: TiffPage) -> bool:
    """Tell whether a page is a camera's linear YCbCr, as in Sony's lossless M and S files.

    It looks like a TIFF in JPEG compression, but is a sub-page of a preview that names the maker.
    """
    is_sub_page = page.offset in (first_page.subifds or ())
    return is_sub_page and "Make" in first_page.tags and page.photometric == Photometric.YCBCR


def _has_decompressor(page: TiffPage) -> bool:
    import tifffile

    return page.compression in tifffile.TIFF.DECOMPRESSORS


def _is_read_by_tifffile(page: TiffPage) -> bool:
    """Tell whether a page is decoded here.

    Pillow is left what it reads correctly: under 8 bits, and 8 bits of a palette, CMYK or Lab.
    """
    if page.compression == COMPRESSION_OLD_JPEG or not _has_decompressor(page):
        return False
    if page.photometric in COLOUR_CODES:
        return bool(page.bitspersample == 16)
    if page.photometric == Photometric.YCBCR:
        return bool(page.compression == COMPRESSION_JPEG and page.planarconfig == INTERLEAVED)
    return bool(page.photometric in INTENSITIES and page.bitspersample >= 8)


def _find_channel_pages(tiff: TiffFile, page: TiffPage) -> Sequence[TiffPage]:
    """Return the pages that hold the channels of the first image, which may be `page` alone."""
    with suppress(Exception):  # the first page stands, whatever is wrong with those after it
        if page.index == 0 and page.samplesperpixel == 1:
            series = tiff.series[0]
            page_axes = series.axes[:-2]  # the last two are rows and columns
            page_numbers = np.arange(len(series)).reshape(series.shape[:-2])
            if "C" in series.axes:
                # The channels of the first time and depth.
                index = tuple(slice(len(CHANNEL_TINTS)) if axis == "C" else 0 for axis in page_axes)
                return [series[number] for number in page_numbers[index].tolist() if series[number]]
            is_unnamed = page_axes in ("I", "Q")
            if is_unnamed and len(series) <= MAX_UNNAMED_CHANNELS and page.bitspersample > 8:
                return list(series)
    return [page]


def _load_pages(channel_pages: Sequence[TiffPage], page: TiffPage, request: DecodeRequest) -> Frame:
    """Return the frame of some pages, with the layout and the metadata of `page`."""
    size = (page.imagewidth, page.imagelength)
    request.check_size(size)
    request.check_size((1 + page.size // SAMPLES_PER_COUNTED_PIXEL, 1))
    if page.dtype is None or page.dtype.kind not in "iuf":
        raise make_unsupported_error(
            f"TIFF samples of {page.bitspersample} bits in format {page.sampleformat}"
        )
    # Each page's samples, and their copy in 8 bits.
    bytes_per_pixel = len(channel_pages) * (page.samplesperpixel * page.dtype.itemsize + 4)
    is_huge = request.reserve_memory(size, bytes_per_pixel)
    step = request.compute_reduction(size) if is_huge else 1
    channels = [_read_samples(channel_page, page, step) for channel_page in channel_pages]

    no_data = _read_no_data(page)
    profile = page.tags.valueof("InterColorProfile") if len(channels) <= 1 else None
    if len(channels) > 1:
        image = composite_channels(channels, no_data)
    elif page.photometric in COLOUR_CODES:
        image = _render_colour_codes(channels[0], page)
    else:
        image = _render_intensities(channels[0], page, no_data, has_profile=bool(profile))
    return Frame(image, size, _read_orientation(page), profile=profile)


def _read_samples(page: TiffPage, layout: TiffPage, step: int) -> np.ndarray:
    """Return every `step`th row and column of a page's first bands, a strip or tile at a time.

    The size and the type are those of the page `layout`, since later pages may lack their tags.
    """
    height = math.ceil(layout.imagelength / step)
    width = math.ceil(layout.imagewidth / step)
    values = np.zeros((height, width, min(MAX_BANDS, layout.samplesperpixel)), layout.dtype)
    for tile, position, _ in page.segments(maxworkers=1, buffersize=READ_BUFFER_BYTES):
        band, depth, top, left, _ = position
        if tile is None or depth != 0:
            continue
        # Start at the tile's first row and column that are multiples of `step` in the image.
        source = tile[0, -top % step :: step, -left % step :: step]
        target = values[math.ceil(top / step) :, math.ceil(left / step) :, band:]
        overlap = tuple(map(slice, np.minimum(target.shape, source.shape)))
        target[overlap] = source[overlap]
    return values


def _render_colour_codes(values: np.ndarray, page: TiffPage) -> Image.Image:
    """Return 16 bits of a palette, CMYK or Lab as an 8-bit image, without stretching them."""
    if page.photometric == Photometric.PALETTE:
        colours = page.colormap.T[values[..., 0]]
        return Image.fromarray(scale_to_8_bit(colours, 0, get_white_level(values)))
    mode = "CMYK" if page.photometric == Photometric.CMYK else "LAB"
    high_bytes = (values[..., : Image.getmodebands(mode)] >> 8).astype(np.uint8)
    height, width = values.shape[:2]
    return Image.frombytes(mode, (width, height), high_bytes.tobytes())


def _render_intensities(
    values: np.ndarray, page: TiffPage, no_data: float | None, has_profile: bool
) -> Image.Image:
    """Return grey or RGB samples, perhaps with alpha, as an 8-bit image."""
    n_bands = values.shape[2]
    extra_sample = page.extrasamples[0] if page.extrasamples else None
    declares_alpha = extra_sample in (PREMULTIPLIED_ALPHA, STRAIGHT_ALPHA) and n_bands in (2, 4)
    if n_bands == 2 and not declares_alpha:
        return composite_channels([values[..., 0], values[..., 1]], no_data)

    alpha = _extract_alpha(values) if declares_alpha and page.samplesperpixel == n_bands else None
    colour = select_colour_bands(values)
    image = Image.fromarray(stretch_to_8_bit(colour, no_data, has_profile=has_profile, alpha=alpha))
    if page.photometric == Photometric.WHITE_IS_ZERO:
        image = ImageChops.invert(image)
    if alpha is None:
        return image
    mode = "RGBa" if extra_sample == PREMULTIPLIED_ALPHA else "RGBA"
    bands = (*image.convert("RGB").split(), Image.fromarray(alpha))
    return Image.merge(mode, bands).convert("RGBA")


def _extract_alpha(values: np.ndarray) -> np.ndarray | None:
    """Return the last band in 8 bits, if it looks like transparency."""
    alpha = scale_alpha(values[..., -1])
    is_drawn_in_alpha_alone = (values[..., :-1] == values[0, 0, :-1]).all()
    is_largely_opaque = np.sum(alpha == 255) > MIN_OPAQUE_SHARE * np.count_nonzero(alpha)
    return alpha if is_drawn_in_alpha_alone or is_largely_opaque else None


def _read_no_data(page: TiffPage) -> float | None:
    """Return the value that GDAL's tag declares to mean "no data", if the page has that tag."""
    try:
        return float(str(page.tags.valueof("GDAL_NODATA")).replace(",", "."))
    except ValueError:
        return None


def _read_orientation(page: TiffPage) -> int:
    orientation = page.tags.valueof("Orientation")  # an enum, or a plain value if it is invalid
    return parse_orientation(getattr(orientation, "value", orientation)) or 1


TIFF = Decoder(
    signature=rb"II[*+]\0|MM\0[*+]",
    extensions=("tif", "tiff"),
    load=load_tiff,
)
