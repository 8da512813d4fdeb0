"""The EXIF, XMP and IPTC inside an image file, read without decoding its pixels.

Damaged metadata counts as missing, since a viewer shows such a photo too.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

from segmentation.media.decoders import SIGNATURE_BYTES, find_decoder
from segmentation.media.decoders.jxl import JXL, read_metadata_boxes
from segmentation.media.decoders.pillow import read_exif
from segmentation.media.decoders.raw import RAW
from segmentation.media.decoders.tiff import TIFF

# A GIF, or a RAW that is no TIFF, has its metadata within this many bytes of its start.
HEADER_BYTES = 2**21
# Where EXIF begins in such a RAW: in Canon's two boxes, or in the preview of other makers.
RAW_EXIF = re.compile(rb"(?:CMT1|CMT2|Exif\0\0)(?=II\*\0|MM\0\*)")
XMP_PACKET = re.compile(rb"<x:xmpmeta\b.*?</x:xmpmeta>", re.DOTALL)
PNG_METADATA_CHUNKS = b"eXIf", b"iTXt", b"tEXt", b"zTXt"
# An IPTC field's marker, record and number, and the length of the value that follows.
IPTC_FIELD = re.compile(rb"\x1c(.)(.)(..)", re.DOTALL)
# The record that describes the picture, and its number among a JPEG's Photoshop resources.
IPTC_APPLICATION_RECORD = 2
IPTC_RESOURCE = 0x0404


@dataclass(frozen=True)
class Metadata:
    """What a file says about its photo.

    Attributes
    ----------
    exif : dict
        The tags of EXIF's first directory and of its Exif directory, by number.
    xmp : bytes
        The XMP packet, or no bytes.
    iptc : dict
        The values of each field of IPTC's application record, by the field's number.
    """

    exif: dict[int, object] = field(default_factory=dict)
    xmp: bytes = b""
    iptc: dict[int, list[bytes]] = field(default_factory=dict)


def read_metadata(file: IO[bytes]) -> Metadata:
    """Return the metadata of an image file in any format that lcbir reads."""
    file.seek(0)
    decoder = find_decoder(file.read(SIGNATURE_BYTES))
    file.seek(0)
    with suppress(Exception):
        if decoder is JXL:
            exif, xmp = read_metadata_boxes(file)
            return Metadata(_read_tags(io.BytesIO(exif)), xmp)
        if decoder is TIFF:
            return _read_from_tiff(file)
        if decoder is RAW:
            return _read_from_raw(file)
        if decoder:
            return _read_with_pillow(file)
    return Metadata()


def _read_with_pillow(file: IO[bytes]) -> Metadata:
    image = Image.open(file)
    iptc = image.info.get("photoshop", {}).get(IPTC_RESOURCE, b"")
    if image.format == "PNG":
        image.info |= _read_png_chunks(file)
        with suppress(KeyError, ValueError):  # it is in hexadecimal, after a name and a length
            block = bytes.fromhex("".join(image.info["Raw profile type iptc"].split()[2:]))
            iptc = block[block.index(b"\x1c", 12 if block.startswith(b"8BIM") else 0) :]
    if image.format == "GIF":
        file.seek(0)
        image.info["xmp"] = (XMP_PACKET.search(file.read(HEADER_BYTES)) or [b""])[0]
    xmp = image.info.get("xmp") or b""
    return Metadata(_flatten(read_exif(image)), xmp.rstrip(b"\0"), _parse_iptc(iptc))


def _read_png_chunks(file: IO[bytes]) -> dict[str | tuple[int, int], object]:
    """Return a PNG's metadata. Pillow reads what follows the pixels only by decoding them."""
    file.seek(len(b"\x89PNG\r\n\x1a\n"))
    chunks = PngImagePlugin.PngStream(file)
    with suppress(Exception):
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in PNG_METADATA_CHUNKS:
                chunks.call(kind, start, length)
            file.seek(start + length + 4)  # past its checksum
    return dict(chunks.im_info)


def _read_from_tiff(file: IO[bytes]) -> Metadata:
    import tifffile

    blocks: dict[int, bytes] = {Base.XMLPacket: b"", Base.IPTCNAA: b""}
    with suppress(Exception), tifffile.TiffFile(file, name="picture.tif") as tiff:
        # Programs declare these two blocks under several types, so the bytes are read directly.
        for tag in filter(None, map(tiff.pages.first.tags.get, blocks)):
            file.seek(tag.valueoffset)
            blocks[tag.code] = file.read(tag.valuebytecount)
    file.seek(0)
    xmp, iptc = blocks.values()
    return Metadata(_read_tags(file), xmp.rstrip(b"\0"), _parse_iptc(iptc))


def _read_from_raw(file: IO[bytes]) -> Metadata:
    header = file.read(HEADER_BYTES)
    exif: dict[int, object] = {}
    for block in list(RAW_EXIF.finditer(header))[:2]:
        exif |= _read_tags(io.BytesIO(header[block.end() :]))
    xmp = XMP_PACKET.search(header)
    if header[:4] == b"II*\0":  # as Canon's CR2 is
        file.seek(0)
        tiff = _read_from_tiff(file)
        return Metadata(exif | tiff.exif, tiff.xmp, tiff.iptc)
    # Olympus and Panasonic write a TIFF under a signature of their own.
    if signature := {b"II": b"II*\0", b"MM": b"MM\0*"}.get(header[:2]):
        exif |= _read_tags(io.BytesIO(signature + header[4:]))
    return Metadata(exif, xmp[0] if xmp else b"")


def _read_tags(tiff: IO[bytes]) -> dict[int, object]:
    """Return the EXIF tags of a file or a block that has the structure of a TIFF."""
    exif = Image.Exif()
    with suppress(Exception):
        exif.load_from_fp(tiff)
    return _flatten(exif)


def _flatten(exif: Image.Exif) -> dict[int, object]:
    tags: dict[int, object] = {}
    for number in list(exif):
        with suppress(Exception):
            tags[number] = exif[number]
    with suppress(Exception):
        tags |= exif.get_ifd(IFD.Exif)
    return tags


def _parse_iptc(data: bytes) -> dict[int, list[bytes]]:
    fields: dict[int, list[bytes]] = {}
    position = 0
    while header := IPTC_FIELD.match(data, position):
        position = header.end() + int.from_bytes(header[3])
        if ord(header[1]) == IPTC_APPLICATION_RECORD:
            fields.setdefault(ord(header[2]), []).append(data[header.end() : position])
    return fields
