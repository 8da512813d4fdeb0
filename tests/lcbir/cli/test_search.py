import json
import subprocess
import sys

import pytest

from lcbir import Collection
from lcbir._core.types import Threshold
from tests.helpers import (
    DISC,
    assert_one_sentence,
    configure,
    dated,
    execute,
    find_photo,
    lcbir,
    paint_folder,
    painting,
    put,
    read_settings,
    sample,
)


def test_index_then_search(tmp_path):
    folder = paint_folder(tmp_path / "photos", 12)
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff no more")
    indexed = lcbir("index", "mine", folder, "--features", "classic")
    assert (indexed.returncode, indexed.stdout) == (0, "")
    assert "broken.jpg: its header cannot be understood" in indexed.stderr
    assert "12 added, 1 skipped" in indexed.stderr

    likes = ["--like", folder / "000-disc.png", "--like", folder / "003-disc.png"]
    found = lcbir("search", "mine", *likes, "--top", 2, "--json", "--save", "discs")
    hits = json.loads(found.stdout)
    assert list(hits[0]) == ["id", "path", "score", "is_match", "box", "boxes", "taken"]
    assert {hit["path"] for hit in hits} == {str(folder / f"00{i}-disc.png") for i in (6, 9)}
    assert lcbir("search", "mine", "--save", "discs").stdout.split()[2] == hits[0]["path"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["search", "nothing", "--like", "a.jpg"], ["no collection", "lcbir index"]),
        (["search", "paintings"], ["--like"]),
        (["search", "paintings", "--like", "a.jpg"], ["a.jpg", "no such file"]),
        (["search", "paintings", "--like", "a.jpg", "--method", "x"], ["il-smil"]),
        (["search", "paintings", "--like", "a.jpg", "--save", "new"], ["no such file"]),
        (["search", "paintings", "--like", sample(1), "--unlike", sample(1)], ["both"]),
        (["search", "paintings", "--like", sample(1), "--save", "new", "--match", "x"], ["'x'"]),
        (["remove", "paintings"], ["--missing"]),
        (["remove", "paintings", sample(1)], ["not in this collection"]),
        (["remove", "paintings", "--folder", "nowhere"], ["nowhere"]),
        (["redescribe", "paintings", "--features", "x"], ["deep, fine, classic"]),
        (["index", "nothing", "nowhere"], ["nowhere", "check the path"]),
        (["serve", "--host", "0.0.0.0"], ["LCBIR_PASSWORD"]),
    ],
)
def test_mistakes_get_one_sentence_and_make_nothing(paintings, home, arguments, words):
    assert_one_sentence(lcbir(*arguments), *words)
    assert not (home / "collections" / "nothing").exists()
    assert (len(paintings), paintings.searches()) == (30, [])
    assert not (paintings.directory / "originals").exists()


def test_naming_a_marked_file_again_keeps_its_box(paintings, painted):
    paintings.search("s").mark(painted / "000-disc.png", box=DISC)
    assert lcbir("search", "paintings", "--like", painted / "000-disc.png", "--save", "s").stdout
    assert [mark.boxes for mark in paintings.search("s").marks()] == [(DISC,)]


def test_a_mistyped_option_beside_new_words_keeps_the_threshold(worded_paintings):
    search = worded_paintings.search("s")
    search.words = "red"
    configure(search, threshold=Threshold(0.7))
    result = lcbir("search", "worded paintings", "--save", "s", "--words", "blue", "--since", "x")
    assert_one_sentence(result, "'x'")
    assert (search.words, read_settings(search).threshold.score) == ("red", 0.7)


def test_a_damaged_photo_far_down_the_list_is_repaired(paintings, painted, monkeypatch):
    monkeypatch.setattr("lcbir._api.hit.CHECKED_HITS", 2)
    command = "search", "paintings", "--like", painted / "000-disc.png", "--top", 20, "--json"
    before = json.loads(lcbir(*command).stdout)
    number = find_photo(paintings, before[-1]["id"]).number
    sql = f"UPDATE regions SET labels = x'00' WHERE image = {number}"
    execute(paintings.directory / "collection.db", sql)
    after = json.loads(lcbir(*command).stdout)
    assert after == [row | {"score": pytest.approx(row["score"], abs=1e-6)} for row in before]


def test_describe_reads_the_dates_that_an_upgraded_collection_lacks(tmp_path):
    put(tmp_path / "photos", {"a.jpg": dated(painting(0), "2020:05:06 07:08:09")})
    lcbir("index", "old", tmp_path / "photos", "--features", "classic")
    execute(Collection.named("old").directory / "collection.db", "UPDATE images SET taken = NULL")
    assert "first: 2020-05-06" in lcbir("describe", "old").stdout


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "lcbir", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "PIL", "streamlit", "sklearn"}
