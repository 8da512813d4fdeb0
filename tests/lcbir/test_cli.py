import json
import subprocess
import sys

import pytest

from tests.helpers import assert_one_sentence, lcbir, paint_folder


def test_index_then_search(tmp_path):
    folder = paint_folder(tmp_path / "photos", 12)
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff no more")
    indexed = lcbir("index", "mine", folder, "--features", "classic")
    assert (indexed.returncode, indexed.stdout) == (0, "")
    assert "broken.jpg: its header is damaged" in indexed.stderr
    assert "12 added, 1 skipped" in indexed.stderr

    likes = ["--like", folder / "000-disc.png", "--like", folder / "003-disc.png"]
    found = lcbir("search", "mine", *likes, "--top", 2, "--json", "--save", "discs")
    hits = json.loads(found.stdout)
    assert list(hits[0]) == ["id", "path", "score", "is_match", "box", "boxes"]
    assert {hit["path"] for hit in hits} == {str(folder / f"00{i}-disc.png") for i in (6, 9)}
    assert lcbir("search", "mine", "--save", "discs").stdout.split()[2] == hits[0]["path"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["search", "nothing", "--like", "a.jpg"], ["no collection", "lcbir index"]),
        (["search", "paintings"], ["--like"]),
        (["search", "paintings", "--like", "a.jpg"], ["a.jpg", "no such file"]),
        (["search", "paintings", "--like", "a.jpg", "--method", "x"], ["il-smil"]),
        (["index", "nothing", "nowhere"], ["nowhere", "check the path"]),
        (["serve", "--host", "0.0.0.0"], ["LCBIR_PASSWORD"]),
    ],
)
def test_mistakes_get_one_sentence_and_make_nothing(paintings, home, arguments, words):
    assert_one_sentence(lcbir(*arguments, stdin=subprocess.DEVNULL), *words)
    assert not (home / "collections" / "nothing").exists()


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "lcbir", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "PIL", "streamlit", "sklearn"}
