"""Processes that are killed, crash or run out of disk, and that work side by side."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from lcbir import Collection, LcbirError
from lcbir._ingest.extract import extract_features
from tests.helpers import ROOT, contents, execute, lcbir_process, paint_folder, photos, wait_until

INDEX = [sys.executable, "-m", "lcbir", "index"]
# Forks a victim for each line read, so that fifty kills need not pay for fifty start-ups. It
# extracts in a thread and commits constantly, so that kills land in the middle of real work.
VICTIMS = """
import os, sys, threading, loky, onnxruntime
from concurrent.futures import ThreadPoolExecutor
from lcbir import Collection
from lcbir._workers import passes
from lcbir._workers import pools
from tests.helpers import described, encoded, painting

described([encoded(painting(0))])  # loads what is loaded late
passes.COMMIT_SECONDS = 0
pools.LocalWorkers.submit = lambda self, work, files: pool.submit(work, files)
for line in sys.stdin:
    if os.fork():
        os.wait()
        os.write(1, b"dead\\n")
        continue
    os.write(1, b"%d\\n" % os.getpid())
    pool, collection = ThreadPoolExecutor(1), Collection.open(sys.argv[1], "classic")
    work = [lambda: collection.add(sys.argv[2]), collection.redescribe][int(line) % 3 == 2]
    threading.Thread(target=work).start()
    search = collection.search(line)
    for photo in collection._backend.store.images.read_photos(range(1, len(collection) + 1)):
        search.mark(photo.id)
        os.write(1, photo.id.encode() + b"\\n")
    threading.Event().wait()
"""


@pytest.mark.slow
def test_fifty_random_kills_lose_nothing(tmp_path):
    folder, rng = paint_folder(tmp_path / "photos", 90), random.Random(0)
    source = shutil.make_archive(tmp_path / "photos", "zip", folder)
    command, acknowledged = [sys.executable, "-c", VICTIMS, tmp_path / "broken", source], {}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as parent:
        for kill in range(50):
            # However slow the machine, some victims live until they have added and marked.
            spared = kill % 9 == 3
            had = len(watched := Collection.open(tmp_path / "broken", "classic")) if spared else 0
            print(kill, file=parent.stdin, flush=True)
            victim = int(parent.stdout.readline())
            lines = [parent.stdout.readline()] if had else []
            if spared:
                wait_until(lambda had=had, watched=watched: len(watched) > min(had, 89))
            time.sleep(rng.choice([0.03, 0.3]) * rng.random())
            os.kill(victim, signal.SIGKILL)
            lines += iter(parent.stdout.readline, "dead\n")
            acknowledged[str(kill)] = {line[:-1] for line in lines}

    broken, whole = (Collection.open(tmp_path / name, "classic") for name in ("broken", "whole"))
    assert len(broken) > 0
    assert any(acknowledged.values())
    for name, ids in acknowledged.items():
        assert ids <= {mark.image for mark in broken.search(name).marks()}
    for collection in (broken, whole):
        collection.add([source])
        collection.redescribe()
    assert contents(broken) == contents(whole)
    for photo in photos(broken):
        assert photo.location.path.read_bytes() == (folder / photo.location.path.name).read_bytes()


@pytest.mark.slow
def test_kills_in_every_kind_of_work():
    command = [sys.executable, "-m", "benchmarks.faults", "kills", "--count", "18"]
    assert (
        sum(json.loads(subprocess.check_output(command, cwd=ROOT))["kills_during"].values()) == 18
    )


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker_and_resumes(tmp_path, stop):
    folder, collection = paint_folder(tmp_path / "photos", 100), Collection.named("c", "classic")
    command = [*INDEX, "c", folder, "--features", "classic", "--workers", "1"]
    # A shell that runs the tests in the background has them, and their children, ignore Ctrl-C.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as indexer:
        wait_until(lambda: len(collection))
        workers = psutil.Process(indexer.pid).children()
        indexer.send_signal(stop)
        messages = indexer.communicate(timeout=60)[1]
    assert indexer.returncode != 0
    assert "Traceback" not in messages
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    before = len(collection)
    assert collection.add([folder]).added == 100 - before > 0


def crash_on_poison(files, **options):
    if files[0].content.endswith(b"poison"):
        os.kill(os.getpid(), signal.SIGSEGV)
    return extract_features(files, **options)


@pytest.mark.slow
@pytest.mark.own_workers
def test_a_decoder_that_crashes_costs_only_its_file(tmp_path, monkeypatch):
    folder = paint_folder(tmp_path / "photos", 8)
    (folder / "003-disc.png").write_bytes((folder / "003-disc.png").read_bytes() + b"poison")
    monkeypatch.setattr("lcbir._ingest.add.extract_features", crash_on_poison)
    report = Collection.named("c", "classic").add([folder])
    ((name, reason),) = report.skipped
    assert (report.added, os.path.basename(name)) == (7, "003-disc.png")
    assert "crashed" in reason


@pytest.mark.slow
def test_a_full_disk_stops_with_a_sentence_and_the_next_run_finishes(paintings, painted, tmp_path):
    paintings.search("s").mark(painted / "001.png")
    folder = paint_folder(tmp_path / "more", 60, first=100)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    result = lcbir_process("index", "paintings", folder, preexec_fn=little_room)
    assert result.returncode == 1
    assert "free space" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    paintings.add([folder])
    assert len(paintings.search("s").rank(limit=None)) == 89


@pytest.mark.slow
def test_two_indexers_and_two_markers_do_not_collide(paintings, painted, tmp_path):
    folder = paint_folder(tmp_path / "more", 60, first=100)
    indexers = [subprocess.Popen([*INDEX, "paintings", folder]) for _ in range(2)]

    def review(files):
        search = Collection.named("paintings").search("shared")
        for file in files:
            search.mark(file)
            search.rank()
        while any(indexer.poll() is None for indexer in indexers):
            search.mark(files[0])
            search.rank()
            time.sleep(0.1)

    with ThreadPoolExecutor() as pool:
        list(pool.map(review, [sorted(painted.iterdir())[i::2] for i in (0, 1)]))
    assert [indexer.wait() for indexer in indexers] == [0, 0]
    assert (len(paintings), len(paintings.search("shared").rank(limit=None))) == (90, 60)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p.write_bytes(b""), "damaged"),
        (lambda p: p.write_bytes(b"x" * 5000), "damaged"),
        (lambda p: p.write_bytes(p.read_bytes()[:50_000]), "damaged"),
        (lambda p: p.write_bytes(p.read_bytes()[:8192].ljust(p.stat().st_size, b"x")), "damaged"),
        (lambda p: execute(p, "PRAGMA user_version = 99"), "newer lcbir"),
    ],
)
def test_a_database_that_cannot_be_trusted_is_refused_and_left_untouched(
    paintings, damage, message
):
    paintings._backend.store.database.close()
    damage(path := paintings.directory / "collection.db")
    before = path.read_bytes()
    with pytest.raises(LcbirError, match=message):
        Collection.named("paintings")
    assert path.read_bytes() == before
