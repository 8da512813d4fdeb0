"""Killing a process at random while it works and marks, and looking at what is left.

Victims are forked with their networks loaded, and work in a thread and commit constantly, so that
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
from unittest.mock import patch

from lcbir import Collection
from lcbir._workers import passes, pools
from tests.helpers import ROOT, contents, paint_folder

PHOTOS = 6


class Trial:
    """`stages` are the collections that each kind of work starts from."""

    def __init__(self, work: Path, features: str) -> None:
        self.live, self.out, self._stages = work / "live", work / "out", work / "stages"
        zipped = shutil.make_archive(
            str(work / "more"), "zip", paint_folder(work / "more", PHOTOS, 50)
        )
        folder = paint_folder(work / "photos", PHOTOS)
        self.jobs: dict[str, Callable[[Collection], object]] = {
            "adding": lambda collection: collection.add(zipped),
            "removing": lambda collection: collection.remove(folder="more.zip"),
            "migrating": lambda collection: None,
            "redescribing": lambda collection: collection.redescribe(),
            "exporting a zip": lambda collection: self._export(collection, "out.zip"),
            "exporting a folder": lambda collection: self._export(collection, "out"),
        }
        if features != "classic":
            self.jobs["words"] = lambda collection: collection.index_words()
        shutil.unpack_archive(ROOT / "tests/fixtures/format-1-history.zip", work / "old")
        shutil.copytree(work / "old" / "deep", self._stages / "migrating")
        for kind in self.jobs.keys() - {"migrating"}:
            collection = Collection.open(self._stages / kind, features)
            collection.add([folder, *[zipped] * (kind == "removing")])
            for photo in collection.members()[::2]:
                collection.search("discs").mark(photo.id, box=(0.1, 0.1, 0.6, 0.6))
            collection._backend.store.database.close()

    def reset(self, kind: str) -> None:
        for folder in (self.live, self.out):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self._stages / kind, self.live)

    def finish(self, kind: str) -> tuple[object, ...]:
        """Do the work, or the rest of it, and return all that should then be the same."""
        collection = Collection.open(self.live, create=False)
        assert collection._backend.store.database.rows("PRAGMA integrity_check") == [("ok",)]
        assert collection._backend.store.database.rows("PRAGMA foreign_key_check") == []
        if "victim" in collection.searches():
            collection.search("victim").delete()
        if not self._exported() and (kind != "removing" or len(collection) > PHOTOS):
            self.jobs[kind](collection)
        collection._backend.store.free()
        search = collection.search("discs", create=False)
        state = search.marks(), len(search.rank()), self._exported(), contents(collection)
        collection._backend.store.database.close()
        return state

    def kill(self, kind: str, after: float | None) -> tuple[set[str], float | None]:
        """Return the marks that a victim acknowledged, and how long its work took if it ended."""
        reading, writing = os.pipe()
        if not (victim := os.fork()):
            try:
                self._work_and_mark(kind, writing)
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            pipe.readline()
            if after is not None:
                time.sleep(after)
                os.kill(victim, signal.SIGKILL)
            lines = pipe.read().split()
        os.waitpid(victim, 0)
        took = [float(line) for line in lines if "." in line]
        return {line for line in lines if "." not in line}, next(iter(took), None)

    def _work_and_mark(self, kind: str, pipe: int) -> None:
        os.write(pipe, b"started\n")
        began, collection = time.monotonic(), Collection.open(self.live)
        search, ended = collection.search("victim"), threading.Event()

        def mark() -> None:
            for photo in collection.members()[:PHOTOS]:
                search.mark(photo.id)
                os.write(pipe, f"{photo.id}\n".encode())
                ended.wait(0.005)

        threading.Thread(target=mark).start()
        self.jobs[kind](collection)
        os.write(pipe, f"{time.monotonic() - began:.6f}\n".encode())

    def _export(self, collection: Collection, name: str) -> None:
        collection.search("discs").export(self.out / name, "yolo", which="marked")

    def _exported(self) -> list[str]:
        if (self.out / "out.zip").exists():
            return zipfile.ZipFile(self.out / "out.zip").namelist()
        return sorted(path.name for path in self.out.glob("out/**/*"))


def kills(work: Path, count: int, features: str) -> dict[str, object]:
    rng, landed, acknowledged = random.Random(0), Counter[str](), 0
    with (
        patch.object(passes, "COMMIT_SECONDS", 0),
        patch.object(pools.LocalWorkers, "submit", _in_a_thread),
    ):
        trial, expected, seconds = Trial(work, features), {}, {}
        for kind in trial.jobs:
            trial.reset(kind)
            expected[kind] = trial.finish(kind)
            trial.reset(kind)
            took = trial.kill(kind, None)[1]
            assert took, f"{kind} failed with no kill"
            seconds[kind] = took
        kinds = cycle(trial.jobs)
        while landed.total() < count:
            trial.reset(kind := next(kinds))
            marked, took = trial.kill(kind, rng.random() * seconds[kind])
            landed[kind] += took is None
            acknowledged += len(marked)
            collection = Collection.open(trial.live, create=False)
            assert marked <= {mark.image for mark in collection.search("victim").marks()}, kind
            collection._backend.store.database.close()
            assert trial.finish(kind) == expected[kind], kind
    return {"kills_during": landed, "marks_acknowledged_and_kept": acknowledged}


def _in_a_thread(_: object, work: pools.Work, payloads: list[object]) -> object:
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, payloads)
