"""Camera RAW: the embedded preview where it will do, and else developed by LibRaw."""

import io
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from PIL import Image

from segmentation.media._dates import first_date
from segmentation.media.decoders.base import (
    Decoder,
    Frame,
    Request,
    Size,
    UnreadableImageError,
    unknown,
)
from segmentation.media.decoders.jpeg import load_jpeg

# For each of LibRaw's flips.
ORIENTATIONS = 1, 2, 4, 3, 5, 8, 6, 7
# Previews leave out the sensor's margins. One that is smaller than `LEAST_SIDE` is a thumbnail.
MARGIN, LEAST_SIDE = 0.04, 640
BYTES_A_PIXEL = 16


def load_raw(file: IO[bytes], request: Request) -> Frame:
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            sizes = raw.sizes
            request.check((sizes.raw_width, sizes.raw_height))
            size = round(sizes.width * sizes.pixel_aspect), sizes.height
            orientation = ORIENTATIONS[sizes.flip % 8]
            frame = _picture(raw, size, request)
            taken = frame.taken or first_date([_timestamp(raw)])
            return replace(frame, orientation=orientation, taken=taken)
    except rawpy.LibRawFileUnsupportedError:
        raise unknown("camera RAW that LibRaw does not know, or that is cut short") from None
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error


def _picture(raw: Any, size: Size, request: Request) -> Frame:
    import rawpy

    preview, wanted = _preview(raw, request), request.wanted(size)
    if preview and _stands_for(preview.size, size, wanted):
        return replace(preview, size=size)
    half = 2 * max(wanted) <= max(size)
    request.reserve(size, BYTES_A_PIXEL // (4 if half else 1))
    try:
        pixels = raw.postprocess(
            half_size=half,
            use_camera_wb=True,
            user_flip=0,
            auto_bright_thr=0.001,
            gamma=(2.4, 12.92),
        )
    except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawDataError, rawpy.LibRawIOError):
        if not preview or max(preview.size) < LEAST_SIDE:
            raise
        warning = "its sensor data cannot be developed, so its preview stands for it"
        alike = _stands_for(preview.size, size, (1, 1))
        return replace(preview, size=size if alike else preview.size, warning=warning)
    return Frame(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), size)


def _preview(raw: Any, request: Request) -> Frame | None:
    import rawpy

    with suppress(rawpy.LibRawError, NotImplementedError, OSError, UnreadableImageError):
        kind, data = raw.extract_thumb()
        if kind != rawpy.ThumbFormat.JPEG:
            return Frame(image := Image.fromarray(data), image.size)
        preview = load_jpeg(io.BytesIO(data), request)
        return None if preview.warning else preview
    return None


def _stands_for(preview: Size, size: Size, wanted: Size) -> bool:
    """One of another shape is cropped or has bars, so its boxes would not fit the full picture."""
    alike = abs(preview[0] * size[1] / (preview[1] * size[0]) - 1) < MARGIN
    return alike and max(preview) >= (1 - MARGIN) * max(wanted)


def _timestamp(raw: Any) -> object:
    with suppress(Exception):  # early builds of rawpy lack it, and LibRaw gives 1970 for none
        return raw.other.timestamp if raw.other.timestamp.year > 1970 else None
    return None


EXTENSIONS = (
    "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf "
    "srw x3f"
)
# The other kinds begin as any TIFF does, and are told from one by their tags.
RAW = Decoder(
    rb"II\*\0....(CR|IIII)|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|II....HEAPCCDR|\0MRM|FOVb",
    EXTENSIONS.split(),
    load_raw,
)
