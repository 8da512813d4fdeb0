"""Choosing the index that a search uses, and whether to open, update or rebuild it."""

import atexit
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lcbir._core.errors import LcbirError, check_choice, translate_disk_errors
from lcbir._core.jobs import Job
from lcbir._core.progress import Progress
from lcbir._index import builder
from lcbir._index.index import Index
from lcbir._index.index_store import IndexStore, OpenedIndex
from lcbir._index.snapshot import IndexKind
from lcbir._index.word_coverage import WordCoverage
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import DESCRIPTORS, list_matchable

logger = logging.getLogger(__name__)


class BackgroundRebuild(NamedTuple):
    """A rebuild in a thread of its own, and the database's generation when it began."""

    job: Job
    generation: str


class IndexManager:
    """A collection's indexes, which are shared by every thread that has the collection.

    A `descriptor` is given by its name, or as None for the default.
    `get` and `prepare` pass on a `DamagedFeaturesError`, so that the caller can repair and retry.
    """

    def __init__(self, store: Store) -> None:
        self.coverage = WordCoverage(store)
        self._store = store
        self._index_store = IndexStore(store, store.directory)
        self._lock = threading.Lock()
        self._open_indexes: dict[IndexKind, OpenedIndex] = {}
        self._rebuilds: dict[IndexKind, BackgroundRebuild] = {}

    def list_descriptors(self) -> list[str]:
        """Return the descriptors that a search can match by, the default first."""
        stored = self._store.feature_versions.read_current().descriptors
        names = [name for name in list_matchable() if name in stored]
        if not names:
            raise LcbirError(
                f"This lcbir has none of the collection's descriptors ({', '.join(stored)}): "
                "upgrade lcbir, or run `lcbir redescribe` on the collection."
            )
        return names

    def check_descriptor(self, descriptor: str | None) -> str | None:
        """Check a descriptor's name, and return it as settings hold it: None for the default."""
        if descriptor is None:
            return None
        check_choice("way of matching", descriptor, list_matchable())
        names = self.list_descriptors()
        if descriptor not in names:
            option = " --features deep" if DESCRIPTORS[descriptor].learned else ""
            raise LcbirError(
                f"This collection can match by {' or '.join(names)} only: to match by "
                f"{descriptor}, run `lcbir redescribe{option}` on it."
            )
        return None if descriptor == names[0] else descriptor

    def get(
        self, descriptor: str | None, progress: Progress, *, needs_words: bool = False
    ) -> Index:
        """Return an index of every image that has the descriptor so far, and words if needed.

        Where an outgrown index, or one without words, can serve, that is returned, and a better
        one is built in the background.
        """
        if needs_words and not self.coverage.count():
            raise self.coverage.make_error()
        best_kind = self._choose_kind(descriptor or self.list_descriptors()[0], needs_words)
        kind = best_kind if needs_words else self._choose_interim_kind(best_kind)
        opened = self._run_with_fallback(partial(self._get_usable, kind, progress))
        if opened.is_outgrown or kind != best_kind:
            self._start_background_rebuild(best_kind)
        return opened.index

    def prepare(self, progress: Progress) -> None:
        """Build now the default index that `get` would arrive at, and delete the unused ones."""
        kind = self._choose_kind(self.list_descriptors()[0], needs_words=False)
        self._run_with_fallback(partial(self._get_fresh, kind, progress))
        self.delete_unused()

    def release(self) -> None:
        """Stop any rebuild, and let go of the mapped files, which Windows would not move."""
        while self._rebuilds:
            _, rebuild = self._rebuilds.popitem()
            rebuild.job.stop()
        self._open_indexes = {}

    def delete(self) -> None:
        """Delete all the indexes."""
        self.release()  # Windows deletes no file that is mapped
        self._index_store.delete_all()

    def delete_unused(self) -> None:
        """Delete the indexes that no search would use."""
        names = self.list_descriptors()
        used = {self._choose_kind(descriptor, needs_words=False) for descriptor in names}
        if self.coverage.has_started():
            used |= {self._choose_kind(descriptor, needs_words=True) for descriptor in names}
        used |= {self._choose_interim_kind(kind) for kind in used}
        with self._lock, suppress(OSError):
            self._open_indexes = {
                kind: opened for kind, opened in self._open_indexes.items() if kind in used
            }
            self._index_store.delete_others(used)

    def _choose_kind(self, name: str, needs_words: bool) -> IndexKind:
        """Return the best kind of index for a search.

        A search by marks alone gains from the words too, once every image has them, unless it
        matches by appearance.
        """
        descriptor = DESCRIPTORS[name]
        with_words = needs_words or (descriptor.learned and self.coverage.is_complete())
        return IndexKind(descriptor, with_words)

    def _choose_interim_kind(self, kind: IndexKind) -> IndexKind:
        """Return the kind that serves a search by marks until this kind is built."""
        if kind in self._open_indexes or self._index_store.has(kind):
            return kind
        without_words = replace(kind, with_words=False)
        if not self._index_store.has(without_words):
            return kind
        is_slow_to_build = len(self._store.images.list_indexed()) >= builder.SERVING_IMAGES
        return without_words if is_slow_to_build else kind

    def _get_usable(
        self, kind: IndexKind, progress: Progress, index_store: IndexStore
    ) -> OpenedIndex:
        """Return an up-to-date index in the cheapest way. It may be outgrown."""
        with self._lock:
            opened = (
                self._get_open_index(kind)
                or index_store.open(kind)
                or index_store.update(kind, progress)
            )
            if opened:
                self._open_indexes[kind] = opened
                return opened
        return self._rebuild(kind, progress, index_store)

    def _get_fresh(
        self, kind: IndexKind, progress: Progress, index_store: IndexStore
    ) -> OpenedIndex:
        """Return an up-to-date index that is not outgrown, even if that takes a rebuild."""
        with self._lock:
            opened = self._get_open_index(kind) or index_store.open(kind)
            if opened and not opened.is_outgrown:
                self._open_indexes[kind] = opened
                return opened
        del opened  # Windows deletes no file that is mapped, and a rebuild replaces these
        return self._rebuild(kind, progress, index_store)

    def _get_open_index(self, kind: IndexKind) -> OpenedIndex | None:
        """Return the index that is in memory, unless it is out of date or damaged."""
        opened = self._open_indexes.get(kind)
        if opened and opened.generation == self._store.read_generation() and opened.index.is_intact:
            return opened
        return None

    def _rebuild(self, kind: IndexKind, progress: Progress, index_store: IndexStore) -> OpenedIndex:
        """Rebuild an index. The thread lock is free meanwhile, so that other rankings go on."""
        opened = index_store.rebuild(kind, progress)
        with self._lock:
            self._open_indexes[kind] = opened
        return opened

    def _run_with_fallback(self, get_index: Callable[[IndexStore], OpenedIndex]) -> OpenedIndex:
        """Use the collection's folder, or a temporary one if its disk is full or read-only."""
        with translate_disk_errors():
            try:
                return get_index(self._index_store)
            except OSError:
                return get_index(self._temporary_index_store)

    @cached_property
    def _temporary_index_store(self) -> IndexStore:
        # The folder is deleted when this attribute goes.
        self._temporary_folder = TemporaryDirectory(prefix="lcbir-", ignore_cleanup_errors=True)
        return IndexStore(self._store, Path(self._temporary_folder.name))

    def _start_background_rebuild(self, kind: IndexKind) -> None:
        """Start a rebuild, unless one is running or has failed on the collection as it is now."""
        with self._lock:
            generation = self._store.read_generation()
            last = self._rebuilds.get(kind)
            if last and (last.job.running or last.generation == generation):
                return
            job = Job.start(partial(self._rebuild_in_background, kind))
            self._rebuilds[kind] = BackgroundRebuild(job, generation)
            atexit.register(job.stop)  # native code must not be running when Python ends

    def _rebuild_in_background(self, kind: IndexKind, progress: Progress) -> None:
        """Rebuild an index and log a failure, since nobody waits for the result.

        Another program may delete the collection meanwhile. That is no failure, and leaves nothing.
        """

        def check_and_report(stage: str, done: int, total: int) -> None:
            self._store.check_exists()
            progress(stage, done, total)

        try:
            with translate_disk_errors():
                self._get_fresh(kind, check_and_report, self._index_store)
        except LcbirError as error:
            if self._store.database.path.exists():
                logger.warning("The old search index stays in use. %s", error)
        finally:
            if not self._store.database.path.exists():
                self._index_store.delete_leftovers()
