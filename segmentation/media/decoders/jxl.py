"""JPEG XL."""

import io
import re
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image

from segmentation.media._bit_depth import picture_of
from segmentation.media._dates import date_in
from segmentation.media.decoders.base import Decoder, Frame, Request, unknown
from segmentation.media.decoders.jpeg import load_jpeg

# libjxl keeps floating-point planes beside its result.
BYTES_A_PIXEL = 16
EXIF = re.compile(rb"Exif\0{4}(?=II|MM)")


def _load(file: IO[bytes], request: Request) -> Frame:
    import imagecodecs

    data = file.read()
    request.check(size := _size(data))
    request.reserve(size, BYTES_A_PIXEL)
    if b"jbrd" in data[:4096]:  # a JPEG that was repacked comes back with its profile and EXIF
        with suppress(RuntimeError):
            return load_jpeg(
                io.BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)), request
            )
    values = imagecodecs.jpegxl_decode(data, index=0)
    values = values.reshape(size[1], size[0], -1)[..., :4]
    exif = Image.Exif()
    if found := EXIF.search(data):
        with suppress(Exception):
            exif.load(data[found.end() :])
    return Frame(picture_of(values), size, taken=date_in(exif))


def _size(data: bytes) -> tuple[int, int]:
    """imagecodecs tells the size before it decodes only by refusing an array of another shape."""
    import imagecodecs

    for kind in ("u1", "u2", "f2", "f4"):
        try:
            imagecodecs.jpegxl_decode(data, index=0, out=np.empty(0, kind))
        except ValueError as error:
            if found := re.search(r"\((\d+), (\d+)(, \d+)?\)$", str(error)):
                return int(found[2]), int(found[1])
    raise unknown("JPEG XL of this layout")


JXL = Decoder(rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n", ("jxl",), _load)
