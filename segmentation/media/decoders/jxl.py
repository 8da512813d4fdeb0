"""JPEG XL: a bare codestream, or a container of boxes that also holds metadata."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL import Image

from segmentation.media._bit_depth import convert_to_image, get_white_level, scale_to_8_bit
from segmentation.media._hdr import is_hdr
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame
from segmentation.media.decoders.jpeg import load_jpeg
from segmentation.media.decoders.jxl_header import parse_header

# libjxl keeps floating-point planes beside its result.
BYTES_PER_PIXEL = 16
CODESTREAM_SIGNATURE = b"\xff\x0a"
# A codestream's header lies within this many bytes.
HEADER_BYTES = 2**14
# A box of metadata that is larger than this, before or after it is decompressed, is not read.
MAX_METADATA_BYTES = 2**24


def load_jxl(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load the first frame of a JPEG XL file."""
    import imagecodecs

    size, orientation, coding = parse_header(_read_start_of_codestream(file))
    request.check_size(size)
    request.reserve_memory(size, BYTES_PER_PIXEL)
    is_repacked_jpeg = any(kind == b"jbrd" for kind, _ in _walk_boxes(file))
    file.seek(0)
    data = file.read()
    if is_repacked_jpeg:
        with suppress(RuntimeError):  # the original JPEG comes back with its profile
            jpeg = imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)
            return load_jpeg(io.BytesIO(jpeg), request)
    values = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True)
    values = values.reshape(*size[::-1], -1)[..., :4]
    if coding and is_hdr(coding):  # its levels are absolute, so they must not be stretched
        levels = scale_to_8_bit(values, 0, get_white_level(values))
        image = Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
    else:
        image = convert_to_image(values)
    return Frame(image, size, orientation, colour_coding=coding)


def read_metadata_boxes(file: IO[bytes]) -> tuple[bytes, bytes]:
    """Return the container's EXIF, as a TIFF, and its XMP. One that it lacks is empty."""
    import imagecodecs

    boxes = {b"Exif": b"", b"xml ": b""}
    for kind, length in _walk_boxes(file):
        if not 4 < length <= MAX_METADATA_BYTES:
            continue
        if kind in boxes:
            boxes[kind] = file.read(length)
        # cjxl compresses its boxes with Brotli. The real kind then comes first.
        elif kind == b"brob" and (inner_kind := file.read(4)) in boxes:
            content = imagecodecs.brotli_decode(file.read(length - 4), out=MAX_METADATA_BYTES)
            boxes[inner_kind] = bytes(content)
    exif, xmp = boxes.values()
    return exif[4 + int.from_bytes(exif[:4]) :], xmp  # EXIF begins with the offset of its TIFF


def _read_start_of_codestream(file: IO[bytes]) -> bytes:
    start = b""
    for kind, length in _walk_boxes(file):
        if kind in (b"jxlc", b"jxlp") and len(start) < HEADER_BYTES:
            content = file.read(min(length, HEADER_BYTES))
            start += content[4:] if kind == b"jxlp" else content  # a part begins with its number
    file.seek(0)
    return start or file.read(HEADER_BYTES)


def _walk_boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Yield each box's kind and the length of its content, with the file at that content."""
    file_size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if file.read(2) == CODESTREAM_SIGNATURE:
        return
    position = 0
    while position + 8 <= file_size:
        file.seek(position)
        size, kind = int.from_bytes(file.read(4)), file.read(4)
        if size == 1:  # the real size follows
            size = int.from_bytes(file.read(8))
        end = min(position + size, file_size) if size else file_size
        if end < file.tell():
            return
        yield kind, end - file.tell()
        position = end


JXL = Decoder(
    signature=rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    extensions=("jxl",),
    load=load_jxl,
)
