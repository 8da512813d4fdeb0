"""A search goes to another collection, to a file and back; marks come from a list."""

import json
import shutil
import zipfile

import pytest

from lcbir import Collection, LcbirError
from lcbir._core.types import make_mark
from tests.helpers import (
    DISC,
    assert_one_sentence,
    configure,
    discs,
    lcbir,
    marked_photos,
    paint_folder,
    painting,
    read_settings,
)

CORNER = (0.0, 0.0, 0.25, 0.5)


@pytest.fixture
def search(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    search.mark(painted / "003-disc.png", boxes=[DISC, CORNER])
    painting(99, disc=True).save(tmp_path / "outside.png")
    search.mark(tmp_path / "outside.png", box=DISC)
    configure(search, method="il-smil", parameters={"il-smil": {"gamma_a": 2.0}})
    (tmp_path / "outside.png").unlink()
    return search


@pytest.fixture
def later(tmp_path, painted):
    """Twelve other photos, and one that the first collection has too."""
    collection = Collection.named("later", "classic")
    collection.add([paint_folder(tmp_path / "later", 12, first=30), painted / "001.png"])
    return collection


def by_copy(search, collection, folder):
    return search.copy_to(collection)


def by_file(search, collection, folder):
    search.save(folder / "discs.lcbir")
    return collection.load_search(folder / "discs.lcbir")


@pytest.mark.parametrize("carry", [by_copy, by_file])
def test_a_search_arrives_whole_and_needs_nothing_it_left(
    search, later, carry, paintings, tmp_path
):
    made, marks = carry(search, later, tmp_path), search.marks()
    assert (made.name, made.marks(), read_settings(made)) == ("discs", marks, read_settings(search))
    paintings.delete()
    hits = Collection.named("later").search("discs").rank(None, None)
    assert ["disc" in hit.path.name for hit in hits] == [True] * 4 + [False] * 8
    assert (len(later), [one.external for one in marked_photos(made)].count(False)) == (13, 1)
    assert made.copy_to(later).name == "discs (2)"
    with pytest.raises(LcbirError, match="already a search 'discs'"):
        made.copy_to(later, name="discs")


def test_words_travel_and_wait_for_a_collection_that_has_them(worded, later):
    (search := worded.search("mills")).words = "a windmill"
    there = search.copy_to(later)
    assert (there.words, there.summary().has_unused_words) == (None, True)
    assert there.copy_to(worded).rank(limit=5) == search.rank(limit=5)


def test_a_marked_photo_whose_file_is_gone_travels_as_its_thumbnail(later, paintings, tmp_path):
    search = later.search("gone")
    search.mark(tmp_path / "later" / "030-disc.png", box=DISC)
    shutil.rmtree(tmp_path / "later")
    assert all("disc" in hit.path.name for hit in search.copy_to(paintings).rank(limit=5))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 3}, "newer lcbir"),
        ({"marks": [{"id": "../../x"}]}, "no saved search"),
        ({}, "damaged"),
    ],
)
def test_a_bad_file_leaves_no_search(search, later, tmp_path, change, said):
    search.save(tmp_path / "good.lcbir")
    contents = json.loads(zipfile.ZipFile(tmp_path / "good.lcbir").read("search.json"))
    with zipfile.ZipFile(tmp_path / "bad.lcbir", "w") as archive:
        archive.writestr("search.json", json.dumps(contents | change))
    with pytest.raises(LcbirError, match=said):
        later.load_search(tmp_path / "bad.lcbir")
    assert later.searches() == []


def test_the_commands(search, later, tmp_path):
    file = tmp_path / "discs.lcbir"
    assert "5 marks" in lcbir("copy", "paintings", "discs", "later").stderr
    lcbir("save", "paintings", "discs", file)
    assert_one_sentence(lcbir("save", "paintings", "discs", file), "exists")
    lcbir("load", "later", file, "--name", "loaded")
    assert later.search("loaded").marks() == later.search("discs").marks() == search.marks()
    assert_one_sentence(lcbir("load", "later", tmp_path / "none.lcbir"), "none.lcbir")
    assert_one_sentence(lcbir("import", "later", "new", file), "not text")
    assert later.searches() == ["loaded", "discs"]


def marked(search):
    pairs = zip(marked_photos(search), search.marks(), strict=True)
    return {photo.location.path.name: mark.relevant for photo, mark in pairs}


@pytest.mark.parametrize(
    "resaved",
    [
        lambda text: text.encode(),
        lambda text: text.replace(",", ";").encode("cp1252"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: f"Discs, May\n\n{text}\n,,,\n".replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_an_exported_csv_comes_back(paintings, painted, tmp_path, resaved):
    search, file = discs(paintings, painted), tmp_path / "marks.csv"
    search.mark(painted / "003-disc.png", boxes=[CORNER])
    search.export(file, "csv", which="marked", quick=True)
    file.write_bytes(resaved(file.read_text("utf-8-sig")))
    report = (again := paintings.search("again")).import_marks(file)
    assert (report.relevant, report.irrelevant, report.skipped) == (3, 1, [])
    assert (marked(again), again.marks()[-1]) == (marked(search), make_mark(True, [CORNER]))
    assert (again.undo(), again.marks()) == (True, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_of_names(tmp_path, encoding):
    for seed, name in enumerate(["a/ÉTÉ.png", "a/one, two.png", "a/same.png", "b/same.png"]):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        painting(seed).save(path)
    (collection := Collection.named("named", "classic")).add(tmp_path / "photos")
    listed = 'été\n"one, two.png"\n\nsame.png\nD:\\old\\b\\same.png\nother.png\n'
    (tmp_path / "list.txt").write_text(listed, encoding)
    report = (search := collection.search("listed")).import_marks(tmp_path / "list.txt")
    assert marked(search) == dict.fromkeys(["ÉTÉ.png", "one, two.png", "same.png"], True)
    assert marked_photos(search)[-1].location.path.parent.name == "b"
    assert [reason[:12] for _, reason in report.skipped] == ["2 photos hav", "it is not in"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,mark\n001.png,yes\n001.png,no\n", "both relevant and irrelevant"),
        ("name,species\n001.png,fox\n", "'species' but none called mark"),
        ("name,mark\n001.png,maybe\n", "the unknown word 'maybe'"),
        ("", "marks no photo"),
    ],
)
def test_a_list_that_is_unclear_marks_nothing(paintings, tmp_path, text, said):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(LcbirError, match=said):
        paintings.search("new").import_marks(tmp_path / "list.csv")
    assert paintings.search("new").marks() == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,name,mark\n1,cat.png,yes\n", ["cat.png"]),
        ("id,mark\n1,yes\n", ["1.png"]),
        ("path,name,mark\n/june/cat.png,cat.png,yes\n,photo.png,yes\n", ["photo.png"]),
        ("cat\nphoto\n1\n", ["cat.png", "photo.png", "1.png"]),
        ("name\nphoto, old.png\n", ["photo, old.png"]),
        ("cat.png\r\n\x1a", ["cat.png"]),
    ],
)
def test_a_list_marks_only_the_photos_that_it_names(tmp_path, text, expected):
    (folder := tmp_path / "may").mkdir()
    for seed, name in enumerate(["1", "cat", "photo", "photo, old"]):
        painting(seed).save(folder / f"{name}.png")
    (collection := Collection.named("named", "classic")).add(folder)
    (tmp_path / "list.csv").write_text(text)
    (search := collection.search("listed")).import_marks(tmp_path / "list.csv")
    assert list(marked(search)) == expected


@pytest.mark.parametrize("carry", [by_copy, by_file])
def test_a_large_photo_takes_its_mark_back_from_its_reduced_copy(paintings, later, carry, tmp_path):
    painting(98, disc=True).resize((1600, 1200)).save(large := tmp_path / "large.bmp")
    paintings.add(large)
    (search := paintings.search("large")).mark(large, box=DISC)
    there = carry(search, later, tmp_path)
    assert marked_photos(there)[0].size == (1024, 768)
    assert marked_photos(there.copy_to(paintings)) == marked_photos(search)
    later.add(large)
    assert (marked_photos(there)[0].location.path, there.marks()) == (large, search.marks())
    assert len(there.rank(limit=None)) == 13


def test_every_mark_on_a_burst_arrives_when_its_photos_do(trap, trap_folder, tmp_path):
    frames = [trap_folder / f"empty-{number:03}.jpg" for number in range(8)]
    relevant = sorted(trap_folder.glob("*-disc.png"))[:5]
    (search := trap.search("discs")).mark_all(relevant, frames)
    search.save(tmp_path / "first.lcbir")
    on_the_way = Collection.named("on the way", "classic").load_search(tmp_path / "first.lcbir")
    on_the_way.save(tmp_path / "second.lcbir")
    loaded = (empty := Collection.named("empty", "classic")).load_search(tmp_path / "second.lcbir")
    assert (len(loaded.marks()), loaded.summary().waiting) == (6, 7)
    empty.add([*relevant, *frames])
    assert (marked(loaded), loaded.summary().waiting) == (marked(search), 0)
