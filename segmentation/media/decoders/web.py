"""PNG, WebP, GIF and BMP. libvips reads what Pillow would cut to 8 bits, or hold whole."""

import logging
from typing import IO

import numpy as np
from PIL import Image

from segmentation.media._bit_depth import picture_of
from segmentation.media.decoders.base import Decoder, Frame, Request
from segmentation.media.decoders.pillow import frame_of, load_with_pillow

logging.getLogger("pyvips").addHandler(logging.NullHandler())

FORMATS = "PNG", "WEBP", "GIF", "BMP"
# Where a PNG gives its bits a sample.
DEPTH = 24


def _load(file: IO[bytes], request: Request) -> Frame:
    depth = file.read(DEPTH + 1)[DEPTH:]
    header = Image.open(file, formats=FORMATS)
    request.check(header.size)
    deep = header.format == "PNG" and depth == b"\x10"
    huge = request.reserve(header.size, 12 if deep or header.format == "WEBP" else 4)
    if not (deep or (huge and header.format in ("PNG", "WEBP"))):
        return load_with_pillow(FORMATS, file, request)
    if not huge:
        header.load()  # EXIF may follow the pixels
    values = _streamed(file, header.format == "WEBP", request.step(header.size) if huge else 1)
    return frame_of(picture_of(values, profiled="icc_profile" in header.info), header, header.size)


def _streamed(file: IO[bytes], webp: bool, step: int) -> np.ndarray:
    import pyvips

    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(file.read)
    source.on_seek(file.seek)
    options = {"access": "sequential", "fail_on": "error"}
    if webp:
        image = pyvips.Image.webpload_source(source, scale=1 / step, **options)
    else:
        image = pyvips.Image.pngload_source(source, unlimited=True, **options).shrink(step, step)
    return np.atleast_3d(image.numpy().reshape(image.height, image.width, image.bands))


WEB = Decoder(
    rb"\x89PNG|RIFF....WEBP|GIF8[79]a|BM.{12}.\0\0\0", ("png", "webp", "gif", "bmp"), _load
)
