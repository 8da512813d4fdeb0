"""Where exports go, and disks that are full, read-only or damaged."""

import csv
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from lcbir import Collection, LcbirError
from lcbir._core.errors import UnwritableError
from lcbir._exchange.export.formats import list_formats
from lcbir._index import faiss_setup
from lcbir._storage import connections
from tests.helpers import (
    ROOT,
    assert_one_sentence,
    discs,
    encoded,
    lcbir_process,
    paint_folder,
    put,
)

# Sends itself a signal while an export writes its files, or while it moves them into place.
DYING = """
import os, sys
from lcbir._cli import main
from lcbir._core.types import Photo
from lcbir._exchange import output
def die(*_):
    os.kill(os.getpid(), int(sys.argv[1]))
if sys.argv[2] == "moving":
    output._move_contents_up = die
else:
    Photo.read_original = die
main(["export", "paintings", "discs", sys.argv[3], "--format", "copies", "--marked"])
"""


@pytest.fixture
def search(paintings, painted):
    return discs(paintings, painted)


def limit_file_size(size=0):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "when", "name", "left"),
    [
        (signal.SIGKILL, "writing", "a.zip", 0),
        (signal.SIGKILL, "writing", "a", 1),
        (signal.SIGKILL, "writing", ".", 1),
        (signal.SIGTERM, "writing", "a", 0),
    ],
)
def test_a_killed_export_is_not_there_and_blocks_no_retry(search, tmp_path, stop, when, name, left):
    (folder := tmp_path / "exports").mkdir()
    assert subprocess.call([sys.executable, "-c", DYING, str(int(stop)), when, folder / name])
    assert [path.name[0] for path in folder.iterdir()] == ["."] * left
    search.export(folder / name, "copies", which="marked")
    assert list(folder.glob(".*")) == []


@pytest.mark.slow
def test_an_export_killed_at_its_last_step_is_completed(search, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    assert subprocess.call([sys.executable, "-c", DYING, "9", "moving", folder])
    with pytest.raises(LcbirError, match="exists already"):
        search.export(folder, "copies", which="marked")
    assert (len(list(folder.rglob("*.png"))), list(folder.glob(".*"))) == (4, [])


@pytest.mark.parametrize(
    "name",
    [
        "collection.db",
        "collection.db-wal",
        "Collection.DB",
        "cache/x",
        "originals",
        "indexing.lock",
    ],
)
def test_no_export_replaces_a_collections_files_or_a_photo(search, paintings, tmp_path, name):
    photo = paint_folder(tmp_path / "photos", 1) / "000-disc.png"
    (tmp_path / "link").symlink_to(paintings.directory / name)
    os.link(paintings.directory / "collection.db", tmp_path / "hard")
    for out in (paintings.directory / name, tmp_path / "link", tmp_path / "hard", photo):
        for write in (
            lambda out: search.export(out, "csv", overwrite=True),
            lambda out: search.export(out, "copies", overwrite=True),
            lambda out: search.save(out, overwrite=True),
            lambda out: paintings.export_dataset(out, "coco", overwrite=True),
        ):
            with pytest.raises(LcbirError, match="no export replaces"):
                write(out)
    search.export(paintings.directory / "beside.csv", "csv")


def test_an_export_goes_through_a_link_or_a_pipe(search, tmp_path):
    (tmp_path / "real.csv").touch()
    (tmp_path / "link.csv").symlink_to("real.csv")
    (tmp_path / "folder").symlink_to("elsewhere")
    search.export(tmp_path / "link.csv", "csv", overwrite=True)
    search.export(tmp_path / "folder", "copies")
    assert (tmp_path / "elsewhere" / "index.csv").exists()
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        read = threads.submit((tmp_path / "pipe").read_bytes)
        search.export(tmp_path / "pipe", "csv")
    assert read.result() == (tmp_path / "real.csv").read_bytes() != b""


@pytest.mark.slow
def test_standard_output_takes_any_export_and_any_name(search, paintings, tmp_path):
    paintings.add(put(tmp_path / "more", {"写真.png": 99}))
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}

    def printed(*arguments):
        command = [sys.executable, "-m", "lcbir", *arguments]
        return subprocess.check_output(command, env=windows, cwd=tmp_path)

    assert "写真" in printed("search", "paintings", "--save", "discs", "--top", "99").decode()
    data = printed("export", "paintings", "discs", "-", "--marked", "--format", "copies")
    assert len(zipfile.ZipFile(io.BytesIO(data)).namelist()) == 6
    assert not (tmp_path / "-").exists()


def test_odd_files_stop_no_export(tmp_path):
    line = encoded(Image.linear_gradient("L").rotate(90).resize((70_000, 1)))
    folder = put(
        tmp_path / "photos", {"irrelevant": 0, "line.png": line, "no.png": 1, "notes.txt": 2}
    )
    (collection := Collection.named("c", "classic")).add(folder)
    search = collection.search("s")
    for path in folder.iterdir():
        search.mark(path, path.name != "no.png", box=(0, 0, 1, 1))
    for kind in list_formats().keys() - {"clips"}:
        assert search.export(tmp_path / kind, kind, which="marked").skipped == []
    for kind in list_formats(datasets_only=True):
        assert collection.export_dataset(tmp_path / f"set-{kind}", kind).photos == 4
    (exported_line,) = tmp_path.glob("yolo/images/*/line.png")
    assert Image.open(exported_line).size == (70_000, 1)
    with pytest.raises(LcbirError, match="top is -1"):
        search.export(tmp_path / "top", "csv", which="top", top=-1)


@pytest.mark.slow
@pytest.mark.parametrize("state", ["closed", "killed", "format 1"])
def test_marks_are_exported_from_a_disk_that_takes_no_byte(search, paintings, tmp_path, state):
    """A limit on every file's size stands for the disk, since permissions do not stop root."""
    directory = tmp_path / "classic"
    if state == "format 1":
        shutil.unpack_archive(ROOT / "tests/fixtures/format-1-history.zip", tmp_path)
    else:
        if state == "closed":
            paintings._backend.store.database.close()
        shutil.copytree(
            paintings.directory, directory, ignore=shutil.ignore_patterns("*-shm", "cache")
        )
    before = (directory / "collection.db").read_bytes()
    result = lcbir_process(
        "export", directory, "discs", "-", "--marked", preexec_fn=limit_file_size()
    )
    marks = [row["mark"] for row in csv.DictReader(io.StringIO(result.stdout))]
    assert (len(marks), marks.count("irrelevant")) == ((3, 2) if state == "format 1" else (4, 1)), (
        result.stderr
    )
    assert (directory / "collection.db").read_bytes() == before


def test_a_collection_that_was_only_readable_takes_marks_once_it_can(search, painted, monkeypatch):
    def refuse(path):
        raise UnwritableError("The disk is full.")

    with monkeypatch.context() as disk:
        disk.setattr(connections, "open_for_writing", refuse)
        again = Collection.named("paintings").search("discs")
        assert again.rank() == search.rank()
        with pytest.raises(LcbirError, match="full"):
            again.mark(painted / "002.png")
    again.mark(painted / "002.png")
    assert len(search.marks()) == 5


@pytest.mark.slow
def test_creating_a_collection_on_a_full_disk_gets_a_message(painted):
    result = lcbir_process(
        "index", "new", painted, "--features", "classic", preexec_fn=limit_file_size(9000)
    )
    assert_one_sentence(result, "free space")
    assert Collection.names() == []


def test_ranking_in_threads_leaves_other_warnings_on(search):
    search.rank("il-smil")
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(search.rank, ["il-smil"] * 20))
    assert warnings.filters == before


def test_a_collection_is_deleted_under_its_lock_with_nothing_mapped(
    search, paintings, painted, monkeypatch
):
    search.rank()
    seen, other = [], Collection.named("paintings")

    def indexer_meanwhile():
        def give_up(stage, *_):
            raise TimeoutError(stage)

        with pytest.raises(LcbirError, match="Waiting for other indexing"):
            other.add(painted, progress=give_up)
        seen.append(paintings._backend.indexes._open_indexes)

    monkeypatch.setattr(paintings._backend.store.originals, "delete_all", indexer_meanwhile)
    paintings.delete()
    assert (seen, paintings.directory.exists()) == ([{}], False)


def test_macos_gets_full_syncs_and_faiss_in_one_thread(paintings, monkeypatch):
    assert paintings._backend.store.database.fetch_value("PRAGMA fullfsync") == 1
    faiss, asked = faiss_setup.import_faiss(), []
    monkeypatch.setattr(faiss, "omp_set_num_threads", asked.append)
    monkeypatch.setattr(sys, "platform", "darwin")
    faiss_setup.import_faiss()
    assert asked == [1]


def test_an_export_replaces_no_sidecar_and_nothing_saved_meanwhile(search, tmp_path):
    (tmp_path / "a.xmp").write_text("edits")
    with pytest.raises(LcbirError, match="no export replaces"):
        search.export(tmp_path / "a.xmp", "csv", overwrite=True)
    (out := tmp_path / "out").mkdir()
    search.export(out, "copies", progress=lambda *_: (out / "index.csv").write_text("mine"))
    assert ((out / "index.csv").read_text(), len(list(out.glob("*/index.csv")))) == ("mine", 1)


@pytest.mark.slow
@pytest.mark.parametrize("command", [["list"], ["export", "paintings", "discs", "-"]])
def test_an_output_that_is_full_gets_a_sentence_and_a_closed_one_none(search, command):
    command = [sys.executable, "-m", "lcbir", *command]
    with open("/dev/full", "w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "free space" in result.stderr.splitlines()[-1]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"failed" not in process.stderr.read()
