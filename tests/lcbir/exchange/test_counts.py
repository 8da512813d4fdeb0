"""A small survey, whose counts can be checked by eye, and putting its empty frames aside."""

import csv
from datetime import date, datetime

import pytest

from lcbir import Collection, LcbirError
from lcbir.ui.counts.charts import plot_sums
from tests.helpers import assert_one_sentence, dated, discs, lcbir, painting, put

BOXES = [(0.1 * i, 0.1, 0.1 * i + 0.09, 0.3) for i in range(5)]
# Each photo's time on the first or second of May, and its foxes and deer.
SURVEY = {
    "north/a.jpg": ("01 23:10", 1, 0),
    "north/b.jpg": ("01 23:40", 0, 0),  # it is empty, but joins its neighbours
    "north/c.jpg": ("02 00:10", 3, 1),
    "north/d.jpg": ("02 00:41", 2, 0),
    "south/a.jpg": ("01 23:20", 1, 0),
    "south/undated.png": (None, 4, 0),
}


@pytest.fixture
def survey(tmp_path):
    files = {
        name: dated(painting(seed), f"2024:05:{time}:00") if time else seed
        for seed, (name, (time, *_)) in enumerate(SURVEY.items())
    }
    collection = Collection.named("survey", "classic")
    collection.add(put(tmp_path / "traps", files))
    for name, (_, *counts) in SURVEY.items():
        for species, count in zip(("fox", "=deer"), counts, strict=True):
            boxes = BOXES[:count] if species == "fox" else [(0.6, 0.6, 0.9, 0.9)][:count]
            collection.search(species).mark(tmp_path / "traps" / name, count > 0, boxes=boxes)
    return collection


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_each_photo_has_a_row_for_each_class_that_it_holds(survey, tmp_path):
    counts = survey.count()
    assert counts.columns == "path folder taken event class count score source".split()
    assert [row["path"].removeprefix(f"{tmp_path}/traps/") for row in counts] == [
        f"{name}" for name, (_, *each) in SURVEY.items() for count in each if count
    ]
    assert pick(counts, "event", "class", "count") == [
        (1, "fox", 1), (1, "fox", 3), (1, "=deer", 1), (2, "fox", 2), (3, "fox", 1), (4, "fox", 4),
    ]  # fmt: skip
    assert counts[0]["taken"] == datetime(2024, 5, 1, 23, 10)
    assert {row["source"] for row in counts} == {"confirmed"}
    assert counts.notes == ["Each photo with no date is an event of its own: 1 photo."]


@pytest.mark.parametrize(
    ("by", "gap", "expected"),
    [
        ("event", 30, [(1, 3), (2, 2), (3, 1), (4, 4)]),
        ("event", 31, [(1, 3), (2, 1), (3, 4)]),
        ("event", 29, [(1, 1), (2, 3), (3, 2), (4, 1), (5, 4)]),
        ("day", 30, [(date(2024, 5, 1), 4), (date(2024, 5, 2), 2), ("no date", 4)]),
        ("hour", 30, [(0, 2), (23, 4), ("no date", 4)]),
    ],
)
def test_an_event_counts_as_its_fullest_photo(survey, by, gap, expected):
    assert pick(survey.count("fox", by=by, gap=gap), by, "count") == expected


def test_the_command_sums_by_place_and_day_and_keeps_names_as_text(survey, tmp_path):
    out = tmp_path / "counts.csv"
    assert "6 rows" in lcbir("count", "survey", out).stderr
    assert_one_sentence(lcbir("count", "survey", out), "exists already")
    lcbir("count", "survey", out, "--by", "folder", "--by", "day", "--overwrite")
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [(row["folder"][-5:], row["day"], row["class"], row["count"]) for row in rows] == [
        ("north", "2024-05-01", "fox", "3"),
        ("north", "2024-05-02", "fox", "2"),
        ("north", "2024-05-02", "'=deer", "1"),
        ("south", "2024-05-01", "fox", "1"),
        ("south", "no date", "fox", "4"),
    ]


def test_a_photo_that_is_not_complete_has_a_predicted_count(paintings, painted):
    discs(paintings, painted).mark(painted / "000-disc.png", boxes=BOXES[:2])
    counts = paintings.count()
    assert pick(counts, "count", "source") == [(2, "confirmed")] + [(1, "predicted")] * 9
    assert pick(paintings.count(by="folder"), "count", "events", "source") == [(11, 10, "mixed")]


def test_what_cannot_be_counted_gets_a_message(survey, paintings):
    for options, words in [
        ({"by": "week"}, "no sum 'week'"),
        ({"gap": -1}, "The gap is -1"),
        ({"gap": float("nan")}, "The gap is nan"),
        ({"searches": "wolf"}, "no search 'wolf'"),
    ]:
        with pytest.raises(LcbirError, match=words):
            survey.count(**options)
    with pytest.raises(LcbirError, match="nothing to count"):
        paintings.count()


@pytest.mark.parametrize("name", ["counts.xlsx", "counts.json"])
def test_counts_are_not_written_under_the_name_of_another_format(survey, tmp_path, name):
    with pytest.raises(LcbirError, match=r"name .*counts\.csv"):
        survey.count().write(tmp_path / name)


def test_a_class_that_contains_another_is_not_stacked_on_it(survey):
    assert plot_sums(survey.count(by="day"), "day").layout.barmode == "stack"
    for mark in survey.search("fox").marks():
        survey.search("animal").mark(mark.image, mark.relevant, boxes=mark.boxes)
    counts = survey.count(by="day")
    assert "do not add them: 'fox' and 'animal'" in counts.notes[-1]
    assert plot_sums(counts, "day").layout.barmode == "group"


def test_several_searches_are_copied_in_one_step_or_not_at_all(survey, paintings):
    assert_one_sentence(lcbir("copy", "survey", "fox", "wolf", "paintings"), "no search 'wolf'")
    assert paintings.searches() == []
    lcbir("copy", "survey", "fox", "=deer", "paintings")
    assert [search.name for search in survey.copy_searches(paintings)] == ["fox (2)", "=deer (2)"]
    assert {len(paintings.search(name).marks()) for name in paintings.searches()} == {6}


def test_the_users_threshold_parts_the_matches_from_the_rest(paintings, painted, tmp_path):
    def export(*flags):
        out = lcbir("export", "paintings", "discs", tmp_path / "out.csv", "--overwrite", *flags)
        assert out.returncode == 0, out.stderr
        return {row["id"] for row in csv.DictReader((tmp_path / "out.csv").open())}

    search = discs(paintings, painted)
    assert (search.threshold, len(export()), len(export("--rest"))) == (None, 10, 20)
    scores = [hit.score for hit in search.rank()]
    score = (scores[7] + scores[8]) / 2  # one more than the discs
    matches, rest = export("--threshold", score), export("--rest")
    assert (search.threshold, len(matches), len(matches | rest)) == (score, 11, 30)
    assert matches.isdisjoint(rest)
    search.mark(painted / "002.png", False)
    assert all(hit.is_match == (hit.score >= score) for hit in search.rank())
    lcbir("search", "paintings", "--save", "discs", "--threshold", "auto")
    assert search.threshold is None
    once = lcbir("search", "paintings", "--like", painted / "000-disc.png", "--threshold", -9)
    assert once.stdout.count("match ") == 20
    for threshold in ("high", float("nan"), True):
        with pytest.raises(LcbirError, match="give a score"):
            search.threshold = threshold
    with pytest.raises(LcbirError, match="no objects to train on"):
        search.export(tmp_path / "set", "yolo", which="rest")
