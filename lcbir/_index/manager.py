"""Which indexes a collection has, and which of them a search uses."""

import atexit
import logging
import threading
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lcbir._core.errors import LcbirError, check_choice, disk_errors
from lcbir._core.jobs import Job
from lcbir._core.progress import Progress
from lcbir._index import builder
from lcbir._index.builder import IndexKind
from lcbir._index.index import Index
from lcbir._index.index_store import IndexStore, Opened
from lcbir._index.word_coverage import WordCoverage
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import DESCRIPTORS, matchable


class IndexManager:
    """The indexes are shared by every thread that has the collection."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self.coverage, self._shelves = WordCoverage(store), IndexStore(store, store.directory)
        self._open: dict[IndexKind, Opened] = {}
        # Each kind's latest rebuild, and the generation at its start.
        self._behind: dict[IndexKind, tuple[Job, str]] = {}

    def matches(self) -> list[str]:
        """Return the descriptors that a search can match by, the default first."""
        layers = self._store.feature_versions.current().descriptors
        if not (known := [name for name in matchable() if name in layers]):
            raise LcbirError(
                f"This lcbir has none of the collection's descriptors ({', '.join(layers)}): "
                "upgrade lcbir, or run `lcbir redescribe` on the collection."
            )
        return known

    def checked(self, match: str | None) -> str | None:
        """Return a way of matching as settings hold it, which is None for the default."""
        if match is None:
            return None
        check_choice("way of matching", match, matchable())
        if match not in (matches := self.matches()):
            raise LcbirError(
                f"This collection can match by {' or '.join(matches)} only: to match by {match}, "
                f"run `lcbir redescribe{' --features deep' * DESCRIPTORS[match].learned}` on it."
            )
        return None if match == matches[0] else match

    def get(self, match: str | None, progress: Progress, *, typed: bool = False) -> Index:
        """Return an index of every image that has the descriptor so far, and words if `typed`.

        Where an earlier one can serve, a better one is built behind it.
        """
        if typed and not self.coverage.count():
            raise self.coverage.error()
        wanted = self._kind(match or self.matches()[0], typed)
        kind = wanted if typed else self._meanwhile(wanted)
        opened = self._opened(kind, progress)
        if opened.outgrown or kind != wanted:
            self._rebuild_behind(wanted)
        return opened.index

    def prepare(self, progress: Progress) -> None:
        """Have the index that `get` would have in the end."""
        self._opened(self._kind(self.matches()[0], False), progress, renewed=True)
        self.tidy()

    def release(self) -> None:
        """Let go of the mapped files, which Windows would neither delete nor move."""
        while self._behind:
            self._behind.popitem()[1][0].stop()
        self._open = {}

    def delete(self) -> None:
        self.release()
        self._shelves.delete()

    def tidy(self) -> None:
        """Delete the indexes that no search would use."""
        typed = {False, self.coverage.started()}
        used = {self._kind(match, one) for match in self.matches() for one in typed}
        used |= set(map(self._meanwhile, used))
        with self._lock, suppress(OSError):
            self._open = {kind: held for kind, held in self._open.items() if kind in used}
            self._shelves.keep(used)

    def _opened(self, kind: IndexKind, progress: Progress, renewed: bool = False) -> Opened:
        with disk_errors():
            try:
                return self._from(self._shelves, kind, progress, renewed)
            except OSError:  # a collection on a full or read-only disk can still be searched
                spare = IndexStore(self._store, Path(self._spare.name))
                return self._from(spare, kind, progress, renewed)

    def _from(
        self, shelves: IndexStore, kind: IndexKind, progress: Progress, renewed: bool
    ) -> Opened:
        with self._lock:
            held = self._open.get(kind)
            if not (held and held.generation == self._store.generation() and held.index.intact):
                held = None if renewed else shelves.open(kind, progress)
            if held and not (renewed and held.outgrown):
                self._open[kind] = held
                return held
        self._open[kind] = held = shelves.rebuild(kind, progress)
        return held

    def _rebuild_behind(self, kind: IndexKind) -> None:
        """One that has failed is tried again when the collection has changed."""
        with self._lock:
            last, then = self._behind.get(kind, (None, ""))
            if not (last and last.running) and (now := self._store.generation()) != then:
                self._behind[kind] = (job := Job.started(partial(self._rebuild, kind))), now
                atexit.register(job.stop)  # native code must not be running when Python ends

    def _rebuild(self, kind: IndexKind, progress: Progress) -> None:
        """Nobody waits for this, and another program may delete the collection meanwhile."""

        def watched(stage: str, done: int, total: int) -> None:
            self._store.check_there()
            progress(stage, done, total)

        try:
            with disk_errors():
                self._from(self._shelves, kind, watched, renewed=True)
        except LcbirError as error:
            if self._store.database.path.exists():
                logging.getLogger(__name__).warning("The old search caches stay in use. %s", error)
        finally:
            if not self._store.database.path.exists():
                self._shelves.leave()

    def _meanwhile(self, kind: IndexKind) -> IndexKind:
        """Return the kind that serves marks until this one is built."""
        plain = replace(kind, joined=False)
        if kind in self._open or self._shelves.has(kind) or not self._shelves.has(plain):
            return kind
        return plain if len(self._store.images.indexed()) >= builder.SERVING_IMAGES else kind

    @cached_property
    def _spare(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="lcbir-", ignore_cleanup_errors=True)

    def _kind(self, match: str, typed: bool) -> IndexKind:
        """Marks alone gain from words too, once every image has them, unless looks are meant."""
        descriptor = DESCRIPTORS[match]
        return IndexKind(descriptor, typed or (descriptor.learned and self.coverage.complete()))
