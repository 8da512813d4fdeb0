"""JPEG XL."""

import io
import re
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image

from segmentation.media._bit_depth import convert_to_image
from segmentation.media._dates import read_exif_date
from segmentation.media._errors import make_unsupported_error
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame, Size
from segmentation.media.decoders.jpeg import load_jpeg

# libjxl keeps floating-point planes beside its result.
BYTES_PER_PIXEL = 16
EXIF_BOX = re.compile(rb"Exif\0{4}(?=II|MM)")
# The box that marks a repacked JPEG, and how far into the file it is looked for.
JPEG_RECONSTRUCTION_BOX = b"jbrd"
SEARCHED_BYTES = 4096
# The end of imagecodecs's message about an output array of the wrong shape.
EXPECTED_SHAPE = re.compile(r"\((?P<height>\d+), (?P<width>\d+)(, \d+)?\)$")


def load_jxl(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load the first frame of a JPEG XL file."""
    import imagecodecs

    data = file.read()
    size = _read_size(data)
    request.check_size(size)
    request.reserve_memory(size, BYTES_PER_PIXEL)
    if JPEG_RECONSTRUCTION_BOX in data[:SEARCHED_BYTES]:
        with suppress(RuntimeError):  # the original JPEG comes back with its profile and EXIF
            jpeg = imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)
            return load_jpeg(io.BytesIO(jpeg), request)
    width, height = size
    values = imagecodecs.jpegxl_decode(data, index=0).reshape(height, width, -1)[..., :4]
    return Frame(convert_to_image(values), size, taken=read_exif_date(_read_exif_box(data)))


def _read_exif_box(data: bytes) -> Image.Exif:
    """Return the container's EXIF, which is empty if it is missing or damaged."""
    exif = Image.Exif()
    box = EXIF_BOX.search(data)
    if box:
        with suppress(Exception):
            exif.load(data[box.end() :])
    return exif


def _read_size(data: bytes) -> Size:
    """Return the image's size without decoding it.

    imagecodecs has no call for this. It gives the size only in the text of the `ValueError` with
    which it refuses an output array of the right type and the wrong shape.
    """
    import imagecodecs

    for dtype in ("u1", "u2", "f2", "f4"):
        try:
            imagecodecs.jpegxl_decode(data, index=0, out=np.empty(0, dtype))
        except ValueError as error:
            shape = EXPECTED_SHAPE.search(str(error))
            if shape:
                return int(shape["width"]), int(shape["height"])
    raise make_unsupported_error("JPEG XL of this layout")


JXL = Decoder(
    signature=rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    extensions=("jxl",),
    load=load_jxl,
)
