import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from lcbir import Collection, LcbirError
from lcbir._indexing.records import describe, unpack
from lcbir._storage import database as _database
from tests.helpers import ROOT, contents, lcbir, paint_folder, wait_until

INDEX = [sys.executable, "-m", "lcbir", "index"]
# Forks a victim for each line read, so that fifty kills need not pay for fifty start-ups. It
# describes in a thread and commits constantly, so that kills land in the middle of real work.
VICTIMS = """
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
from lcbir import Collection
from lcbir._indexing import add as _indexing
from lcbir._indexing import workers as _workers
from tests.helpers import encoded, painting

_indexing.describe([encoded(painting(0))], "classic", "cpu", 10**6)  # loads what is loaded late
_indexing.COMMIT_SECONDS = 0
_workers.LocalWorkers.submit = lambda self, work, files: pool.submit(work, files)
for line in sys.stdin:
    if os.fork():
        os.wait()
        os.write(1, b"dead\\n")
        continue
    os.write(1, b"%d\\n" % os.getpid())
    pool, collection = ThreadPoolExecutor(1), Collection.open(sys.argv[1], "classic")
    threading.Thread(target=collection.add, args=[sys.argv[2]]).start()
    search = collection.search(line)
    for number in range(1, len(collection) + 1):
        search.mark(collection._store.photos([number])[0].id)
        os.write(1, b"%d\\n" % number)
    threading.Event().wait()
"""


def test_fifty_random_kills_lose_nothing(tmp_path):
    folder, rng = paint_folder(tmp_path / "photos", 90), random.Random(0)
    source = shutil.make_archive(tmp_path / "photos", "zip", folder)
    command, acknowledged = [sys.executable, "-c", VICTIMS, tmp_path / "broken", source], {}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as parent:
        for kill in range(50):
            print(kill, file=parent.stdin, flush=True)
            victim = int(parent.stdout.readline())
            time.sleep(rng.choice([0.03, 0.3]) * rng.random())
            os.kill(victim, signal.SIGKILL)
            acknowledged[str(kill)] = {int(line) for line in iter(parent.stdout.readline, "dead\n")}

    broken, whole = (Collection.open(tmp_path / name, "classic") for name in ("broken", "whole"))
    assert len(broken) > 0
    assert any(acknowledged.values())
    for name, numbers in acknowledged.items():
        assert numbers <= broken.search(name)._marks.all().keys()
    for collection in (broken, whole):
        collection.add([source])
    assert contents(broken) == contents(whole)
    for photo in broken._store.photos(range(1, 91)):
        assert photo.place.path.read_bytes() == (folder / photo.place.path.name).read_bytes()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker_and_resumes(tmp_path, stop):
    folder, collection = paint_folder(tmp_path / "photos", 100), Collection.named("c", "classic")
    command = [*INDEX, "c", folder, "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as indexer:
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
    if files[0].endswith(b"poison"):
        os.kill(os.getpid(), signal.SIGKILL)
    return describe(files, **options)


def test_a_decoder_that_crashes_costs_only_its_file(tmp_path, monkeypatch):
    folder = paint_folder(tmp_path / "photos", 8)
    (folder / "003-disc.png").write_bytes((folder / "003-disc.png").read_bytes() + b"poison")
    monkeypatch.setattr("lcbir._indexing.add.describe", crash_on_poison)
    report = Collection.named("c", "classic").add([folder])
    ((name, reason),) = report.skipped
    assert (report.added, os.path.basename(name)) == (7, "003-disc.png")
    assert "crashed" in reason


def test_a_full_disk_stops_with_a_sentence_and_the_next_run_finishes(paintings, painted, tmp_path):
    paintings.search("s").mark(painted / "001.png")
    folder = paint_folder(tmp_path / "more", 60, first=100)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    result = lcbir("index", "paintings", folder, preexec_fn=little_room)
    assert result.returncode == 1
    assert "free space" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    paintings.add([folder])
    assert len(paintings.search("s").rank(limit=None)) == 89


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


@pytest.mark.parametrize("damage", ["delete", "truncate", "flip"])
def test_a_damaged_cache_is_rebuilt(paintings, painted, damage):
    paintings.search("s").mark(painted / "000-disc.png")
    expected = paintings.search("s").rank()
    for name in ("*.json", "*/space.npz", "*/regions", "*/sizes", "*/wholes"):
        (path,) = (paintings.directory / "cache").glob(name)
        data = path.read_bytes()
        path.unlink()
        if damage != "delete":
            path.write_bytes(data[:9] if damage == "truncate" else data[::-1])
        assert Collection.named("paintings").search("s").rank() == expected


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.write_bytes(b""), "damaged"),
        (lambda p: p.write_bytes(b"x" * 5000), "damaged"),
        (lambda p: p.write_bytes(p.read_bytes()[:50_000]), "damaged"),
        (lambda p: p.write_bytes(p.read_bytes()[:8192].ljust(p.stat().st_size, b"x")), "damaged"),
        (lambda p: execute(p, "PRAGMA user_version = 99"), "newer lcbir"),
        (lambda p: execute(p, "UPDATE settings SET value = 'other-7'"), "extractor 'other-7'"),
    ],
)
def test_a_database_that_cannot_be_trusted_is_refused_and_left_untouched(paintings, spoil, message):
    paintings._store.database.close()
    spoil(path := paintings.directory / "collection.db")
    before = path.read_bytes()
    with pytest.raises(LcbirError, match=message):
        Collection.named("paintings")
    assert path.read_bytes() == before


@pytest.fixture
def format_1(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "format-1.zip", tmp_path / "old")
    return tmp_path / "old"


@pytest.mark.parametrize("features", ["deep", "classic"])
def test_a_collection_in_format_1_opens_whole(format_1, features):
    collection = Collection.open(format_1 / features, create=False)
    search = collection.search("discs", create=False)
    marks = [(mark.relevant, mark.box) for mark in search._marks.all().values()]
    assert (len(collection), collection.features) == (9, features)
    assert marks == [(True, (0.6, 0.2, 0.9, 0.6)), (False, None), (True, None)]
    assert search._settings().method == "rw-svm"
    hits = search.rank()
    assert {hit.path.name for hit in hits[:2]} == {"003-disc.png", "006-disc.png"}
    assert all(hit.path.exists() for hit in hits)
    # Today's extractor must still describe a photo as the stored one did.
    (record,) = describe([hits[0].path.read_bytes()], features, "cpu", 10**6)
    stored = collection._store.descriptors([hits[0]._photo.number], "appearance")[0][0]
    assert (stored @ unpack(record.appearance, record.count).T).max(axis=1).mean() > 0.97
    assert search.undo()


def test_a_migration_is_applied_whole_or_not_at_all(format_1, monkeypatch):
    steps = _database.MIGRATIONS
    monkeypatch.setattr(_database, "MIGRATIONS", (*steps, "DELETE FROM marks; nonsense"))
    with pytest.raises(sqlite3.OperationalError):
        Collection.open(format_1 / "classic")
    monkeypatch.setattr(_database, "MIGRATIONS", (*steps, "CREATE TABLE later (x)"))
    database = Collection.open(format_1 / "classic")._store.database
    assert database.rows("SELECT * FROM later") == []
    assert database.value("SELECT count(*) FROM marks") == 3
