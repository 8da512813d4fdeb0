"""The object finders of one tab, which follow every saved change without a re-rank on screen."""

import threading
from collections.abc import Mapping
from dataclasses import replace

from lcbir._api.search_backend import SearchBackend
from lcbir._core.types import Feedback, Settings
from lcbir._objects.finder import ObjectFinder


class LiveFinders:
    """Gives the finder of a search as it is saved now, and keeps it until that changes."""

    def __init__(self, search: SearchBackend) -> None:
        self._search = search
        self._lock = threading.Lock()
        self._state: object = None
        self._finders: dict[str, ObjectFinder] = {}

    def get(self, method: str | None = None) -> ObjectFinder | None:
        """Return the finder of a method, by default the saved one, or None if it cannot rank."""
        search = self._search
        with self._lock:
            settings = search.read_settings()
            features = search.collection.store.feature_versions.read_current()
            feedback = search.saved.read_feedback()
            state = make_revision(feedback, replace(settings, object_threshold=None)), features
            if state != self._state:
                self._state, self._finders = state, {}
            method = method or settings.method
            finders = self._finders
            if method not in finders and search.can_rank():
                finders[method] = search.collection.make_finder(search.rank(method))
            finder = finders.get(method)
            return finder and finder.with_threshold(settings.object_threshold)

    def forget(self) -> None:
        """Have the next finder made anew, so that it takes in new photos."""
        self._state = None


def make_revision(feedback: Mapping[int, Feedback], settings: Settings) -> str:
    """Return a token that changes with all that a search's objects depend on."""
    state = tuple(feedback.items()), settings.words, settings.method, settings.match
    return f"{hash(state)} {settings.parameters} {settings.object_threshold}"
