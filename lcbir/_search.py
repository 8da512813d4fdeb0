"""A search: a named, saved set of marks on a collection."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._export import FORMATS
from lcbir._export.entries import Entry
from lcbir._hit import Hit, Results, check_rankable
from lcbir._indexing.examples import Example, identify, known_number
from lcbir._retrieval.caches import Caches
from lcbir._retrieval.methods import METHODS
from lcbir._storage.searches import Saved
from lcbir._storage.store import Store
from lcbir._util.paths import PathLike, readable, typed_path
from lcbir._util.progress import Progress, quiet
from lcbir._values import Filter, Mark, Settings, Upload

Image = PathLike | Hit
Changes = Iterable[tuple[Image | Upload, Mark | None]]

SELECTIONS = {
    "matches": "Matches, with the photos marked relevant",
    "marked": "Marked photos",
    "top": "The top of the ranking",
}


class Search:
    """Get one with `Collection.search`. Every change is on disk when its call returns."""

    def __init__(self, store: Store, caches: Caches, saved: Saved, name: str) -> None:
        self._store, self._caches, self._saved = store, caches, saved
        self.name, self.id = name, saved.number

    def __repr__(self) -> str:
        return f"Collection.open({str(self._store.directory)!r}).search({self.name!r})"

    def mark(
        self,
        image: Image,
        relevant: bool = True,
        box: Sequence[float] | None = None,
        *,
        boxes: Sequence[Sequence[float]] | None = None,
    ) -> None:
        """Mark an image, given by its path, a hit or a hit's id.

        `box` is (x0, y0, x1, y1) round the thing, in fractions of the upright image, and `boxes`
        are several. A file from outside the collection becomes an example, and is not added.
        """
        every = [*([] if box is None else [box]), *([] if boxes is None else boxes)]
        self.update([(image, Mark.checked(relevant, every))])

    def unmark(self, image: Image) -> None:
        """Remove an image's mark, if it has one."""
        image = reference(image)
        number, path = known_number(self._store, image), typed_path(image)
        # A file that was edited after it was marked holds another image now.
        marked = self._store.images.photos(self._saved.marks())
        self._saved.change(
            {p.number: None for p in marked if p.number == number or p.place.path == path}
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

    def marks(self) -> list[Mark]:
        """Return the marks, the oldest first, each with its `image`, `relevant` and `boxes`."""
        return list(self._saved.marks().values())

    def undo(self) -> bool:
        """Take back the last change to the marks; false if there is none left."""
        return self._saved.undo()

    @property
    def settings(self) -> Settings:
        """How it ranks, as it is saved now."""
        saved = self._saved.settings()
        # What was chosen may have become the default, or gone, with other features.
        return saved if saved.match in self._caches.matches()[1:] else replace(saved, match=None)

    def configure(self, **changes: Any) -> None:
        """Change some of the saved `settings`. Any change to the scores drops the cut."""
        with self._store.transaction():
            self._saved.save(changed(self._caches, self.settings, **changes))

    def rank(
        self,
        method: str | None = "auto",
        limit: int | None = 48,
        *,
        match: str | None = None,
        folder: PathLike | None = None,
    ) -> list[Hit]:
        """Return the unmarked images, the best first; `limit=None` returns them all.

        `method` is "auto", "il-smil", "rw-svm" or "whole-image". `match` is "content", the default
        where the collection has it, or "appearance". With `method=None` both are as saved with the
        search. `folder` keeps to the images under one.
        """
        if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
            raise LcbirError(f"The limit is {limit!r}: give a number of images, or None for all.")
        where = None if folder is None else Filter(readable(typed_path(folder)))
        match = match or (method and self._caches.matches()[0])
        return self.results(method=method, match=match).top(limit, where)

    def can_rank(self) -> bool:
        return any(mark.relevant for mark in self.marks()) and len(self._store.images.members()) > 0

    def results(
        self, *, method: str | None = None, match: str | None = None, progress: Progress = quiet
    ) -> Results:
        """Learn from the marks as they are now; see `rank`."""
        saved, marks = self.settings, self._saved.marks()
        settings = changed(
            self._caches, saved, method=method or saved.method, match=match or saved.match
        )
        check_rankable(self._store, marks.values())
        return Results(self._store, self._caches.get(settings.match, progress), marks, settings)

    def export(
        self,
        out: PathLike,
        format: str,
        *,
        which: str = "matches",
        top: int = 100,
        overwrite: bool = False,
        progress: Progress = quiet,
        where: Filter | None = None,
    ) -> list[tuple[str, str]]:
        """Write the result, and return (name, reason) for each file that could not be read.

        `format` is "csv", "json" or "coco", which make one file, or "yolo", "crops" or "copies",
        which make a folder, or a zip if `out` ends in .zip. `which` is "matches" (with the images
        marked relevant), "marked", or "top" for the `top` best unmarked images. The ranking is the
        one that `rank(None)` gives.
        """
        check_choice("format", format, FORMATS)
        entries = self.entries(which, top=top, where=where)
        return FORMATS[format].export(entries, self.name, typed_path(out), overwrite, progress)

    def entries(self, which: str, *, top: int, where: Filter | None = None) -> list[Entry]:
        """Return what `export` would write."""
        check_choice("selection", which, SELECTIONS)
        marks = self._saved.marks()
        passing = set(self._store.files.passing(where).tolist()) if where else marks
        photos = self._store.images.photos(number for number in marks if number in passing)
        marked = [photo for photo in photos if not photo.outside]
        if which == "marked":
            hits = {hit.id: hit for hit in self.results().hits(marked)} if self.can_rank() else {}
            return [Entry(photo, marks[photo.number], hits.get(photo.id)) for photo in marked]
        results = self.results()
        if which == "top":
            found = results.top(top, where)
        else:
            relevant = (photo for photo in marked if marks[photo.number].relevant)
            found = results.hits(relevant) + results.matches(where)
        return [Entry(hit.photo, marks.get(hit.photo.number), hit) for hit in found]

    def rename(self, name: str) -> None:
        name = checked_name(name)
        if not self._saved.rename(name):
            raise LcbirError(f"There is already a search {name!r}: choose another name.")
        self.name = name

    def delete(self) -> None:
        """Delete the search, its marks and its copies of outside examples."""
        self._saved.delete()
        with disk_errors():
            self._store.free()


def reference(image: Image) -> PathLike:
    return image.id if isinstance(image, Hit) else image


def identified(store: Store, changes: Changes) -> list[tuple[int | Example, Mark | None]]:
    """Look up or describe each image, and refuse one that is marked in two ways."""
    found: dict[object, tuple[int | Example, Mark | None]] = {}
    for given, mark in changes:
        image = identify(store, given if isinstance(given, Upload) else reference(given))
        key = image if isinstance(image, int) else image.id
        if found.setdefault(key, (image, mark))[1] != mark:
            raise LcbirError(f"{given} is given as both relevant and irrelevant: choose one.")
    return list(found.values())


def changed(caches: Caches, settings: Settings, **changes: Any) -> Settings:
    """Return settings with checked changes, and without a cut that belongs to other scores."""
    new = replace(settings, **changes)
    check_choice("method", new.method, METHODS)
    new = replace(new, match=caches.checked(new.match))
    return new if new.scores_like(settings) else replace(new, cut=changes.get("cut"))


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode().strip())
    if not 0 < len(name) <= 200:
        raise LcbirError("A search needs a name of 1 to 200 characters: give it one.")
    return name
