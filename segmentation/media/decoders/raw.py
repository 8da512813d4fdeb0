"""Camera RAW: the embedded preview where it is good enough, and else the developed sensor data."""

import io
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import IO, Any

from PIL import Image

from segmentation.media._errors import UnreadableImageError, make_unsupported_error
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame, Size
from segmentation.media.decoders.jpeg import load_jpeg

# An open file of rawpy, the binding of LibRaw.
RawFile = Any

# The EXIF orientation for each of LibRaw's flips, 0 to 7.
ORIENTATION_BY_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
# Previews leave out the sensor's margins, so their size and shape may be off by this share.
PREVIEW_TOLERANCE = 0.04
# A preview with a shorter long side is a thumbnail, and cannot stand for the photo.
MIN_PREVIEW_SIDE = 640
# The memory that is reserved for developing at full size.
BYTES_PER_PIXEL = 16
# The share of pixels that automatic brightening may clip to white.
CLIPPED_SHARE = 0.001
# The power and the toe slope of sRGB's transfer curve.
SRGB_GAMMA = (2.4, 12.92)


def load_raw(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load a camera RAW file with LibRaw."""
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            sizes = raw.sizes
            request.check_size((sizes.raw_width, sizes.raw_height))
            size = (round(sizes.width * sizes.pixel_aspect), sizes.height)
            orientation = ORIENTATION_BY_FLIP[sizes.flip % 8]
            frame = _load_pixels(raw, size, request)
            return replace(frame, orientation=orientation, taken=_read_timestamp(raw))
    except rawpy.LibRawFileUnsupportedError:
        raise make_unsupported_error(
            "camera RAW that LibRaw does not know, or that is cut short"
        ) from None
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error


def _load_pixels(raw: RawFile, size: Size, request: DecodeRequest) -> Frame:
    """Return the preview if it is large enough or the sensor data fails, and else develop that."""
    import rawpy

    preview = _load_preview(raw, request)
    target_side = max(request.compute_target_size(size))
    if (
        preview
        and _has_same_shape(preview.size, size)
        and max(preview.size) >= (1 - PREVIEW_TOLERANCE) * target_side
    ):
        return replace(preview, size=size)

    half_size = 2 * target_side <= max(size)
    request.reserve_memory(size, BYTES_PER_PIXEL // 4 if half_size else BYTES_PER_PIXEL)
    try:
        return Frame(_develop(raw, half_size), size)
    except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawDataError, rawpy.LibRawIOError):
        if not preview or max(preview.size) < MIN_PREVIEW_SIDE:
            raise
        return replace(
            preview,
            size=size if _has_same_shape(preview.size, size) else preview.size,
            warning="its sensor data cannot be developed, so its preview stands for it",
        )


def _develop(raw: RawFile, half_size: bool) -> Image.Image:
    """Return the sensor data as an 8-bit image, with the camera's white balance and no rotation."""
    pixels = raw.postprocess(
        half_size=half_size,
        use_camera_wb=True,
        user_flip=0,
        auto_bright_thr=CLIPPED_SHARE,
        gamma=SRGB_GAMMA,
    )
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _load_preview(raw: RawFile, request: DecodeRequest) -> Frame | None:
    """Return the embedded preview, or None if it is missing or damaged."""
    import rawpy

    with suppress(rawpy.LibRawError, NotImplementedError, OSError, UnreadableImageError):
        preview_format, data = raw.extract_thumb()
        if preview_format != rawpy.ThumbFormat.JPEG:
            image = Image.fromarray(data)
            return Frame(image, image.size)
        preview = load_jpeg(io.BytesIO(data), request)
        return None if preview.warning else preview
    return None


def _has_same_shape(preview_size: Size, size: Size) -> bool:
    """Tell whether a preview has the photo's aspect ratio.

    If not, it is cropped or has bars, and boxes drawn on it would not fit the full picture.
    """
    ratio = preview_size[0] * size[1] / (preview_size[1] * size[0])
    return abs(ratio - 1) < PREVIEW_TOLERANCE


def _read_timestamp(raw: RawFile) -> datetime | None:
    """Return LibRaw's date for the photo, or None."""
    with suppress(Exception):  # early builds of rawpy lack it, and LibRaw gives 1970 for none
        timestamp: datetime = raw.other.timestamp
        return timestamp if timestamp.year > 1970 else None
    return None


RAW = Decoder(
    # The other kinds begin as any TIFF does. The TIFF decoder knows them by their tags.
    signature=(
        rb"II\*\0....(CR|IIII)"  # Canon CR2, Phase One
        rb"|....ftypcrx "  # Canon CR3
        rb"|II....HEAPCCDR"  # Canon CRW
        rb"|FUJIFILM"
        rb"|IIR[OS]|MMOR"  # Olympus
        rb"|IIU\0"  # Panasonic
        rb"|\0MRM"  # Minolta
        rb"|FOVb"  # Sigma
    ),
    extensions=(
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 "
        "srf srw x3f"
    ).split(),
    load=load_raw,
)
