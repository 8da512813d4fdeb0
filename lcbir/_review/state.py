"""What one tab is looking at. It changes only when asked, so marking never moves the grid."""

import re
import threading
import uuid
from dataclasses import replace
from itertools import count
from typing import Any

from lcbir import Collection, Search
from lcbir._api.results import Results
from lcbir._core.errors import GoneError, LcbirError, StaleError
from lcbir._core.filters import Filter
from lcbir._core.types import IMAGE_ID
from lcbir._ranking.methods import METHODS
from lcbir._review.tiles import outline, settings_stamp, tile
from lcbir._review.views import VIEWS, Asked, Shown
from lcbir.ui.server import rankings, screens, workspace
from segmentation.models import cancel

STRIP_OUTLINES = 30


class ReviewState:
    """The view is "browse", "results", "marked", "compare" or "check".

    `settings` and `results` are those on the screen, whatever another tab has saved since.
    """

    def __init__(self, collection: Collection, search: Search) -> None:
        self.collection, self.search, self.settings = collection, search, search.settings
        self.view = "results" if search.can_rank() else "browse"
        self.filter, self.order, self.controls_stale = Filter(), "score", False
        self.results: Results | None = None
        self._shown: Shown | None = None
        self._page = self._seed = self._images = 0
        self._screen: dict[str, Any] | None = None
        self._inspected: str | None = None
        # The page and the board's route use it from different threads.
        self._key, self._sent, self._turn = uuid.uuid4().hex, count(), threading.RLock()
        screens.REVIEWS[self._key] = self

    def refresh(self, view: str | None = None) -> None:
        """Take in the latest marks, photos and settings."""
        with self._turn:
            before, self.settings = self.settings, self.search.settings
            if not self.settings.scores_like(before):
                self._images, self.controls_stale = 0, True
            self.view, self._page = view or self.view, 0
            self.results, self._screen, self._shown = None, None, None

    def configure(self, **changes: Any) -> None:
        self.search.configure(**changes)
        self.refresh("results" if "words" in changes else None)

    def narrow(self, **changes: Any) -> None:
        new = replace(self.filter, **changes)
        self.collection.narrowed(since=new.since, until=new.until)
        self.filter = new
        self.refresh()

    def sort(self, order: str) -> None:
        self.order = order
        self.refresh()

    @property
    def compared(self) -> list[Results]:
        return self._shown.compared if self._shown else []

    def act(self, action: dict[str, Any]) -> None:
        """Do what the board asked, unless it meant a screen that has gone."""
        with self._turn:
            self._act(action)

    def answer(self, action: dict[str, Any]) -> dict[str, Any] | None:
        """Act and return the next screen, unless the page around the board must change too."""
        with self._turn:
            settled = self.search.settings.scores_like(self.settings) and not self.controls_stale
            prepared = self._images == len(self.collection)
            plots = "compare" in (self.view, action["value"])
            if plots or not (settled and prepared) or self.is_gone_or_renamed():
                return None
            self._act(action)
            return self.data()

    def _act(self, action: dict[str, Any]) -> None:
        if action["search"] != [workspace.key_of(self.collection), self.search.id]:
            return
        same = bool(self._screen and self._screen["key"] == action["screen"])
        match action["kind"]:
            case "view":
                self.refresh(action["value"])
            case "shuffle":
                self._seed += 1
                self.refresh()
            case "unfilter":
                self.filter, self.controls_stale = Filter(), True
                self.refresh()
            case "sample":
                self.search.tally.draw(max(1, int(action["value"])), self.filter)
                self.refresh("check")
            case "remove" if same:
                self._remove(action["value"])
                self.refresh()
            case "page" if same:
                if self._shown and action["value"] > self._page:
                    self._shown.turn()
                self._page, self._screen = max(0, int(action["value"])), None
            case "cut" if same and self.results:
                self._end_matches(self.results, action["value"])

    def _end_matches(self, results: Results, score: float | None) -> None:
        changes = results.end_matches(score)
        self.settings, self._screen, self._shown = results.settings, None, None
        if self.settings.scores_like(self.search.settings):
            self.search.configure(**changes)

    def _remove(self, image_id: str) -> None:
        if not re.fullmatch(IMAGE_ID, image_id):  # or it could name a file
            raise LcbirError("That is no photo of this page: reload it.")
        self.collection.remove(image_id)

    def inspect(self, image_id: str) -> None:
        self._inspected = image_id

    def is_gone_or_renamed(self) -> bool:
        try:
            collection = workspace.collection(workspace.key_of(self.collection))
            return collection.search_by_id(self.search.id).name != self.search.name
        except GoneError:
            return True

    def needs_preparing(self) -> bool:
        """Tell whether the next screen may have to wait for the search caches."""
        return self._screen is None and self._images != len(self.collection)

    def data(self) -> dict[str, Any]:
        """Return what the board draws."""
        with self._turn:
            inspected, self._inspected = self._inspected, None
            if self.results and self.results.stale:
                self.refresh()
            try:
                return self._data(inspected)
            except StaleError:
                self.refresh()
                return self._data(None)

    def _data(self, inspected: str | None) -> dict[str, Any]:
        if self._screen is None:
            self._screen = self._draw()
        screen = self._screen | {
            "added": len(self.collection) - self._images,
            "name": self.search.name,
            "review": self._key,
            "sent": next(self._sent),  # so the board hears back even if nothing has changed
        }
        for photo in self.collection.photos([inspected] if inspected else []):
            screen["inspect"] = tile(photo) | {"key": uuid.uuid4().hex}
        return screen

    def _draw(self) -> dict[str, Any]:
        cancel()  # objects for the last screen would take the cores
        if self.results is None and self.search.can_rank():
            self._images = len(self.collection)
            self.results = fresh = self.search.results()
            self.settings = fresh.settings
            if fresh.settings.cut is not None and fresh.settings.above is None:
                self._end_matches(fresh, fresh.settings.cut)  # saved as a bare score
        results = self.results
        if results is None and self.view not in ("marked", "check"):
            self.view = "browse"
        if self._shown is None:  # kept, so that marking moves nothing between pages
            asked = Asked(
                self.collection, self.search, results, self.filter, self.order, self._seed
            )
            self._shown = VIEWS[self.view](asked)
        screen = self._shown.screen(self._page)
        latest = results.hits(results.relevant()[-STRIP_OUTLINES:]) if results else []
        return screen | {
            "key": uuid.uuid4().hex,
            "collection": workspace.key_of(self.collection),
            "search": self.search.id,
            "view": self.view,
            "ranking": rankings.key_of(results),
            "page": self._page,
            "filter": str(self.filter),
            "byDate": self.order == "date",
            "settings": settings_stamp(self.settings),
            "local": METHODS[self.settings.method].local,
            "witnesses": {hit.id: outline(hit) for hit in latest},
            "canType": bool(self.collection.with_words()),
            "words": self.settings.words,
            "wantsBox": bool(results and results.wants_box()),
        }
