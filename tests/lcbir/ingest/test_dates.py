"""Dates from outside a photo's file: its sidecar, Google Takeout's JSON, and its name."""

import json
from datetime import date, datetime

import pytest

from lcbir import Collection
from lcbir._core.sidecars import parse_name_date
from tests.helpers import dated, discs, encoded, lcbir, painting, photos, put, zipped
from tests.pictures import xmp

CAMERA = "2000:01:01 00:03:00"
CORRECTED = xmp("<exif:DateTimeOriginal>2021-05-16T09:30:00</exif:DateTimeOriginal>")
LONG_NAME = "a photo with a name that is far too long for Google to keep.jpg"


def takeout(day):
    seconds = int(datetime(2014, 6, day, 12).timestamp())
    times = {
        "creationTime": {"timestamp": "1700000000"},
        "photoTakenTime": {"timestamp": str(seconds)},
    }
    return json.dumps(times).encode()


def read_days(collection):
    return {p.location.path.name: p.taken and str(p.taken.date()) for p in photos(collection)}


@pytest.mark.parametrize("pack", [put, zipped])
def test_each_source_of_a_date_yields_to_those_before_it(collection, tmp_path, pack):
    files = {
        "a 2010-01-01.jpg": dated(painting(0), CAMERA),
        "a 2010-01-01.jpg.xmp": CORRECTED,
        "b 2010-01-01.jpg": dated(painting(1), CAMERA),
        "b 2010-01-01.jpg.json": takeout(1),
        "c 2010-01-01.png": 2,
        "c 2010-01-01.png.json": takeout(1),
        "d 2010-01-01.png": 3,
        "d 2010-01-01.png.json": b"[1, {",
        "e.png": 4,
    }
    collection.add(pack(tmp_path / ("photos" if pack is put else "photos.zip"), files))
    days = ["2021-05-16", "2000-01-01", "2014-06-01", "2010-01-01", None]
    assert list(read_days(collection).values()) == days


def test_takeouts_json_is_found_under_each_of_its_names(collection, tmp_path):
    names = {
        "a.jpg": "a.jpg.supplemental-metadata.json",
        "a(1).jpg": "a.jpg.supplemental-metadata(1).json",
        "b.jpg": "b.jpg.json",
        "b(2).jpg": "b.jpg(2).json",
        "c-edited.jpg": "c.jpg.json",
        f"{LONG_NAME[:32]}.jpg": f"{LONG_NAME[:32]}.jpg.supplemen.json",
        LONG_NAME: f"{LONG_NAME[:46]}.json",
    }
    for day, (name, json_name) in enumerate(names.items(), 1):
        put(tmp_path / "photos", {name: encoded(painting(day), "JPEG"), json_name: takeout(day)})
    collection.add(tmp_path / "photos")
    assert read_days(collection) == {name: f"2014-06-0{day}" for day, name in enumerate(names, 1)}


def test_a_rescan_follows_a_sidecars_date(collection, tmp_path):
    collection.add(folder := put(tmp_path / "photos", {"a.jpg": dated(painting(0), CAMERA)}))
    collection.add(put(folder, {"a.xmp": CORRECTED}))
    collection.add(put(folder, {"copy.jpg": dated(painting(0), CAMERA)}))
    assert read_days(collection) == {"a.jpg": "2021-05-16"}
    (folder / "a.xmp").unlink()
    collection.add(folder)
    assert read_days(collection) == {"a.jpg": "2000-01-01"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG_20210304_050607.jpg", (2021, 3, 4, 5, 6, 7)),
        ("IMG20210304050607.jpg", (2021, 3, 4, 5, 6, 7)),
        ("IMG-20210304-WA0012.jpg", (2021, 3, 4)),
        ("2021-03-04 05.06.07.png", (2021, 3, 4, 5, 6, 7)),
        ("Screenshot 2021-03-04 at 5.06.07\u202fPM.png", (2021, 3, 4, 17, 6, 7)),
        ("20210304_0012.jpg", (2021, 3, 4)),
        ("party 25.12.1999.jpg", (1999, 12, 25)),
        ("03-04-2021.jpg", None),
        ("2021-03-04 to 2021-03-09.jpg", None),
        ("000020210304.jpg", None),
        ("3fa20210304b7c1.jpg", None),
        ("20210304-AB12-4000-8000-000000000001.jpeg", None),
        ("20211304.jpg", None),
        ("20990101.jpg", None),
    ],
)
def test_a_date_in_a_name_counts_only_if_it_is_unambiguous(name, expected):
    assert parse_name_date(name) == (expected and datetime(*expected))


@pytest.mark.parametrize("is_unplugged", [False, True])
def test_an_upgraded_collection_reads_its_dates_again(unpack, tmp_path, is_unplugged):
    directory = unpack("format-5-full")
    folder = put(directory / "photos", {"001.png.xmp": CORRECTED})
    away = folder.rename(tmp_path / "away") if is_unplugged else None
    (collection := Collection.open(directory)).prepare()
    if away:
        assert collection.summary().dated == 1
        collection.add(away.rename(folder))
    summary = collection.summary()
    assert (summary.dated, summary.first_day) == (2, date(2021, 5, 16))


def test_a_date_filter_says_how_many_photos_have_none(paintings, painted, tmp_path):
    search, notice = discs(paintings, painted), "The dates leave out 30 photos with no date."
    assert (notice in search.rank(since="2020-01-01").notices, search.rank().notices) == (True, [])
    assert notice in search.tag(until="2020-01-01").notes
    result = lcbir("export", "paintings", "discs", tmp_path / "a.csv", "--since", "2020-01-01")
    assert notice in result.stderr
