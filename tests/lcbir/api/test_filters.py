"""Dates from EXIF, and keeping to a range, a folder or the newcomers."""

import csv
import io
import json
import shutil
from datetime import date, datetime, timedelta

import pytest
from PIL.ExifTags import Base

from lcbir import Collection, LcbirError
from lcbir._core.types import Threshold
from segmentation.media import read_date_taken
from tests.helpers import assert_one_sentence, dated, encoded, execute, lcbir, painting, photos

DAYS = {
    "a/eve": "2024:04:30 23:59:59",
    "a/first": "2024:05:01 00:00:00",
    "b/last": "2024:05:31 23:59:59",
    "b/middle": "2024:05:15 12:00:00",
    "b/after": "2024:06:01 00:00:00",
    "b/unset": "0000:00:00 00:00:00",
}
BY_DATE = ["eve", "first", "middle", "last", "after", "unset"]
MAY = {"since": date(2024, 5, 1), "until": date(2024, 5, 31)}


@pytest.fixture
def search(tmp_path):
    for seed, (name, text) in enumerate(DAYS.items()):
        (path := tmp_path / "photos" / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dated(painting(seed, disc=True), text))
    painting(9, disc=True).save(tmp_path / "example.png")
    collection = Collection.named("dated", "classic")
    collection.add(tmp_path / "photos")
    search = collection.search("discs")
    search.mark(tmp_path / "example.png")
    return search


def stems(hits):
    return [hit.path.stem for hit in hits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021:03:04 05:06:07", datetime(2021, 3, 4, 5, 6, 7)),
        ("2021-03-04T05:06:07+02:00", datetime(2021, 3, 4, 5, 6, 7)),
        ("2021:03:04 05:06:07\0", datetime(2021, 3, 4, 5, 6, 7)),
        ("2021:03:04", datetime(2021, 3, 4)),
        ("2021:02:30 05:06:07", None),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
    ],
)
def test_dates_as_cameras_write_them(text, expected):
    assert read_date_taken(io.BytesIO(dated(painting(0), text))) == expected


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("tag", [Base.DateTimeOriginal, Base.DateTime])
def test_every_format_gives_its_date_when_added_and_when_read_later(kind, tag, tmp_path):
    (path := tmp_path / f"a.{kind}").write_bytes(
        dated(painting(0), "2021:03:04 05:06:07", tag, kind)
    )
    collection = Collection.named("one", "classic")
    collection.add(path)
    with path.open("rb") as file:
        assert photos(collection)[0].taken == read_date_taken(file) == datetime(2021, 3, 4, 5, 6, 7)
    assert read_date_taken(io.BytesIO(encoded(painting(0), kind))) is None


def test_both_ends_count_and_a_photo_with_no_date_is_in_no_range(search):
    assert stems(search.rank(**MAY, order="date")) == ["first", "middle", "last"]
    assert set(stems(search.rank(since="2024-05-31"))) == {"last", "after"}
    assert set(stems(search.rank(until=datetime(2024, 5, 1, 0, 0)))) == {"eve", "first"}
    assert stems(search.rank(since=date(1900, 1, 1), order="date")) == BY_DATE[:-1]
    assert stems(search.rank(order="date")) == BY_DATE
    assert search.rank(**MAY, order="date")[1].taken == datetime(2024, 5, 15, 12)


def test_an_old_collection_gets_its_dates_as_its_files_can_be_read(search, tmp_path):
    execute(search._collection.store.directory / "collection.db", "UPDATE images SET taken = NULL")
    shutil.move(tmp_path / "photos" / "b", tmp_path / "unplugged")
    with pytest.warns(match="photos whose files cannot be read"):
        assert stems(search.rank(**MAY)) == ["first"]
    shutil.move(tmp_path / "unplugged", tmp_path / "photos" / "b")
    assert len(search.rank(**MAY)) == 3


def test_added_since_keeps_to_newcomers(search, tmp_path):
    database = search._collection.store.directory / "collection.db"
    execute(database, "UPDATE images SET added = iif(number = 1, NULL, '2020-01-01 10:00:00')")
    painting(20).save(tmp_path / "photos" / "new.png")
    Collection.named("dated").add(tmp_path / "photos")
    assert stems(search.rank(added_since=date.today() - timedelta(1))) == ["new"]
    assert len(search.rank(added_since="2020-01-01")) == len(DAYS)


def test_every_export_takes_the_filter_and_the_order(search, tmp_path):
    only = {"which": "top", "order": "date", "folder": tmp_path / "photos" / "b", **MAY}
    search.mark(tmp_path / "example.png", box=(0.6, 0.2, 0.9, 0.6))
    search._backend.change_settings(threshold=Threshold(-9))  # only a match has objects
    search.object_threshold = 1e-9
    for kind in ("csv", "json", "coco", "yolo", "crops", "copies"):
        search.export(tmp_path / kind, kind, **only)
    rows = list(csv.DictReader((tmp_path / "csv").read_text("utf-8-sig").splitlines()))
    assert [row["taken"] for row in rows] == ["2024-05-15 12:00:00", "2024-05-31 23:59:59"]
    assert [row["name"][-8:] for row in json.loads((tmp_path / "json").read_text())] == [
        "ddle.jpg",
        "last.jpg",
    ]
    assert len(json.loads((tmp_path / "coco").read_text())["images"]) == 2
    for kind in ("yolo", "crops", "copies"):
        written = " ".join(path.name for path in (tmp_path / kind).rglob("*"))
        assert [name for name in BY_DATE if name in written] == ["middle", "last"]

    for hit in search.rank():
        search.mark(hit, boxes=[hit.box])
    Collection.named("dated").export_dataset(tmp_path / "set", "yolo", **MAY)
    assert len(list((tmp_path / "set" / "images").rglob("*.jpg"))) == 3


def test_the_commands_take_them_too(search, tmp_path):
    may = "--since", "2024-05-01", "--until", "2024-05-31", "--order", "date"
    lines = lcbir("search", "dated", "--save", "discs", *may).stdout.splitlines()
    assert [line[:10] for line in lines] == ["2024-05-01", "2024-05-15", "2024-05-31"]
    lcbir("export", "dated", "discs", tmp_path / "a.csv", "--top", 9, *may)
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 4
    wrong = lcbir("search", "dated", "--save", "discs", "--since", "01/02/2024")
    assert_one_sentence(wrong, "01/02/2024", "2024-05-31")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"folder": "typo"}, "under typo: choose one of .*photos/a"),
        ({"since": "May"}, "since is 'May': give a date"),
        ({"until": 2024}, "until is 2024: give a date"),
        ({"since": "2024-06-01", "until": "2024-05-01"}, "backwards"),
        ({"order": "size"}, "score, date"),
    ],
)
def test_what_cannot_be_meant_is_an_error(search, asked, said):
    with pytest.raises(LcbirError, match=said):
        search.rank(**asked)
