"""The metadata inside files of every format, and the date that it gives."""

import io
import struct
import zlib
from datetime import datetime

import imagecodecs
import pytest
from PIL import ExifTags, Image, PngImagePlugin
from PIL.ExifTags import Base

from segmentation.media import decode, read_date_taken, read_metadata
from tests.helpers import encoded, painting
from tests.pictures import RGB, tiff, with_iptc, xmp

TAKEN = datetime(2021, 3, 4, 5, 6, 7)
XMP = xmp("<photoshop:DateCreated>2021-03-04T05:06:07+02:00</photoshop:DateCreated>")


def exif(**tags):
    block = Image.Exif()
    for name, value in tags.items():
        (block if name == "DateTime" else block.get_ifd(ExifTags.IFD.Exif))[Base[name]] = value
    return block.tobytes()


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def png_with_trailing_xmp():
    chunk = b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP)
    data = encoded(painting(0))
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:-12] + framed + data[-12:]


def jxl(metadata):
    header = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    return header + metadata + box(b"jxlc", imagecodecs.jpegxl_encode(RGB, usecontainer=False))


EXIF_BOX = bytes(4) + exif(DateTimeOriginal="2021:03:04 05:06:07").removeprefix(b"Exif\0\0")
DATED_FILES = {
    **{kind: encoded(painting(0), kind, xmp=XMP) for kind in ("JPEG", "WEBP", "AVIF", "HEIF")},
    "PNG": png_with_trailing_xmp(),
    "TIFF": tiff(RGB, [(700, "B", len(XMP), XMP)]),
    "JXL, EXIF": jxl(box(b"Exif", EXIF_BOX)),
    "JXL, compressed EXIF": jxl(box(b"brob", b"Exif" + imagecodecs.brotli_encode(EXIF_BOX))),
    "JXL, compressed XMP": jxl(box(b"brob", b"xml " + imagecodecs.brotli_encode(XMP))),
}


@pytest.mark.parametrize("kind", DATED_FILES)
def test_a_date_is_found_wherever_a_format_keeps_it(kind):
    data = DATED_FILES[kind]
    assert decode(data).taken == read_date_taken(io.BytesIO(data)) == TAKEN


def test_the_metadata_of_a_raw_that_is_no_tiff_is_found():
    tags = exif(DateTime="2021:03:04 05:06:07").removeprefix(b"Exif\0\0")
    canon = read_metadata(io.BytesIO(b"\0\0\0\x18ftypcrx " + box(b"CMT1", tags) + XMP + bytes(99)))
    assert (canon.exif[Base.DateTime], canon.xmp) == ("2021:03:04 05:06:07", XMP)
    assert read_date_taken(io.BytesIO(b"MMOR" + tags[4:])) == TAKEN


def test_iptc_is_read_from_a_jpeg_a_tiff_and_a_png():
    fields = [(25, b"wren"), (5, b"A title"), (25, b"coast")]
    block = b"".join(b"\x1c\2" + struct.pack(">BH", n, len(text)) + text for n, text in fields)
    jpeg = with_iptc(encoded(painting(0), "JPEG"), fields)
    text = PngImagePlugin.PngInfo()
    text.add_text(
        "Raw profile type iptc", f"\nIPTC profile\n{len(block)}\n{block.hex()}\n", zip=True
    )
    png = encoded(painting(0), pnginfo=text)
    for data in (jpeg, tiff(RGB, [(33723, "B", len(block), block)]), png):
        assert read_metadata(io.BytesIO(data)).iptc == {25: [b"wren", b"coast"], 5: [b"A title"]}


@pytest.mark.parametrize(
    "note",
    [
        b"\x01\xf1".ljust(22, b"\0") + struct.pack("<6H", 7, 6, 5, 3, 4, 2021),
        b"\x01\xf1".ljust(22, b"\0") + struct.pack(">6H", 7, 6, 5, 3, 4, 2021),
        b"RECONYXUF".ljust(59, b"\0") + struct.pack("<5BH", 7, 6, 5, 4, 3, 2021),
        b"RECONYXH2".ljust(62, b"\0") + struct.pack("<6H", 7, 6, 5, 4, 3, 2021),
    ],
)
def test_a_camera_traps_maker_note_comes_before_an_editors_date(note):
    tags = exif(MakerNote=note, DateTime="2024:01:01 10:00:00")
    assert decode(encoded(painting(0), "JPEG", exif=tags)).taken == TAKEN


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<exif:DateTimeOriginal>1987-07-04T12:00</exif:DateTimeOriginal>", (1987, 7, 4, 12)),
        ("<photoshop:DateCreated>1987</photoshop:DateCreated>", (1987, 1, 1)),
        ("<photoshop:DateCreated>1987-07</photoshop:DateCreated>", (1987, 7, 1)),
        ("<photoshop:DateCreated>2021-03-04</photoshop:DateCreated>", (2021, 3, 4, 5, 6, 7)),
        ("<xmp:CreateDate>2024-01-01</xmp:CreateDate>", (2021, 3, 4, 5, 6, 7)),
        ("<xmp:ModifyDate>2024-01-01</xmp:ModifyDate><broken", (2021, 3, 4, 5, 6, 7)),
    ],
)
def test_xmp_corrects_exif_where_it_says_when_the_photo_was_taken(markup, expected):
    tags = exif(DateTimeOriginal="2021:03:04 05:06:07")
    data = encoded(painting(0), "JPEG", exif=tags, xmp=xmp(markup))
    assert decode(data).taken == datetime(*expected)
