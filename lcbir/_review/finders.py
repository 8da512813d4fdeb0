"""The object finders of one tab, which follow every saved change without a re-rank on screen."""

import threading
from collections.abc import Mapping
from dataclasses import replace

from lcbir._api.search_backend import SearchBackend
from lcbir._core.types import Feedback, Settings
from lcbir._objects.finder import ObjectFinder
from lcbir._ranking.result import Ranking


class LiveFinders:
    """Gives the finder of a search as it is saved now, and keeps it until that changes."""

    def __init__(self, search: SearchBackend) -> None:
        self._search = search
        self._lock = threading.Lock()
        self._state: object = None
        self._finders: dict[str, ObjectFinder] = {}
        # The collection's state when each method's finder was made, until a screen has used it.
        self._made_in: dict[str, object] = {}

    def get(self, method: str | None = None) -> ObjectFinder | None:
        """Return the finder of a method, by default the saved one, or None if it cannot rank."""
        search = self._search
        with self._lock:
            settings = self._drop_outdated()
            method = method or settings.method
            if method not in self._finders and search.can_rank():
                self._made_in[method] = self._read_collection_state()
                self._finders[method] = search.collection.make_finder(search.rank(method))
            finder = self._finders.get(method)
            return finder and finder.with_threshold(settings.object_threshold)

    def rank_for_screen(self) -> Ranking:
        """Return the ranking of a new screen, and start the finders again from it.

        After a mark, a finder has often made that very ranking already, and then it serves.
        """
        search = self._search
        with self._lock:
            settings = self._drop_outdated()
            finder = self._finders.get(settings.method)
            if not (
                finder
                and self._made_in.get(settings.method) == self._read_collection_state()
                and finder.ranking.query.settings == settings
            ):
                finder = search.collection.make_finder(search.rank())
            self._finders, self._made_in = {settings.method: finder}, {}
            return finder.ranking

    def _read_collection_state(self) -> object:
        store = self._search.collection.store
        return store.read_generation(), store.candidates.read_revision()

    def _drop_outdated(self) -> Settings:
        """Forget the finders if the search or the features have changed. Return the settings."""
        search = self._search
        settings = search.read_settings()
        features = search.collection.store.feature_versions.read_current()
        feedback = search.saved.read_feedback()
        state = make_revision(feedback, replace(settings, object_threshold=None)), features
        if state != self._state:
            self._state, self._finders = state, {}
        return settings


def make_revision(feedback: Mapping[int, Feedback], settings: Settings) -> str:
    """Return a token that changes with all that a search's objects depend on."""
    state = tuple(feedback.items()), settings.words, settings.method, settings.match
    return f"{hash(state)} {settings.parameters} {settings.object_threshold}"
