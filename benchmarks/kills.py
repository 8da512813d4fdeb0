"""Killing a process at random while it works and marks, and checking what is left.

A *victim* is forked with its networks loaded. It works in a thread and commits constantly, so that
kills land in the middle of real work.
"""

import os
import random
import shutil
import signal
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from lcbir import Collection, Mark
from lcbir._workers import passes, pools
from tests.helpers import ROOT, contents, paint_folder, photos

# How many photos a collection starts with, and how many more its zip holds.
PHOTOS = 6
# The victim's pause between two marks, which spreads them over its work.
MARK_INTERVAL_SECONDS = 0.005


class FinalState(NamedTuple):
    """All that must be the same once a kind of work is finished, however often it was killed."""

    marks: list[Mark]
    hits: int
    exported_files: list[str]
    stored_rows: object


class VictimReport(NamedTuple):
    """The ids of the photos whose marks a victim saved, and how long it took if it finished."""

    marked_ids: set[str]
    seconds: float | None


class KillTrial:
    """Each kind of work that is killed, with a prepared collection for it to start from."""

    def __init__(self, work_folder: Path, features: str) -> None:
        self._directory = work_folder / "live"
        self._exports = work_folder / "exports"
        self._starts = work_folder / "starts"
        folder = paint_folder(work_folder / "photos", PHOTOS)
        more = paint_folder(work_folder / "more", PHOTOS, first=50)
        archive = shutil.make_archive(str(more), "zip", more)
        self.jobs: dict[str, Callable[[Collection], object]] = {
            "adding": lambda collection: collection.add(archive),
            "removing": lambda collection: collection.remove(folder="more.zip"),
            "migrating": lambda collection: None,  # opening the collection does it
            "redescribing": lambda collection: collection.redescribe(),
            "exporting a zip": lambda collection: self._export(collection, "out.zip"),
            "exporting a folder": lambda collection: self._export(collection, "out"),
        }
        if features != "classic":
            self.jobs["words"] = lambda collection: collection.index_words()
        shutil.unpack_archive(ROOT / "tests/fixtures/format-1-history.zip", work_folder / "old")
        shutil.copytree(work_folder / "old" / "deep", self._starts / "migrating")
        for kind in self.jobs.keys() - {"migrating"}:
            collection = Collection.open(self._starts / kind, features)
            collection.add([folder, archive] if kind == "removing" else [folder])
            for photo in photos(collection)[::2]:
                collection.search("discs").mark(photo.id, box=(0.1, 0.1, 0.6, 0.6))
            _close(collection)

    def reset(self, kind: str) -> None:
        """Go back to the state before that kind of work."""
        for folder in (self._directory, self._exports):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self._starts / kind, self._directory)

    def run_victim(self, kind: str, kill_after: float | None) -> VictimReport:
        """Fork a process that does the work, and kill it after so many seconds if any are given."""
        read_end, write_end = os.pipe()
        victim = os.fork()
        if not victim:
            try:
                self._work_and_mark(kind, write_end)
            finally:
                os._exit(0)
        os.close(write_end)
        with os.fdopen(read_end) as pipe:
            pipe.readline()  # it has started
            if kill_after is not None:
                time.sleep(kill_after)
                os.kill(victim, signal.SIGKILL)
            messages = [line.split() for line in pipe]
        os.waitpid(victim, 0)
        marked_ids = {value for event, value in messages if event == "marked"}
        seconds = next((float(value) for event, value in messages if event == "finished"), None)
        return VictimReport(marked_ids, seconds)

    def read_victims_marks(self) -> set[str]:
        """Return the ids of the photos that the victim's search has marks on."""
        collection = Collection.open(self._directory, create=False)
        marked_ids = {mark.image for mark in collection.search("victim").marks()}
        _close(collection)
        return marked_ids

    def finish(self, kind: str) -> FinalState:
        """Check the database, do the work or the rest of it, and return the state after that."""
        collection = Collection.open(self._directory, create=False)
        store = collection._backend.store
        assert store.database.fetch_rows("PRAGMA integrity_check") == [("ok",)]
        assert store.database.fetch_rows("PRAGMA foreign_key_check") == []
        if "victim" in collection.searches():
            collection.search("victim").delete()
        # These two are errors if they are done twice.
        is_exported = bool(self._list_exported())
        is_removed = kind == "removing" and len(collection) <= PHOTOS
        if not (is_exported or is_removed):
            self.jobs[kind](collection)
        store.delete_unused()
        search = collection.search("discs", create=False)
        state = FinalState(
            search.marks(), len(search.rank()), self._list_exported(), contents(collection)
        )
        _close(collection)
        return state

    def _work_and_mark(self, kind: str, pipe: int) -> None:
        """Be the victim: do the work while a thread marks photos, and report both to the pipe."""
        os.write(pipe, b"started\n")
        began = time.monotonic()
        collection = Collection.open(self._directory)
        search = collection.search("victim")

        def mark_photos() -> None:
            for photo in photos(collection)[:PHOTOS]:
                search.mark(photo.id)
                os.write(pipe, f"marked {photo.id}\n".encode())
                time.sleep(MARK_INTERVAL_SECONDS)

        threading.Thread(target=mark_photos).start()
        self.jobs[kind](collection)
        os.write(pipe, f"finished {time.monotonic() - began:.6f}\n".encode())

    def _export(self, collection: Collection, name: str) -> None:
        collection.search("discs").export(self._exports / name, "yolo", which="marked")

    def _list_exported(self) -> list[str]:
        if (self._exports / "out.zip").exists():
            return zipfile.ZipFile(self._exports / "out.zip").namelist()
        return sorted(path.name for path in self._exports.glob("out/**/*"))


def run_kills(work_folder: Path, count: int, features: str) -> dict[str, object]:
    """Kill victims until `count` kills have landed during their work, and return the counts."""
    rng = random.Random(0)
    kills_during = Counter[str]()
    marks_kept = 0
    with (
        patch.object(passes, "COMMIT_SECONDS", 0),
        patch.object(pools.LocalWorkers, "submit", _submit_to_a_thread),
    ):
        trial = KillTrial(work_folder, features)
        expected_states = {}
        durations = {}
        for kind in trial.jobs:
            trial.reset(kind)
            expected_states[kind] = trial.finish(kind)
            trial.reset(kind)
            seconds = trial.run_victim(kind, kill_after=None).seconds
            assert seconds, f"{kind} failed with no kill"
            durations[kind] = seconds
        kinds = cycle(trial.jobs)
        while kills_during.total() < count:
            kind = next(kinds)
            trial.reset(kind)
            report = trial.run_victim(kind, kill_after=rng.random() * durations[kind])
            if report.seconds is None:
                kills_during[kind] += 1
            marks_kept += len(report.marked_ids)
            assert report.marked_ids <= trial.read_victims_marks(), kind
            assert trial.finish(kind) == expected_states[kind], kind
    return {"kills_during": kills_during, "marks_acknowledged_and_kept": marks_kept}


def _submit_to_a_thread(_: object, work: pools.Work, payloads: list[object]) -> object:
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, payloads)


def _close(collection: Collection) -> None:
    collection._backend.store.database.close()
