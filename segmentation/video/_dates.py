"""When a clip was taken, by its camera's clock."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from segmentation.media import choose_date, parse_date

# These tags hold the camera's own time. Any time zone after it is left aside.
LOCAL_TAGS = "com.apple.quicktime.creationdate", "date", "date_recorded"
# This one is meant to be in UTC. Phones keep to that, and other cameras write their own time.
CREATION_TAG = "creation_time"
SAMSUNG_OFFSET_TAG = "com.samsung.android.utc_offset"
ANDROID_TAG = "com.android.version"
# A clock that was never set starts in 1904 or in 1970.
FIRST_YEAR = 1971
# Camcorders (AVCHD) put the date into the video itself, in two records of binary-coded decimals.
CAMCORDER_DATE = re.compile(rb"MDPM.(?:.{5})*?\x18.(.{3})\x19(.{4})", re.DOTALL)


def read_clip_date(tags: Mapping[str, str], first_packet: bytes) -> datetime | None:
    """Return when a clip was taken, given its container's tags with their names in lower case."""
    dates = [
        *(parse_date(tags.get(name)) for name in LOCAL_TAGS),
        _read_camcorder_date(first_packet),
        _read_creation_time(tags),
    ]
    return choose_date(date for date in dates if date and date.year >= FIRST_YEAR)


def _read_creation_time(tags: Mapping[str, str]) -> datetime | None:
    created = parse_date(tags.get(CREATION_TAG))
    if created:
        with suppress(ValueError, OverflowError, OSError):
            if offset := tags.get(SAMSUNG_OFFSET_TAG):
                return created + (datetime.strptime(offset, "%z").utcoffset() or timedelta())
            if ANDROID_TAG in tags:  # it names no zone, so this machine's stands in
                return created.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
    return created


def _read_camcorder_date(packet: bytes) -> datetime | None:
    # H.264 puts a 3 after any two zeros that could be taken for the start of a unit.
    if match := CAMCORDER_DATE.search(packet.replace(b"\0\0\3", b"\0\0")):
        with suppress(ValueError):
            return datetime.strptime((match[1] + match[2]).hex(), "%Y%m%d%H%M%S")
    return None
