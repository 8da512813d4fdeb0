"""Checking the arguments of the public API, once, so that the code behind it can trust them."""

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from lcbir._core.errors import LcbirError, list_choices
from lcbir._core.filters import Filter
from lcbir._core.paths import PathLike, display_path, parse_path
from lcbir._core.types import Span, Threshold
from lcbir._ingest.remove import resolve_folder
from lcbir._storage.store import Store

Day = date | str | None

# A year.
MAX_GAP_MINUTES = 525_600


def as_list(items: Any) -> list[Any]:
    """Return an argument that may be one item or several as a list."""
    is_single = isinstance(items, str | os.PathLike) or not isinstance(items, Iterable)
    return [items] if is_single else list(items)


def check_limit(limit: int | None) -> None:
    """Raise unless it is a number of images, or None."""
    if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
        raise LcbirError(f"The limit is {limit!r}: give a number of images, or None for all.")


def check_object_threshold(threshold: float | None) -> float | None:
    """Return it as a float, or raise unless it is a score that an object may have, or None."""
    if threshold is None:
        return None
    if not (isinstance(threshold, Real) and 0 < threshold <= 1):
        raise LcbirError(
            f"The object threshold is {threshold!r}: give a score above 0 and at most 1, or None "
            "to have it learned."
        )
    return float(threshold)


def parse_threshold(threshold: float | None) -> Threshold | None:
    """Return the threshold at a score, or None for the automatic one."""
    if threshold is None:
        return None
    if isinstance(threshold, bool) or not (
        isinstance(threshold, Real) and math.isfinite(threshold)
    ):
        raise LcbirError(
            f"The threshold is {threshold!r}: give a score such as 0.5, or None to have it placed."
        )
    return Threshold(float(threshold))


def parse_time(time: float | None) -> float | None:
    """Return a time within a clip as a float, or None."""
    if time is not None and not (isinstance(time, Real) and 0 <= float(time) < math.inf):
        raise LcbirError(f"The time is {time!r}: give the seconds from the clip's start.")
    return None if time is None else float(time)


def parse_span(span: Iterable[float] | None) -> Span | None:
    """Return the start and the end of a part of a clip as floats, or None."""
    if span is None:
        return None
    with suppress(TypeError, ValueError):
        start, end = map(float, as_list(span))
        if 0 <= start < end:
            return start, end
    raise LcbirError(f"The span is {span!r}: give a start and a later end, in seconds.")


def parse_gap(minutes: float) -> timedelta:
    """Return the longest pause within an event."""
    if not (isinstance(minutes, Real) and 0 <= float(minutes) <= MAX_GAP_MINUTES):
        raise LcbirError(f"The gap is {minutes!r}: give 0 to {MAX_GAP_MINUTES:,} minutes.")
    return timedelta(minutes=float(minutes))


def parse_filter(
    store: Store,
    folder: PathLike | None = None,
    since: Day = None,
    until: Day = None,
    added_since: Day = None,
    min_count: int | None = None,
    max_count: int | None = None,
) -> Filter:
    """Return the filter that these arguments describe."""
    first_day, last_day = _parse_day("since", since), _parse_day("until", until)
    if first_day and last_day and first_day > last_day:
        raise LcbirError(f"The dates run backwards, from {first_day} to {last_day}: swap them.")
    for count in (min_count, max_count):
        if count is not None and not (isinstance(count, int | np.integer) and count > 0):
            raise LcbirError(f"The count is {count!r}: give a whole number of objects, from 1.")
    if min_count and max_count and min_count > max_count:
        raise LcbirError(f"No photo has at least {min_count} and at most {max_count}: change one.")
    return Filter(
        folder=None if folder is None else _parse_folder(store, folder),
        since=first_day,
        until=last_day,
        added_since=_parse_day("added_since", added_since),
        min_count=min_count,
        max_count=max_count,
    )


def _parse_day(name: str, day: Day) -> date | None:
    if day is None:
        return None
    try:
        return datetime.fromisoformat(str(day).strip()).date()
    except ValueError:
        raise LcbirError(f"{name} is {day!r}: give a date, such as 2024-05-31.") from None


def _parse_folder(store: Store, folder: PathLike) -> str:
    displayed = resolve_folder(store, folder)
    if displayed is not None:
        return displayed
    path = parse_path(folder)
    if os.path.isdir(path) and set(store.sources.read_all()) & set(path.parents):
        return display_path(path)  # it is under an added folder, and merely has no photos yet
    known = list_choices(display_path(path), store.files.list_folders())
    raise LcbirError(
        f"No photo of this collection is under {display_path(folder)}: choose one of {known}."
    )
