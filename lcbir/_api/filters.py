"""Keeping to some of the photos, and putting them in order of date."""

import os
from collections.abc import Iterable
from datetime import date, datetime
from typing import Protocol, TypedDict, TypeVar, Unpack

from lcbir._core.errors import LcbirError, check_choice, list_choices
from lcbir._core.paths import PathLike, display_path, parse_path
from lcbir._core.types import Filter, Photo
from lcbir._ingest.dates import fill_dates
from lcbir._ingest.remove import resolve_folder
from lcbir._storage.store import Store

ORDERS = {"score": "Best first", "date": "By date"}
Day = date | str | None


class FilterOptions(TypedDict, total=False):
    folder: PathLike | None
    since: Day
    until: Day
    added_since: Day


class Pictured(Protocol):
    @property
    def photo(self) -> Photo: ...


One = TypeVar("One", bound=Pictured)


def make_filter(store: Store, **only: Unpack[FilterOptions]) -> Filter:
    """Check what a caller asks for, and have the dates ready that it needs."""
    for name in only:
        check_choice("argument", name, FilterOptions.__annotations__)
    since, until = _day("since", only.get("since")), _day("until", only.get("until"))
    if since and until and since > until:
        raise LcbirError(f"The dates run backwards, from {since} to {until}: swap them.")
    if since or until:
        fill_dates(store)
    folder = None if (given := only.get("folder")) is None else _folder(store, given)
    return Filter(folder, "", since, until, _day("added_since", only.get("added_since")))


def sort_photos(some: Iterable[One], order: str) -> list[One]:
    """By date, the oldest come first and those with no date last."""
    check_choice("order", order, ORDERS)
    if order == "score":
        return list(some)
    return sorted(some, key=lambda one: one.photo.time())


def _day(name: str, given: Day) -> date | None:
    if given is None:
        return None
    try:
        return datetime.fromisoformat(str(given).strip()).date()
    except ValueError:
        raise LcbirError(f"{name} is {given!r}: give a date, such as 2024-05-31.") from None


def _folder(store: Store, folder: PathLike) -> str:
    if (shown := resolve_folder(store, folder)) is not None:
        return shown
    path = parse_path(folder)
    if os.path.isdir(path) and set(store.sources.all()) & set(path.parents):
        return display_path(path)  # it is watched, and merely has no photos yet
    known = list_choices(display_path(path), store.files.folders())
    raise LcbirError(
        f"No photo of this collection is under {display_path(folder)}: choose one of {known}."
    )
