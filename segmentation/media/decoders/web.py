"""PNG, WebP, GIF and BMP.

Pillow decodes most of them. libvips decodes a 16-bit PNG, which Pillow would truncate to 8 bits,
and a huge PNG or WebP, which Pillow would hold in memory whole.
"""

import logging
from typing import IO

import numpy as np
from PIL import Image

from segmentation.media._bit_depth import convert_to_image
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame
from segmentation.media.decoders.pillow import load_with_pillow, make_frame

logging.getLogger("pyvips").addHandler(logging.NullHandler())

PILLOW_FORMATS = ("PNG", "WEBP", "GIF", "BMP")
# The position of the byte in which a PNG gives its bits a sample.
PNG_BIT_DEPTH_OFFSET = 24
# The memory that is reserved for a 16-bit PNG or a WebP, and for any other file.
HEAVY_BYTES_PER_PIXEL = 12
LIGHT_BYTES_PER_PIXEL = 4


def load_web_image(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load the first frame of a PNG, WebP, GIF or BMP file."""
    bit_depth = file.read(PNG_BIT_DEPTH_OFFSET + 1)[PNG_BIT_DEPTH_OFFSET:]
    header = Image.open(file, formats=PILLOW_FORMATS)
    request.check_size(header.size)
    is_png = header.format == "PNG"
    is_webp = header.format == "WEBP"
    is_16_bit = is_png and bit_depth == bytes([16])
    bytes_per_pixel = HEAVY_BYTES_PER_PIXEL if is_16_bit or is_webp else LIGHT_BYTES_PER_PIXEL
    is_huge = request.reserve_memory(header.size, bytes_per_pixel)

    if is_huge and (is_png or is_webp):
        reduction = request.compute_reduction(header.size)
    elif is_16_bit:
        reduction = 1
        header.load()  # EXIF may follow the pixels
    else:
        return load_with_pillow(PILLOW_FORMATS, file, request)
    values = _stream_with_libvips(file, is_webp, reduction)
    image = convert_to_image(values, has_profile="icc_profile" in header.info)
    return make_frame(image, header, header.size)


def _stream_with_libvips(file: IO[bytes], is_webp: bool, reduction: int) -> np.ndarray:
    """Return a PNG or WebP as (rows, columns, bands), reducing it while it is read."""
    import pyvips

    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(file.read)
    source.on_seek(file.seek)
    options = {"access": "sequential", "fail_on": "error"}
    if is_webp:
        image = pyvips.Image.webpload_source(source, scale=1 / reduction, **options)
    else:
        image = pyvips.Image.pngload_source(source, unlimited=True, **options)
        image = image.shrink(reduction, reduction)
    return np.atleast_3d(image.numpy().reshape(image.height, image.width, image.bands))


WEB = Decoder(
    signature=rb"\x89PNG|RIFF....WEBP|GIF8[79]a|BM.{12}.\0\0\0",
    extensions=("png", "webp", "gif", "bmp"),
    load=load_web_image,
)
