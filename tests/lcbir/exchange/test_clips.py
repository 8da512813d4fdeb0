"""What leaves a collection that has clips: spans, frames or whole files, as each format needs."""

import csv
import os
import shutil
import zipfile
from collections import defaultdict
from datetime import datetime

import pytest
from PIL import Image, ImageDraw

from lcbir import Collection, LcbirError
from segmentation.video import ClipReader
from tests.clips import hold, measure_difference, paint_clip, write_clip
from tests.helpers import DISC, StoppedError, painting, stop_at, zipped


@pytest.fixture
def red(films):
    (search := films.search("red")).words = "red"
    return search


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def list_spans(rows):
    return sorted(
        (os.path.basename(row["path"]), row["start"], row["end"]) for row in rows if row["end"]
    )


def test_a_table_has_a_row_for_each_span_and_its_marks_come_back(films, red, filmed, tmp_path):
    red.export(tmp_path / "matches.csv", "csv")
    assert list_spans(read_rows(tmp_path / "matches.csv")) == [
        ("once.mkv", "6.0", "7.0"),
        ("twice.mp4", "1.0", "4.0"),
        ("twice.mp4", "6.0", "8.0"),
    ]
    assert red.export(tmp_path / "top.csv", "csv", which="top", top=13).photos == 13

    red.mark(filmed / "twice.mp4", span=(1, 4), time=2, boxes=[DISC])
    red.mark(filmed / "never.avi", False)
    assert str(red.export(tmp_path / "marks.csv", "csv", which="marked")).startswith("2 spans, 1 ")
    report = (again := films.search("again")).import_marks(tmp_path / "marks.csv")
    assert (report.relevant, report.irrelevant) == (1, 1)
    assert {(mark.span, mark) for mark in again.marks()} == {
        (mark.span, mark) for mark in red.marks()
    }


def test_a_typed_list_marks_whole_clips_or_the_times_that_it_gives(films, tmp_path):
    rows = "once.mkv;yes;;", "twice.mp4;yes;0:01;3,5", "never.avi;no;7;", "twice.mp4;no;soon;"
    (tmp_path / "list.csv").write_text("\n".join(["name;mark;start;end", *rows]))
    report = (search := films.search("s")).import_marks(tmp_path / "list.csv")
    assert [mark.span for mark in search.marks()] == [(0, 10), (1, 4)]
    assert [reason[:14] for _, reason in report.skipped] == ["the clip has n", "'soon' is no t"]


def test_clips_are_the_spans_cut_out(red, tmp_path):
    report = red.export(out := tmp_path / "out", "clips")
    assert (report.spans, report.notes[0]) == (3, "Photos, which this format leaves out: 10.")
    files = sorted(row["file"] for row in read_rows(out / "index.csv"))
    assert files == ["once_6.00s-7.00s.mp4", "twice_1.00s-4.00s.mp4", "twice_6.00s-8.00s.mp4"]
    cut = ClipReader(out / files[1])
    assert (cut.duration, cut.taken) == (pytest.approx(3), datetime(2024, 5, 1, 6, 0, 1))
    assert measure_difference(painting(501, disc=True), cut.read_picture(0).image) < 6
    red.export(tmp_path / "out.zip", "clips")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert len({archive.read(name) for name in files}) == 3


def test_a_data_set_takes_the_frames_that_show_the_thing_and_never_splits_a_clip(
    films, red, filmed, tmp_path
):
    red.mark_all([filmed / "once.mkv", filmed / "twice.mp4"], [filmed / "never.avi"])
    for share in (0.2, 0.5):
        films.export_dataset(
            out := tmp_path / f"{share}", "yolo", [red], which="matches", val=share
        )
        rows = [row for row in read_rows(out / "objects.csv") if row["time"]]
        times, sides = defaultdict(list), defaultdict(set)
        for row in rows:
            times[row["path"], row["class"]].append(float(row["time"]))
            sides[row["path"]].add(row["file"].split("/")[1])
        assert times == {
            ("twice.mp4", "red"): [1, 2, 3, 6, 7],
            ("once.mkv", "red"): [6],
            ("never.avi", ""): [0, 1, 2, 3],
        }
        assert all(len(side) == 1 for side in sides.values())
    (once,) = (row for row in rows if row["path"] == "once.mkv")
    assert measure_difference(painting(606, disc=True), Image.open(out / once["file"])) < 6

    red.mark(filmed / "twice.mp4", time=7, boxes=[DISC])
    films.export_dataset(out := tmp_path / "boxed", "yolo", [red])
    red.delete()
    films.import_labels(out)
    assert [mark.span for mark in films.search("red").marks() if mark.objects] == [(7, 8)]


def test_copies_and_keywords_take_a_clip_once_and_as_empty_only_if_all_of_it_is(filmed, tmp_path):
    folder = shutil.copytree(filmed, tmp_path / "card")
    (collection := Collection.named("c")).index_words()
    collection.add(folder)
    (red := collection.search("red")).words = "red"

    def copy_clips(which):
        red.export(out := tmp_path / which, "copies", which=which)
        names = (row["file"] for row in read_rows(out / "index.csv"))
        return sorted(name for name in names if not name.endswith(".png"))

    assert (copy_clips("matches"), copy_clips("rest")) == (["once.mkv", "twice.mp4"], ["never.avi"])
    assert (tmp_path / "matches/once.mkv").read_bytes() == (folder / "once.mkv").read_bytes()
    assert red.tag("matches").tagged == 12
    red.mark(folder / "twice.mp4", False, span=(0, 4))
    red.mark(folder / "once.mkv", False)
    assert (copy_clips("marked"), red.tag().untagged) == (["irrelevant/once.mkv"], 1)
    assert ">red<" in (folder / "twice.mp4.xmp").read_text()


def test_a_span_counts_as_its_fullest_frame(films, red, tmp_path):
    def draw(count):
        image = painting(900)
        for place in range(count):
            ImageDraw.Draw(image).ellipse((5 + 50 * place, 40, 45 + 50 * place, 85), (220, 30, 30))
        return image, 1

    tags = {"creation_time": "2024-06-01T23:59:58Z"}
    films.add(write_clip(tmp_path / "herd.mp4", hold(*map(draw, [0, 1, 3, 2, 0, 0, 1])), tags=tags))
    counts = films.count([red], folder=tmp_path)
    assert [(row["count"], row["time"], row["start"], row["end"]) for row in counts] == [
        (3, 2, 1, 4),
        (1, 6, 6, 7),
    ]
    assert counts[0]["taken"] == datetime(2024, 6, 2)
    assert [row["count"] for row in films.count([red], folder=tmp_path, by="event")] == [3]


def test_a_saved_search_carries_a_frame_for_each_span_and_no_clip(red, filmed, tmp_path):
    red.mark(filmed / "once.mkv")
    red.save(path := tmp_path / "red.lcbir")
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.startswith("photos/"))
        assert measure_difference(painting(606, disc=True), Image.open(archive.open(name))) < 6

    for other in (Collection.named("loaded"), Collection.named("copied")):
        other.add(filmed / "twice.mp4")
        arrived = other.load_search(path) if "loaded" in repr(other) else red.copy_to(other)
        (example,) = other.directory.glob("originals/*/*/*")
        assert (Image.open(example).format, len(arrived.rank(limit=1))) == ("JPEG", 1)
        other.add(filmed / "once.mkv")
        assert [(mark.relevant, mark.span) for mark in arrived.marks()] == [(True, (0, 10))]


def test_formats_that_cannot_take_frames_or_photos_say_so(red, filmed, tmp_path):
    report = red.export(tmp_path / "a.json", "coco")
    assert (report.photos, report.notes[0]) == (10, "Frames, which this format leaves out: 6.")
    red.mark(filmed / "000-disc.png")
    with pytest.raises(LcbirError, match="export them as copies"):
        red.export(tmp_path / "out", "clips", which="marked")


@pytest.mark.parametrize("is_clip_first", [True, False])
def test_a_relevant_clip_stays_one_bag_round_an_irrelevant_part(
    films, red, filmed, tmp_path, is_clip_first
):
    for is_clip in (is_clip_first, not is_clip_first):
        red.mark(filmed / "once.mkv", is_clip, span=None if is_clip else (2, 3))
    assert {(mark.relevant, mark.span) for mark in red.marks()} == {
        (True, (0, 10)),
        (False, (2, 3)),
    }
    assert len(red._backend.rank().parts[0].training_set.positives) == 1
    assert [row["time"] for row in films.count([red]) if "once" in row["path"]] == [6]
    red.export(tmp_path / "out", "clips", which="marked")
    assert [path.name for path in (tmp_path / "out").glob("*.mp4")] == ["once_3.00s-10.00s.mp4"]

    red.mark(filmed / "once.mkv", span=(5, 7))  # which is all that the clip's mark needs
    assert len(red._backend.rank().parts[0].training_set.positives) == 1
    red.export(tmp_path / "a.csv", "csv", which="marked")
    assert [span[1:] for span in list_spans(read_rows(tmp_path / "a.csv"))] == [
        ("2.0", "3.0"),
        ("5.0", "7.0"),
    ]
    red.undo()
    assert red.summary().relevant == 1


def test_a_long_irrelevant_clip_does_not_flood_a_data_set(films, red, filmed, tmp_path):
    films.add(empty := paint_clip(tmp_path / "empty.mp4", "." * 30, seed=800))
    red.mark(filmed / "once.mkv", time=6, box=DISC)
    red.mark(empty, False)
    report = films.export_dataset(tmp_path / "out", "yolo", [red])
    assert (report.photos, report.notes[0][-3:]) == (21, "10.")


def test_a_partly_indexed_clip_is_never_among_the_rest_and_any_rescan_finishes_it(
    films, red, filmed, tmp_path, monkeypatch
):
    monkeypatch.setattr("lcbir._workers.passes.COMMIT_SECONDS", 0)
    late = paint_clip(tmp_path / "late.mp4", "." * 30 + "o", seed=800)
    with pytest.raises(StoppedError):
        films.add(
            zipped(tmp_path / "a.zip", {"late.mp4": late.read_bytes()}),
            progress=stop_at(8, "Indexing clips (kB)"),
        )
    report = red.export(tmp_path / "rest", "copies", which="rest")
    assert not list((tmp_path / "rest").rglob("late.mp4"))
    assert (
        report.notes[0]
        == red.rank().notices[0]
        == "Clips that are only partly indexed: 1. A rescan goes on."
    )
    films.add(filmed)
    assert (30, 31) in [hit.span for hit in red.rank() if hit.is_match]
