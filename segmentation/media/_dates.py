"""When a photo was taken, by its camera's clock, from the metadata in it or in its sidecar."""

import re
import struct
from collections.abc import Iterable
from datetime import datetime, time
from typing import IO, NamedTuple

from PIL.ExifTags import Base

from segmentation.media._metadata import read_metadata
from segmentation.media._xmp import read_xmp_values

# XMP's dates, in order of preference. For a scan, the last is when it was scanned.
XMP_DATES = "exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate"
DATE_PATTERN = re.compile(
    r"\s*(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)"  # the year, month and day
    r"(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?"  # and perhaps the time
)
# XMP allows a year or a month alone. It counts as its first day.
PARTIAL_DATE = re.compile(r"\d{4}(-\d\d)?")
YEAR_OF_FIRST_PHOTOGRAPH = 1826


class MakerNoteLayout(NamedTuple):
    """Where a maker note that starts with `signature` has its date, and how it is packed.

    `fields` names the packed numbers by the letters of `strftime`.
    """

    signature: bytes
    offset: int
    packing: str
    fields: str


# Reconyx camera traps write their date nowhere else. The layouts are those that ExifTool lists.
MAKER_NOTES = (
    MakerNoteLayout(b"\x01\xf1", 0x16, "<6H", "SMHmdY"),  # HyperFire
    MakerNoteLayout(b"\x01\xf1", 0x16, ">6H", "SMHmdY"),  # some of which swap the bytes
    MakerNoteLayout(b"RECONYXUF\0", 0x3B, "<5BH", "SMHdmY"),  # UltraFire
    MakerNoteLayout(b"RECONYXH2\0", 0x3E, "<6H", "SMHdmY"),  # HyperFire 2
)


def read_date_taken(file: IO[bytes]) -> datetime | None:
    """Return when a photo was taken, by its XMP, its EXIF or its maker note."""
    metadata = read_metadata(file)
    *xmp_original, xmp_digitized = read_xmp_values(metadata.xmp, *XMP_DATES)
    values = [
        *xmp_original,
        metadata.exif.get(Base.DateTimeOriginal),
        xmp_digitized,
        metadata.exif.get(Base.DateTimeDigitized),
        *_read_maker_note_dates(metadata.exif.get(Base.MakerNote)),
        metadata.exif.get(Base.DateTime),  # editors overwrite it, but some cameras write no other
    ]
    return choose_date(map(parse_date, values))


def read_xmp_date(data: bytes) -> datetime | None:
    """Return when a photo was taken, by an XMP sidecar."""
    return choose_date(map(parse_date, read_xmp_values(data, *XMP_DATES)))


def choose_date(dates: Iterable[datetime | None]) -> datetime | None:
    """Return the first date. If that is only a day, a later one may give its time.

    >>> print(choose_date([None, datetime(2021, 3, 4), datetime(2021, 3, 4, 5, 6)]))
    2021-03-04 05:06:00
    """
    known = list(filter(None, dates))
    timed = (date for date in known if date.date() == known[0].date() and has_time(date))
    return next(timed, known[0] if known else None)


def has_time(date: datetime) -> bool:
    """Tell whether a date has a time of day. One that was given without stands at midnight."""
    return date.time() != time.min


def parse_date(value: object) -> datetime | None:
    """Parse a date as cameras write it. A camera whose clock was never set writes zeros.

    >>> print(parse_date("2021:03:04 05:06:07"), parse_date("0000:00:00 00:00:00"))
    2021-03-04 05:06:07 None
    """
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    match = DATE_PATTERN.match(f"{text}-01-01" if PARTIAL_DATE.fullmatch(text) else text)
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    if year < YEAR_OF_FIRST_PHOTOGRAPH:
        return None
    try:
        return datetime(year, month, day, hour % 24, min(minute, 59), min(second, 59))
    except ValueError:
        return None


def _read_maker_note_dates(note: object) -> Iterable[str]:
    """Yield a maker note's date by each layout that may be its own. A wrong one gives no date."""
    if not isinstance(note, bytes):
        return
    for signature, offset, packing, fields in MAKER_NOTES:
        if note.startswith(signature) and len(note) >= offset + struct.calcsize(packing):
            numbers = dict(zip(fields, struct.unpack_from(packing, note, offset), strict=True))
            yield "{Y}-{m}-{d} {H}:{M:02}:{S:02}".format_map(numbers)
