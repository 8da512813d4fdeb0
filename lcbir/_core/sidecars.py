"""What is known of a photo from outside its file: its XMP sidecar, Takeout's JSON and its name."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from lcbir._core.siblings import Siblings
from segmentation.media import choose_date, read_xmp_date, read_xmp_orientation

# A larger sidecar is not read. One with a long history of edits takes far less.
MAX_SIDECAR_BYTES = 2**25
# A larger JSON file is not Google Takeout's, which has about a thousand bytes.
MAX_TAKEOUT_BYTES = 2**16

# A date in a file's name is no part of a longer number, nor of a hash.
NAME_YEAR = r"(?P<year>(19|20)\d\d)"
NAME_TIME = (
    r"([ _T-]?( at )?(?P<hour>\d\d?)(?P<colon>[-._h]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)"
    r"(\d{3})?(\s?(?P<half>[AP])M)?)?"
)
YEAR_FIRST = re.compile(
    rf"(?<![\da-f]){NAME_YEAR}(?P<dash>[-._]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d){NAME_TIME}"
    r"(?![\da-f])"
)
YEAR_LAST = re.compile(rf"(?<!\d)(\d\d)(?P<dash>[-._])(\d\d)(?P=dash){NAME_YEAR}(?!\d)")
UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


class OutsideMetadata(NamedTuple):
    """An orientation and a date from a sidecar, and a date for a photo that has no other."""

    orientation: int | None = None
    sidecar_date: datetime | None = None
    fallback_date: datetime | None = None

    def choose_date(self, embedded: datetime | None) -> datetime | None:
        """Return when the photo was taken, given the date inside its file."""
        return choose_date([self.sidecar_date, embedded, self.fallback_date])


def parse_sidecars(name: str, xmp: bytes, takeout: bytes) -> OutsideMetadata:
    """Return what a file's name, its sidecar and its JSON say. Those it lacks are empty."""
    return OutsideMetadata(
        orientation=read_xmp_orientation(xmp) if xmp else None,
        sidecar_date=read_xmp_date(xmp) if xmp else None,
        fallback_date=_parse_takeout_date(takeout) or parse_name_date(name),
    )


def read_sidecars(photo: Path, siblings: Siblings) -> OutsideMetadata:
    """Return what is known of a file on the disk, given the names in its folder."""

    def read_first(names: list[str], max_bytes: int) -> bytes:
        for path in map(photo.with_name, names[:1]):
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= max_bytes:
                    return path.read_bytes()
        return b""

    xmp = read_first(siblings.list_sidecars(photo.name), MAX_SIDECAR_BYTES)
    takeout = read_first(siblings.list_takeout_files(photo.name), MAX_TAKEOUT_BYTES)
    return parse_sidecars(photo.name, xmp, takeout)


def parse_name_date(name: str) -> datetime | None:
    """Return the date in a file's name, if it can be read in exactly one way.

    >>> print(parse_name_date("PXL_20210304_050607123.jpg"), parse_name_date("03.04.2021.jpg"))
    2021-03-04 05:06:07 None
    """
    dates = [date for date in _list_name_dates(UUID.sub("", name)) if date <= datetime.now()]
    return dates[0] if len({date.date() for date in dates}) == 1 else None


def _list_name_dates(name: str) -> Iterator[datetime]:
    for match in YEAR_FIRST.finditer(name):
        with suppress(ValueError):
            day = datetime(int(match["year"]), int(match["month"]), int(match["day"]))
            yield _add_time(day, match)
    for match in YEAR_LAST.finditer(name):
        for month, day_of_month in ((match[1], match[3]), (match[3], match[1])):
            with suppress(ValueError):
                yield datetime(int(match["year"]), int(month), int(day_of_month))


def _add_time(day: datetime, match: re.Match[str]) -> datetime:
    """Return a day with the time that follows it in a name. That may be only a serial number."""
    with suppress(TypeError, ValueError):
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] == "P" else 0)
        if len(match["hour"]) == 2 or match["colon"]:
            return day.replace(hour=hour, minute=int(match["minute"]), second=int(match["second"]))
    return day


def _parse_takeout_date(data: bytes) -> datetime | None:
    """Return Takeout's date by this machine's clock, since it gives no time zone."""
    with suppress(ValueError, LookupError, TypeError, OverflowError, OSError, RecursionError):
        seconds = int(json.loads(data)["photoTakenTime"]["timestamp"])
        return datetime.fromtimestamp(seconds) if seconds else None
    return None
