"""A search: a named, saved set of marks, and perhaps words, on a collection."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Unpack

import numpy as np

from lcbir._api.filters import Day, FilterOptions, make_filter, sort_photos
from lcbir._api.hit import Hit
from lcbir._api.notebook import Hits
from lcbir._api.records import Entries
from lcbir._api.results import TOO_LONG, Results
from lcbir._api.validation import (
    Changes,
    Image,
    changed,
    check_search_name,
    identified,
    prepared,
    reference,
)
from lcbir._core.errors import LcbirError, UnwritableError, check_choice, disk_errors
from lcbir._core.paths import PathLike, parse_path
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import ImportReport, TagReport
from lcbir._core.types import Filter, Mark, Object, Photo, Settings
from lcbir._exchange.archive import SearchArchive
from lcbir._exchange.export import FORMATS
from lcbir._exchange.export.records import ExportRecord
from lcbir._exchange.import_marks import read_marks
from lcbir._exchange.output import check_output, parse_output
from lcbir._exchange.tagging import Tagger
from lcbir._index.manager import IndexManager
from lcbir._ingest.dates import dates_unread, fill_dates
from lcbir._ingest.external import find_image_number
from lcbir._review.paging import Paginator
from lcbir._review.progress import ReviewProgress
from lcbir._storage.searches import SavedSearch
from lcbir._storage.store import Store

SELECTIONS = {
    "matches": "Matches, with the photos marked relevant",
    "marked": "Marked photos",
    "top": "The top of the ranking",
}


class Destination(Protocol):
    """A collection, as far as a search knows one."""

    def unpack(self, parcel: SearchArchive, name: str | None, progress: Progress) -> "Search": ...


class Search:
    """Get one with `Collection.search`. Every change is on disk when its call returns."""

    def __init__(self, store: Store, caches: IndexManager, saved: SavedSearch, name: str) -> None:
        self._store, self._indexes, self._saved = store, caches, saved
        self.name, self.id = name, saved.number
        self.tally = ReviewProgress(store, saved)

    def __repr__(self) -> str:
        return f"Collection.open({str(self._store.directory)!r}).search({self.name!r})"

    def mark(
        self,
        image: Image,
        relevant: bool = True,
        box: Sequence[float] | None = None,
        *,
        boxes: Sequence[Sequence[float] | Object] | None = None,
    ) -> None:
        """Mark an image, given by its path, a hit or a hit's id.

        `box` is (x0, y0, x1, y1) round the thing, in fractions of the upright image, and `boxes`
        are several. They may be a hit's `objects()`, which confirms them with their outlines. A
        file from outside the collection becomes an example, and is not added.
        """
        every = [*([] if box is None else [box]), *([] if boxes is None else boxes)]
        self.update([(image, Mark.checked(relevant, every))])

    def unmark(self, image: Image) -> None:
        """Remove an image's mark, if it has one."""
        image = reference(image)
        number, path = find_image_number(self._store, image), parse_path(image)
        # A file that was edited after it was marked holds another image now.
        marked = self._store.images.photos(self._saved.marks())
        self._saved.change(
            {p.number: None for p in marked if p.number == number or p.location.path == path}
        )

    def update(self, changes: Changes) -> None:
        """Set several marks, or remove those given as None, as one step for `undo`."""
        with disk_errors():
            found = identified(self._store, changes)
            with self._store.transaction():
                self._saved.change(
                    {
                        image if isinstance(image, int) else image.store(self._store): mark
                        for image, mark in found
                    }
                )

    def import_marks(self, file: PathLike, *, relevant: bool = True) -> ImportReport:
        """Mark the photos in an exported CSV, or in a list of names, as one step for `undo`.

        A list's photos are marked as `relevant` says. A mark that only repeats one keeps its boxes.
        """
        marks, report = read_marks(self._store, parse_path(file), Mark.checked(relevant).relevant)
        with self._store.transaction():
            had = {
                n: mark for n, mark in self._saved.marks().items() if n in marks and mark.objects
            }
            kept = {n: replace(mark, relevant=marks[n].relevant) for n, mark in had.items()}
            self._saved.change(marks | kept)
        return report

    def marks(self) -> list[Mark]:
        """Return the marks, the oldest first, each with its `image`, `relevant` and `boxes`."""
        return list(self._saved.marks().values())

    def marked(self, where: Filter | None = None) -> list[Photo]:
        """Return the marked images that pass a filter, the oldest mark first."""
        marks = self._saved.marks()
        fill_dates(self._store, marks)
        passing = set(self._store.files.matching(where).tolist()) if where else marks
        return self._store.images.photos(number for number in marks if number in passing)

    def marked_pages(self, size: int, where: Filter, order: str) -> Paginator:
        """Lay out the marked images: the relevant ones first, by date or the newest mark first."""
        photos = self.marked(where)[::-1]
        photos = sorted(photos, key=Photo.time) if order == "date" else photos
        return Paginator.of_marks(self._store, size, photos, self._saved.marks())

    def undo(self) -> bool:
        """Take back the last change to the marks or the words; false if there is none left."""
        return self._saved.undo()

    @property
    def words(self) -> str | None:
        """What is wanted, in any language. Setting them saves them; None or blank clears them."""
        return self.settings.words

    @words.setter
    def words(self, words: str | None) -> None:
        self.configure(words=words)

    def lacks_words(self) -> bool:
        """Tell whether it keeps words that its collection cannot use yet."""
        return self._saved.settings().words != self.words

    @property
    def settings(self) -> Settings:
        """How it ranks, as it is saved now."""
        saved = self._saved.settings()
        # What was chosen may have become the default, or gone, with other features.
        match = saved.match if saved.match in self._indexes.matches()[1:] else None
        return replace(
            saved, match=match, words=saved.words if self._indexes.coverage.started() else None
        )

    def configure(self, **changes: Any) -> None:
        """Change some of the saved `settings`. Any change to the scores drops the cut."""
        with self._store.transaction():
            new = changed(self._indexes, self.settings, **changes)
            # Words that the present features cannot use are kept for when they can.
            kept = new if "words" in changes else self._saved.settings()
            self._saved.save(replace(new, words=kept.words))

    def rank(
        self,
        method: str | None = "auto",
        limit: int | None = 48,
        *,
        match: str | None = None,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        order: str = "score",
    ) -> list[Hit]:
        """Return the unmarked images, the best first; `limit=None` returns them all.

        `method` is "auto", "il-smil", "rw-svm" or "whole-image". `match` is "content", the default
        where the collection has it, or "appearance". With `method=None` both are as saved with the
        search. `folder` keeps to the images under one, `since` and `until` to those taken on and
        between those days, and `added_since` to newcomers. `order="date"` sorts what is returned.
        """
        if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
            raise LcbirError(f"The limit is {limit!r}: give a number of images, or None for all.")
        where = make_filter(
            self._store, folder=folder, since=since, until=until, added_since=added_since
        )
        match = match or (method and self._indexes.matches()[0])
        results = self.results(method=method, match=match)
        for notice in [TOO_LONG] * results.words_cut + dates_unread(self._store, where):
            warnings.warn(notice, stacklevel=2)
        return Hits(sort_photos(results.top(limit, where), order))

    def can_rank(self) -> bool:
        if self.words:
            return bool(self._indexes.coverage.count())
        return any(mark.relevant for mark in self.marks()) and len(self._store.images.indexed()) > 0

    def results(
        self,
        *,
        method: str | None = None,
        match: str | None = None,
        progress: Progress = no_progress,
    ) -> Results:
        """Learn from the marks and words as they are now; see `rank`."""
        saved, marks = self.settings, self._saved.marks()
        settings = changed(
            self._indexes, saved, method=method or saved.method, match=match or saved.match
        )
        index = prepared(self._store, self._indexes, marks.values(), settings, progress)
        return Results(self._store, index, marks, settings)

    def export(
        self,
        out: PathLike,
        format: str,
        *,
        which: str = "matches",
        top: int = 100,
        overwrite: bool = False,
        progress: Progress = no_progress,
        where: Filter | None = None,
        quick: bool = False,
        order: str = "score",
        **only: Unpack[FilterOptions],
    ) -> list[tuple[str, str]]:
        """Write the result, and return (name, reason) for each file that could not be read.

        `format` is "csv", "json" or "coco", which make one file, or "yolo", "crops" or "copies",
        which make a folder, or a zip if `out` ends in .zip; "-" is standard output. `which` is
        "matches" (with the images marked relevant), "marked", or "top" for the `top` best unmarked
        images. The ranking is the one that `rank(None)` gives. Predicted objects take a second or
        so a photo, unless the `quick` highlight's pieces will do. `order`, `folder` and the dates
        are as for `rank`.
        """
        check_choice("format", format, FORMATS)
        where = where or make_filter(self._store, **only)
        entries = self.entries(
            which, top=top, where=where, order=order, quick=quick, progress=progress
        )
        out = parse_output(out)
        return FORMATS[format].export(entries, self.name, out, overwrite, progress).skipped

    def entries(
        self,
        which: str,
        *,
        top: int = 0,
        where: Filter | None = None,
        order: str = "score",
        quick: bool = False,
        progress: Progress = no_progress,
        results: Results | None = None,
    ) -> list[ExportRecord]:
        """Return what `export` would write, by today's marks and any earlier `results`."""
        check_choice("selection", which, SELECTIONS)
        if not (isinstance(top, int | np.integer) and top >= 0):
            raise LcbirError(f"top is {top!r}: give a number of images.")
        self._saved.name()  # raises if the search has been deleted since those results
        marks = self._saved.marks()
        marked = [one for one in self.marked(where) if not one.external and one.number in marks]
        if results is None and (which != "marked" or self.can_rank()):
            try:
                results = self.results(progress=progress)
            except UnwritableError as error:
                if which != "marked":
                    raise
                warnings.warn(f"The marks go without scores or predictions. {error}", stacklevel=3)
        found: list[Hit] = []
        if results and which == "top":
            best = results.top(top + len(marks), where)
            marked, found = [], [hit for hit in best if hit.photo.number not in marks][:top]
        elif results and which == "matches":
            marked = [photo for photo in marked if marks[photo.number].relevant]
            found = [hit for hit in results.matches(where) if hit.photo.number not in marks]
        hits = {hit.id: hit for hit in [*(results.hits(marked) if results else []), *found]}
        entry = Entries(self._store, quick, progress).of
        photos = [*marked, *(hit.photo for hit in found)]
        return sort_photos((entry(p, marks.get(p.number), hits.get(p.id)) for p in photos), order)

    def tag(
        self,
        which: str = "marked",
        *,
        short_names: bool = False,
        hierarchies: bool = False,
        progress: Progress = no_progress,
        **only: Unpack[FilterOptions],
    ) -> TagReport:
        """Write the search's name as a keyword in the XMP sidecars of the photos marked relevant.

        With `which="matches"` the matches get it too. A new sidecar is photo.jpg.xmp, or with
        `short_names` photo.xmp. `hierarchies` adds it to a sidecar's hierarchical keywords as well.
        """
        photos = self.found(which, make_filter(self._store, **only))
        return self.tagging(short_names, hierarchies).run(photos, progress)

    def found(self, which: str, where: Filter, results: Results | None = None) -> list[Photo]:
        """Return the photos that `tag` would tag."""
        check_choice("selection", which, ("marked", "matches"))
        if which == "matches":
            return [entry.photo for entry in self.entries(which, where=where, results=results)]
        relevant = {mark.image for mark in self.marks() if mark.relevant}
        return [
            photo for photo in self.marked(where) if photo.id in relevant and not photo.external
        ]

    def tagging(
        self, short: bool, hierarchies: bool, within: Sequence[Path] | None = None
    ) -> Tagger:
        return Tagger(self._saved.name(), short, hierarchies, within)

    def copy_to(
        self, collection: Destination, *, name: str | None = None, progress: Progress = no_progress
    ) -> "Search":
        """Return a new search there, with these words, marks and boxes.

        A marked photo that the collection lacks becomes an outside example. Without a `name` it
        keeps its own, with a number if that is taken.
        """
        if not hasattr(collection, "unpack"):
            raise LcbirError(f"{collection!r} is no collection: give Collection.named(name).")
        return collection.unpack(SearchArchive.of(self._store, self._saved), name, progress)

    def save(
        self, out: PathLike, *, overwrite: bool = False, progress: Progress = no_progress
    ) -> None:
        """Write the search and its marked photos to one file, for `Collection.load_search`."""
        with disk_errors(out := parse_output(out)):
            check_output(out, overwrite, one_file=True)
            SearchArchive.of(self._store, self._saved).write(out, progress)

    def rename(self, name: str) -> None:
        name = check_search_name(name)
        if not self._saved.rename(name):
            raise LcbirError(f"There is already a search {name!r}: choose another name.")
        self.name = name

    def delete(self) -> None:
        """Delete the search, its marks and its copies of outside examples."""
        self._saved.delete()
        with disk_errors():
            self._store.free()
