"""A search: a named, saved set of marks on a collection."""

import json
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._hit import Hit
from lcbir._indexing.add import store_example
from lcbir._indexing.sources import content_id, read_image
from lcbir._storage.searches import Mark, Marks, check_mark
from lcbir._util.paths import PathLike, readable, typed_path
from lcbir._values import Progress, quiet

if TYPE_CHECKING:
    from lcbir._collection import Collection
    from lcbir._retrieval.ranking import Ranking

METHODS = ("auto", "il-smil", "rw-svm", "whole-image")


@dataclass(frozen=True)
class Settings:
    """How to rank. `cut` is the score where the user has said that the matches end."""

    method: str = "auto"
    match: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    cut: float | None = None


class Search:
    """Get one with `Collection.search`. Every change is on disk when its call returns."""

    def __init__(self, collection: "Collection", number: int, name: str) -> None:
        self._collection, self._store, self._number = collection, collection._store, number
        self._marks = Marks(self._store.database, number)
        self.name = name

    @classmethod
    def _named(cls, collection: "Collection", name: str, create: bool) -> Self:
        name, database = _check_name(name), collection._store.database
        lookup = "SELECT number FROM searches WHERE name = ?", [name]
        if create and database.value(*lookup) is None:
            database.rows("INSERT OR IGNORE INTO searches (name) VALUES (?)", [name])
        if (number := database.value(*lookup)) is None:
            known = ", ".join(map(repr, collection.searches()[:10]))
            way_out = f"choose one of {known}" if known else "start one by marking a photo"
            raise LcbirError(f"There is no search {name!r} in this collection: {way_out}.")
        return cls(collection, number, name)

    def __repr__(self) -> str:
        return f"{self._collection!r}.search({self.name!r})"

    def mark(
        self, image: PathLike, relevant: bool = True, box: Sequence[float] | None = None
    ) -> None:
        """Mark an image, given by its path or by a hit's id.

        `box` is (x0, y0, x1, y1) round the thing, in fractions of the upright image. A file from
        outside the collection becomes an example for this search, and is not added.
        """
        mark = check_mark(relevant, box)
        self._marks.change({image_number(self._collection, image): mark})

    def unmark(self, image: PathLike) -> None:
        """Remove an image's mark, if it has one."""
        number, path = _known_number(self._collection, image), typed_path(image)
        # A file that was edited after it was marked holds another image now.
        marked = self._store.photos(list(self._marks.all()))
        self._marks.change(
            {p.number: None for p in marked if p.number == number or p.place.path == path}
        )

    def undo(self) -> bool:
        """Take back the last change to the marks; false if there is none left."""
        return self._marks.undo()

    def rank(
        self,
        method: str = "auto",
        limit: int | None = 48,
        *,
        match: str | None = None,
        folder: PathLike | None = None,
    ) -> list[Hit]:
        """Return the unmarked images, the best first; `limit=None` returns them all.

        `method` is "auto", "il-smil", "rw-svm" or "whole-image". `match` is "content", the default
        where the collection has it, or "appearance". `folder` keeps to the images under one.
        """
        if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
            raise LcbirError(f"The limit is {limit!r}: give a number of images, or None for all.")
        saved = self._settings()
        same = (saved.method, saved.match, saved.parameters) == (method, match, {})
        ranking = self._fit(saved if same else Settings(method, match))
        among = None if folder is None else self._store.filter(readable(typed_path(folder)))
        return ranking.top(limit, among)

    def export(
        self,
        out: PathLike,
        format: str,
        *,
        which: str = "matches",
        top: int = 100,
        overwrite: bool = False,
        progress: Progress = quiet,
    ) -> list[tuple[str, str]]:
        """Write the result, and return (name, reason) for each file that could not be read.

        `format` is "csv", "json" or "coco", which make one file, or "yolo", "crops" or "copies",
        which make a folder, or a zip if `out` ends in .zip. `which` is "matches" (with the images
        marked relevant), "marked", or "top" for the `top` best unmarked images. The ranking is the
        one last chosen for this search in the app, and otherwise "auto".
        """
        from lcbir._export.entries import select
        from lcbir._export.write import write

        return write(
            select(self, which, top), self.name, typed_path(out), format, overwrite, progress
        )

    def rename(self, name: str) -> None:
        name = _check_name(name)
        renamed = "UPDATE OR IGNORE searches SET name = ? WHERE number = ? RETURNING 1"
        if not self._store.database.rows(renamed, [name, self._number]):
            raise LcbirError(f"There is already a search {name!r}: choose another name.")
        self.name = name

    def delete(self) -> None:
        """Delete the search and its marks. No image is touched."""
        self._store.database.rows("DELETE FROM searches WHERE number = ?", [self._number])

    def _fit(self, settings: Settings, progress: Progress = quiet) -> "Ranking":
        return fit(self._collection, self._marks.all(), settings, progress)

    def _settings(self) -> Settings:
        sql = "SELECT settings FROM searches WHERE number = ?"
        return Settings(**json.loads(self._store.database.value(sql, [self._number]) or "{}"))

    def _save(self, settings: Settings) -> None:
        row = [json.dumps(asdict(settings)), self._number]
        self._store.database.rows("UPDATE searches SET settings = ? WHERE number = ?", row)


def fit(
    collection: "Collection",
    marks: Mapping[int, Mark],
    settings: Settings,
    progress: Progress = quiet,
) -> "Ranking":
    """Learn from marks, saved or not."""
    check_choice("method", settings.method, METHODS)
    if not any(mark.relevant for mark in marks.values()):
        raise LcbirError("No image is marked relevant: mark one that shows what you want.")
    if not len(collection):
        raise LcbirError("The collection is empty: add some photos to it first.")
    from lcbir._retrieval.ranking import Ranking

    index = collection._caches.get(settings.match, progress)
    ranking = Ranking(collection._store, index, marks, settings.method, settings.parameters)
    ranking.place_cut(settings.cut)
    return ranking


def image_number(collection: "Collection", image: PathLike, label: str | None = None) -> int:
    """Return the number of an image given by id or path, storing an outside file as an example."""
    if (number := _known_number(collection, image)) is not None:
        return number
    path = typed_path(image)
    with disk_errors():
        return store_example(collection._store, collection.features, path, label or readable(path))


def _known_number(collection: "Collection", image: PathLike) -> int | None:
    store = collection._store
    if isinstance(image, str) and re.fullmatch("[0-9a-f]{64}", image) and not os.path.exists(image):
        if (number := store.number_of(image)) is None:
            raise LcbirError(f"No image here has the id {image}: use a hit of this collection.")
        return number
    path = typed_path(image)
    if not os.path.exists(path) and (number := store.number_at(path)) is not None:
        return number
    return store.number_of(content_id(read_image(path)))


def _check_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode().strip())
    if not 0 < len(name) <= 200:
        raise LcbirError("A search needs a name of 1 to 200 characters: give it one.")
    return name
