"""When a photo was taken, by its camera's clock."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from PIL import Image
from PIL.ExifTags import IFD, Base

# In order of preference. Editors overwrite the last, but some cameras write no other.
DATE_TAGS = (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime)
DATE_PATTERN = re.compile(
    r"\s*(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)"  # the year, month and day
    r"(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?"  # and perhaps the time
)
YEAR_OF_FIRST_PHOTOGRAPH = 1826


def read_exif_date(exif: Image.Exif) -> datetime | None:
    """Return the date of the first of `DATE_TAGS` that holds a valid one."""
    with suppress(Exception):  # a viewer shows a photo whose metadata is damaged
        directories = (exif.get_ifd(IFD.Exif), exif)
        return parse_first_date(tags.get(tag) for tag in DATE_TAGS for tags in directories)
    return None


def parse_first_date(values: Iterable[object]) -> datetime | None:
    """Return the first of some metadata values that is a valid date."""
    return next(filter(None, map(_parse_date, values)), None)


def _parse_date(value: object) -> datetime | None:
    """Parse a date as cameras write it. A camera whose clock was never set writes zeros.

    >>> print(_parse_date("2021:03:04 05:06:07"), _parse_date("0000:00:00 00:00:00"))
    2021-03-04 05:06:07 None
    """
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    match = DATE_PATTERN.match(text)
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    if year < YEAR_OF_FIRST_PHOTOGRAPH:
        return None
    try:
        return datetime(year, month, day, hour % 24, min(minute, 59), min(second, 59))
    except ValueError:
        return None
