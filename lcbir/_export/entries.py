"""Which images are exported, and what is said of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lcbir._errors import check_choice
from lcbir._hit import Hit
from lcbir._storage.images import Photo
from lcbir._storage.searches import Box, Mark
from lcbir._util.paths import readable

if TYPE_CHECKING:
    from lcbir._search import Search

SELECTIONS = ("matches", "marked", "top")
COLUMNS = "path name id score match mark box_source x0 y0 x1 y1 width height".split()


@dataclass(frozen=True)
class Entry:
    """`hit` is None only where nothing is marked relevant, so that nothing can be scored."""

    photo: Photo
    mark: Mark | None
    hit: Hit | None

    @property
    def source(self) -> str | None:
        """Where the boxes come from; an irrelevant image has none."""
        if self.mark and not self.mark.relevant:
            return None
        return "drawn" if self.mark and self.mark.box else "predicted"

    @cached_property
    def boxes(self) -> list[Box]:
        if self.source == "predicted" and self.hit:
            return self.hit.boxes
        return [self.mark.box] if self.source and self.mark and self.mark.box else []

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Return a box in whole pixels of the upright, full-size image, at least one a side."""
        width, height = self.photo.size
        x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        return x0, y0, max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)

    def facts(self) -> dict[str, Any]:
        boxes = [self.pixels(box) for box in self.boxes]
        return {
            "path": str(self.photo.place.path),
            "name": self.photo.place.label,
            "id": self.photo.id,
            "score": self.hit and round(self.hit.score, 4),
            "match": self.mark.relevant if self.mark else bool(self.hit and self.hit.is_match),
            "mark": self.mark and ("relevant" if self.mark.relevant else "irrelevant"),
            "box_source": self.source,
            "box": boxes[0] if boxes else None,
            "boxes": boxes,
            "width": self.photo.size[0],
            "height": self.photo.size[1],
        }

    def row(self) -> dict[str, Any]:
        facts = self.facts()
        return facts | dict(zip(("x0", "y0", "x1", "y1"), facts["box"] or [None] * 4, strict=True))

    @property
    def name(self) -> str:
        return readable(self.photo.place.path.name)


def select(search: "Search", which: str, top: int, among: np.ndarray | None = None) -> list[Entry]:
    """Return the relevant images and the matches, all marked images, or the top unmarked ones."""
    check_choice("selection", which, SELECTIONS)
    store, marks = search._store, search._marks.all()
    member = store.membership()
    # An outside example is no part of the result. A file edited since it was marked still is.
    kept = [
        p.number
        for p in store.photos(list(marks))
        if member[p.number] or not p.place.path.is_relative_to(store.directory)
    ]
    marked = kept if among is None else np.compress(np.isin(kept, among), kept).tolist()
    if which == "marked" and not any(mark.relevant for mark in marks.values()):
        return [Entry(photo, marks[photo.number], None) for photo in store.photos(marked)]
    ranking = search._fit(search._settings())
    if which == "top":
        hits = ranking.top(top, among)
    elif which == "marked":
        hits = ranking.hits(marked)
    else:
        hits = ranking.hits([n for n in marked if marks[n].relevant]) + ranking.matches(among)
    return [Entry(hit._photo, marks.get(hit._photo.number), hit) for hit in hits]
