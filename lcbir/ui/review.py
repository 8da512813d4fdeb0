"""What one tab is looking at. It changes only when asked, so marking never moves the grid."""

import uuid
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lcbir._collection import Collection
from lcbir._retrieval.overview import overview
from lcbir._search import Search, Settings
from lcbir.ui.tiles import hit_tile, inspection, outline, tile

if TYPE_CHECKING:
    from lcbir._retrieval.ranking import Ranking

PAGE = 36
STRIP_OUTLINES = 30
COMPARED = {"il-smil": "IL-SMIL", "rw-svm": "RW-SVM"}


class Review:
    """The view is "browse", "results", "marked" or "compare"."""

    def __init__(self, collection: Collection, search: Search) -> None:
        self.collection, self.search, self._store = collection, search, collection._store
        self.view = "results" if self._can_rank() else "browse"
        self.compared: dict[str, Ranking] = {}
        self._ranking: Ranking | None = None
        self.filter: tuple[str | None, str] = (None, "")
        self.among: np.ndarray | None = None
        self._settings = search._settings()
        self._page = self._seed = self._images = 0
        self._screen: dict[str, Any] | None = None
        self._inspected: int | None = None

    def refresh(self, view: str | None = None) -> None:
        """Take in the latest marks and photos."""
        self.view, self._page = view or self.view, 0
        self._ranking, self._screen, self.compared = None, None, {}
        self.among = self._store.filter(*self.filter) if any(self.filter) else None

    def narrow(self, folder: str | None, name: str) -> None:
        if (folder, name) != self.filter:
            self.filter = folder, name
            self.refresh()

    @property
    def settings(self) -> Settings:
        return self._settings

    def configure(self, settings: Settings) -> None:
        """Rank another way; a cut that the user placed belongs to the old scores."""
        if replace(settings, cut=None) != replace(self._settings, cut=None):
            self._save(replace(settings, cut=None))
            self._images = 0
            self.refresh()

    def act(self, action: dict[str, Any]) -> None:
        """Do what the board asked."""
        match action["kind"]:
            case "view":
                self.refresh(action["value"])
            case "shuffle":
                self._seed += 1
                self.refresh()
            case "page":
                self._page, self._screen = max(0, int(action["value"])), None
            case "cut":
                self._save(replace(self._settings, cut=action["value"]))
                self._screen = None
                if self._ranking:
                    self._ranking.place_cut(action["value"])
            case "inspect":
                self.inspect(self._store.number_of(action["value"]))

    def inspect(self, number: int | None) -> None:
        self._inspected = number

    def needs_preparing(self) -> bool:
        """Tell whether the next screen may have to wait for the search caches."""
        return self._screen is None and self._images != len(self.collection)

    def data(self) -> dict[str, Any]:
        """Return what the board draws."""
        if self._screen is None:
            self._screen = self._draw()
        number, self._inspected = self._inspected, None
        screen = self._screen | {"added": len(self.collection) - self._images}
        if number is not None:
            shown = inspection(self._store, self._ranking, number)
            screen["inspect"] = shown | {"key": uuid.uuid4().hex}
        return screen

    def _save(self, settings: Settings) -> None:
        self._settings = settings
        self.search._save(settings)

    def _can_rank(self) -> bool:
        marks = self.search._marks.all().values()
        return any(mark.relevant for mark in marks) and len(self.collection) > 0

    def _draw(self) -> dict[str, Any]:
        if self._ranking is None and self._can_rank():
            self._images = len(self.collection)
            self._ranking = self.search._fit(self._settings)
        ranking = self._ranking
        if ranking is None and self.view != "marked":
            self.view = "browse"
        if ranking and self.view == "results":
            screen = self._results(ranking)
        elif self.view == "compare":
            screen = self._comparison()
        else:
            screen = self._listing()
        return screen | {
            "key": uuid.uuid4().hex,
            "collection": self.collection.directory.name,
            "search": self.search.name,
            "view": self.view,
            "page": self._page,
            "pages": max(1, -(-screen["total"] // PAGE)),
            "filtered": any(self.filter),
            "witnesses": self._witnesses(ranking) if ranking else {},
            "wantsBox": bool(ranking and ranking.witnesses_disagree()),
        }

    def _results(self, ranking: "Ranking") -> dict[str, Any]:
        first = self._page * PAGE
        hits = ranking.top(first + PAGE + 1, self.among)
        matches, exact = ranking.count_matches(hits, self.among)
        return {
            "sections": [{"tiles": [hit_tile(hit) for hit in hits[first : first + PAGE]]}],
            "total": int(ranking.candidates(self.among).sum()),
            "matches": matches,
            "exact": exact,
            "divider": matches - first if exact else None,
            "moved": self._settings.cut is not None,
        }

    def _comparison(self) -> dict[str, Any]:
        sections, chosen = [], self._settings
        for method, title in COMPARED.items():
            parameters = chosen.parameters if method == chosen.method else {}
            self.compared[method] = self.search._fit(Settings(method, chosen.match, parameters))
            hits = self.compared[method].top(PAGE // 2, self.among)
            sections.append({"title": title, "tiles": [hit_tile(hit) for hit in hits]})
        return {"sections": sections, "total": 0}

    def _listing(self) -> dict[str, Any]:
        ranking, marked = self._ranking, self.view == "marked"
        if marked:
            marks = self.search._marks.all()
            numbers = sorted(marks, key=lambda number: marks[number].relevant)[::-1]
        else:
            members = np.flatnonzero(self._store.membership()) if self.among is None else self.among
            numbers = overview(self._store, members, PAGE, self._seed).tolist()
        shown = numbers[self._page * PAGE :][:PAGE]
        tiles = [tile(photo) for photo in self._store.photos(shown)]
        for number, drawn in zip(shown, tiles, strict=True):
            if marked and ranking and number in ranking.relevant:
                drawn["outline"] = outline(ranking, number)
        return {"sections": [{"tiles": tiles}], "total": len(numbers)}

    def _witnesses(self, ranking: "Ranking") -> dict[str, str]:
        latest = [number for number, mark in ranking.marks.items() if mark.relevant]
        return {hit.id: hit_tile(hit)["outline"] for hit in ranking.hits(latest[-STRIP_OUTLINES:])}
