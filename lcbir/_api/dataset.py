"""Several searches as one data set: which photos go in, on which side, and what to warn of."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lcbir._api.search import Search
from lcbir._core.errors import LcbirError, check_choice, disk_errors
from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.reports import ExportReport
from lcbir._core.types import Filter, Photo
from lcbir._exchange.export import LAYOUTS
from lcbir._exchange.export.datasets import Sample
from lcbir._exchange.export.records import ExportRecord
from lcbir._exchange.export.split import assign_splits
from lcbir._exchange.output import check_output
from lcbir._index.near_duplicates import group_near_duplicates
from lcbir._storage.store import Store

CONTENTS = {"marked": "Marked photos", "matches": "Marked photos and matches"}
# Under each image's number, its entry for each class that has one.
Photos = dict[int, dict[int, ExportRecord]]


class Dataset:
    """`report` has what is known before anything is written."""

    def __init__(
        self,
        store: Store,
        searches: Sequence[Search],
        which: str,
        where: Filter | None,
        quick: bool,
        progress: Progress,
    ) -> None:
        check_choice("selection", which, CONTENTS)
        self._store, self._searches, self._progress = store, searches, progress
        classes = [" ".join(search.name.split()) for search in searches]
        if not searches:
            raise LcbirError("A data set needs searches: give one for each class.")
        if twice := [name for name in classes if classes.count(name) > 1]:
            raise LcbirError(f"Each class must be named once: drop or rename one {twice[0]!r}.")
        self.report = ExportReport(classes=classes)
        self._photos = self._gathered(which, where, quick)
        if not any(_shown(own) for own in self._photos.values()):
            raise LcbirError(
                f"No photo {where or 'of the collection'} is marked relevant in these searches: "
                "mark some, or export the matches too."
            )
        self.report.photos = len(self._photos)
        self.report.unchecked = list(self._unchecked()) if which == "marked" else []
        if count := len({name for name, _ in self.report.unchecked}):
            self.report.notes.append(
                "Photos that match a class they were not checked for, and would teach a detector "
                f"to miss it: {count:,}."
            )

    def slow(self, format: str) -> int:
        """Return how many photos the networks would have to look at."""
        masks = LAYOUTS[format].masks
        return sum(any(one.is_slow(masks) for one in own.values()) for own in self._photos.values())

    def export(self, out: Path, format: str, val: float, overwrite: bool) -> ExportReport:
        check_choice("format", format, LAYOUTS)
        if not (isinstance(val, int | float) and 0 <= val < 1):
            raise LcbirError(f"val is {val!r}: give the share to hold out, from 0 to below 1.")
        with disk_errors(out):
            check_output(out, overwrite, one_file=False)
        self._progress("Looking for near-duplicates", 0, 0)
        sides = self._sides(val)
        samples = [Sample(own, sides[number]) for number, own in self._photos.items()]
        LAYOUTS[format].export(samples, out, self.report, self._progress)
        with suppress(LcbirError):  # a collection that cannot be written can still be exported
            self._store.splits.save(val, sides)
        return self.report

    def _gathered(self, which: str, where: Filter | None, quick: bool) -> Photos:
        photos: Photos = {}
        for i, search in enumerate(self._searches):
            entries = search.entries("marked", where=where, quick=quick, progress=self._progress)
            if which == "matches" and search.can_rank():
                entries += search.entries(which, where=where, quick=quick, progress=self._progress)
            for entry in entries:
                photos.setdefault(entry.photo.number, {})[i] = entry
        count, kept = len(self._searches), {}
        wanted = {n: own for n, own in sorted(photos.items()) if _shown(own) or len(own) == count}
        if partly := [
            _photo(own).location.path.name for n, own in photos.items() if n not in wanted
        ]:
            self.report.notes.append(
                f"Photos left out as irrelevant to one class, unchecked for another: "
                f"{len(partly):,} ({display_path(', '.join(partly[:5]))}{', …' * (len(partly) > 5)})."
            )
        for number, own in wanted.items():
            if reason := _unfit(own):
                self.report.skipped.append((_photo(own).location.label, reason))
            else:
                kept[number] = own
        if wanted and not kept:
            raise LcbirError(f"No photo of the data set can be read. {self.report.skipped[0][1]}")
        return kept

    def _unchecked(self) -> Iterator[tuple[str, str]]:
        for i, search in enumerate(self._searches):
            unmarked = [_photo(own) for own in self._photos.values() if i not in own]
            if unmarked and search.can_rank():
                hits = search.results().hits(unmarked)
                yield from ((hit.photo.location.label, search.name) for hit in hits if hit.is_match)

    def _sides(self, val: float) -> dict[int, bool]:
        earlier = self._store.splits.read(val)
        # In order of their hashes, so that the choice is as good as random, and repeatable.
        photos = sorted(self._store.images.photos({*self._photos, *earlier}), key=lambda p: p.id)
        groups = group_near_duplicates(self._store, [photo.number for photo in photos])
        sides = assign_splits(
            groups, {n: _shown(own) for n, own in self._photos.items()}, earlier, val
        )
        if moved := sum(sides.get(number, side) != side for number, side in earlier.items()):
            self.report.notes.append(
                f"Photos that moved from val to train, to stay with a near-duplicate: {moved:,}."
            )
        return sides


def _photo(own: Mapping[int, ExportRecord]) -> Photo:
    return next(iter(own.values())).photo


def _shown(own: Mapping[int, ExportRecord]) -> list[int]:
    return [number for number, entry in own.items() if entry.source]


def _unfit(own: Mapping[int, ExportRecord]) -> str | None:
    label = _photo(own).location.label
    if _photo(own).missing:
        return f"{label}: no such file; check that its drive is connected."
    if any(entry.source == "predicted" and not entry.hit for entry in own.values()):
        return f"{label} has no words yet: finish indexing them, or draw its objects."
    return None
