"""Marks from tables and lists, as people type them and spreadsheets save them."""

import pytest

from lcbir import LcbirError
from lcbir._exchange.import_marks import read_marks
from tests.helpers import painting

# The last has the narrow no-break space that macOS puts in the names of screenshots.
NAMES = ("wren.png", "blue tit.png", "m2.png", "m\u00b2.png", "at 9\u202fAM.png")


@pytest.fixture(scope="module")
def photo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed, name in enumerate(NAMES):
        painting(seed).save(folder / name)
    return folder


@pytest.fixture
def read(indexed, photo_folder, tmp_path):
    """Return a function from a file's text to its marks by photo name, and the report."""
    store = indexed("named photos", "classic", photo_folder)._backend.store

    def read_text(text):
        (tmp_path / "marks.csv").write_text(text, "utf-8")
        marks, report = read_marks(store, tmp_path / "marks.csv", relevant=True)
        photos = store.images.read_photos(marks)
        return {photo.location.path.name: marks[photo.number] for photo in photos}, report

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("name|mark\nwren|yes\nblue tit|no", id="bars"),
        pytest.param("File Name,Mark\nwren,Yes.\nblue tit,\uff4e\uff4f", id="typed words"),
        pytest.param("Photo, May\nname,mark\nwren,yes\nblue tit,no", id="a title like a header"),
        pytest.param("name,mark\nwren,yes\nname,mark\nblue tit,no", id="joined files"),
        pytest.param("name,mark\nwren\0\0,yes\nblue\u00a0tit,no", id="unseen characters"),
        pytest.param('name,mark,note\nwren,yes,"a\nb, c, d"\nblue tit,no', id="a long note"),
    ],
)
def test_a_table_gives_the_same_marks_however_it_is_written(read, text):
    marks, report = read(text)
    relevance = {name: mark.relevant for name, mark in marks.items()}
    assert relevance == {"wren.png": True, "blue tit.png": False}
    assert (report.skipped, report.unmarked) == ([], 0)


def test_a_box_survives_a_retyped_header(read):
    marks, _ = read("Name,Mark,Box Source,X0,Y0,X1,Y1\nwren,yes,Drawn.,16,30,80,90")
    assert marks["wren.png"].boxes == ((0.1, 0.25, 0.5, 0.75),)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("File Name\nat 9 AM.png", "at 9\u202fAM.png"),
        ("m2", "m2.png"),
        ("m\u00b2", "m\u00b2.png"),
    ],
)
def test_a_name_finds_its_lookalike_only_if_no_photo_has_it_exactly(read, text, name):
    marks, report = read(text)
    assert (list(marks), report.skipped) == ([name], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,mark,note\nwren,yes,"small\nblue tit,no,', "line 2: a quote is left open"),
        ("name,mark\nwren,\nblue tit,", "its column of marks is empty"),
        ("PK\3\4", "not text"),
    ],
)
def test_a_file_that_would_lose_marks_is_refused_with_the_cause(read, text, message):
    with pytest.raises(LcbirError, match=message):
        read(text)
