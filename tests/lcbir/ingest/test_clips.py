"""Clips go in, move and leave as photos do."""

import csv
import os
import shutil
import signal
import time
from datetime import datetime

import av
import pytest
from PIL import Image, ImageOps

from lcbir import Collection, LcbirError
from lcbir._core.types import Upload
from lcbir._ingest import clip_decoder
from lcbir._ingest.clip_decoder import _read_steps
from tests.clips import hold, measure_difference, paint_clip, write_clip
from tests.helpers import (
    DISC,
    StoppedError,
    contents,
    execute,
    lcbir,
    painting,
    photos,
    put,
    sample,
    zipped,
)
from tests.lcbir.ingest.helpers import add_sources

APPLE = {"com.apple.quicktime.content.identifier": "0A1B"}


def list_frames(collection):
    return [(each.location.path.name, *each.frame[1:]) for each in photos(collection) if each.frame]


def list_spans(search):
    return [(mark.relevant, mark.span) for mark in search.marks()]


def test_clips_come_from_folders_zips_and_uploads_whatever_their_names(collection, tmp_path):
    folder = put(tmp_path / "card", {"a.png": 1, "code.ts": b"let a = 1;", "empty.mp4": b""})
    paint_clip(folder / "walk.mp4", ".o")
    shutil.copy(folder / "walk.mp4", folder / os.fsdecode(b"copy\xe9.MOV"))
    paint_clip(tmp_path / "x.mkv", ".", seed=600).rename(folder / "misnamed.jpg")
    paint_clip(folder / "broadcast.ts", ".", seed=610)
    (folder / "list.avi").write_text("ffconcat version 1.0\nfile walk.mp4\n")
    member = paint_clip(tmp_path / "x.webm", "..", seed=620, codec="libvpx").read_bytes()
    archive = zipped(tmp_path / "more.zip", {"in/z.webm": member, "bad.mp4": b"\0\0\0\x10ftypisom"})
    upload = Upload(paint_clip(tmp_path / "x.avi", ".", seed=630, codec="mpeg4"), "sent.avi")

    report = add_sources(collection, [folder, archive, upload])
    assert str(report) == "6 added, 5 of them clips, 1 already there, 3 skipped, 1 not an image."
    reasons = {os.path.basename(name): reason for name, reason in report.skipped}
    assert ("empty" in reasons["empty.mp4"], "index" in reasons["bad.mp4"]) == (True, True)
    assert "playlist" in reasons["list.avi"]
    summary = collection.summary()
    assert (summary.photos, summary.clips, summary.frames) == (8, 5, 7)
    copies = sorted(path.name for path in collection.directory.glob("originals/*/*/*"))
    assert copies == ["sent.avi", "z.webm"]
    assert str(collection.add(folder)) == "0 added, 5 already there, 2 skipped, 1 not an image."


def test_a_stopped_clip_goes_on_from_where_it_was(collection, tmp_path, monkeypatch):
    monkeypatch.setattr("lcbir._workers.passes.COMMIT_SECONDS", 0)
    path, steps = paint_clip(tmp_path / "in" / "long.mp4", ".o" * 15), []

    def stop_half_way(stage, done, total):
        if stage == "Indexing clips (kB)" and done > total / 2:
            raise StoppedError

    with pytest.raises(StoppedError):
        collection.add(path.parent, progress=stop_half_way)
    assert 15 <= len(collection) < 30
    monkeypatch.setattr(
        clip_decoder, "_read_steps", lambda asked: steps.extend(asked) or _read_steps(asked)
    )
    assert collection.add(path.parent).added == 1
    assert steps[0].position.read_until >= 15
    (whole := Collection.open(tmp_path / "whole", "classic")).add(path.parent)
    assert (contents(collection), list_frames(collection)) == (contents(whole), list_frames(whole))


def test_marks_stay_through_a_move_a_missing_drive_and_an_edit_of_metadata(collection, tmp_path):
    path = paint_clip(tmp_path / "card" / "a.mp4", ".oo.")
    collection.add(tmp_path / "card")
    (search := collection.search("s")).mark(path, span=(1, 3), time=2, boxes=[DISC])
    expected = search.marks()

    path = path.rename(path.with_name("b.mp4"))
    assert str(collection.add(path.parent)) == "0 added, 1 already there."
    path.parent.rename(tmp_path / "away")
    assert collection.missing() == [path]
    assert [hit.path for hit in search.rank()] == [path, path]
    (tmp_path / "away").rename(path.parent)

    with av.open(path) as source, av.open(tmp_path / "rated.mp4", "w") as target:
        target.metadata["creation_time"] = "2020-02-03T04:05:06Z"
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = stream
            target.mux(packet)
    (tmp_path / "rated.mp4").replace(path)
    with pytest.raises(LcbirError, match="has changed"):
        search.rank()[0].picture()
    assert collection.add(path.parent).added == 0
    assert (len(collection), search.marks()) == (4, expected)
    assert [hit.taken for hit in search.rank()] == [datetime(2020, 2, 3, 4, 5, 6)] * 2

    painting(7).save(path, "PNG")
    collection.add(path.parent)
    assert (len(collection), search.marks()) == (1, expected)


def test_a_removed_clip_stays_out_until_it_is_named_and_then_is_whole(collection, tmp_path):
    path = paint_clip(put(tmp_path / "card", {"a.png": 1}) / "a.mp4", ".oo.")
    collection.add(path.parent)
    before = list_frames(collection)
    (search := collection.search("s")).mark(path, span=(1, 3))
    assert collection.remove(next(hit for hit in search.rank() if hit.span)) == 1
    assert (len(collection), collection.add(path.parent).removed) == (1, 1)
    assert collection.add(path).added == 1
    assert (sorted(list_frames(collection)), list_spans(search)) == (before, [(True, (1, 3))])
    assert collection.add(path.parent).duplicates == 2


def test_a_live_photos_clip_is_no_second_hit_but_a_traps_clip_is(collection, tmp_path):
    folder = tmp_path / "phone"
    paint_clip(folder / "tagged.mov", "...", tags=APPLE)
    write_clip(folder / "bare.MP4", hold((painting(2), 3)))
    write_clip(folder / "trap.mp4", hold((painting(3), 10)))
    paint_clip(folder / "other.mov", ".o", seed=700)
    paint_clip(folder / "alone.mov", ".", seed=710, tags=APPLE)
    for seed, name in enumerate(["tagged", "bare", "trap", "other"], 1):
        painting(seed).save(folder / f"{name}.jpg")
    for _ in range(2):
        assert collection.add(folder).live_photos == 2
    assert {name for name, *_ in list_frames(collection)} == {"trap.mp4", "other.mov", "alone.mov"}

    (search := collection.search("s")).mark_all([folder / "tagged.jpg", folder / "trap.jpg"])
    search.export(out := tmp_path / "out", "copies", which="marked")
    assert set(os.listdir(out)) >= {"tagged.jpg", "tagged.mov", "trap.jpg"}
    assert "trap.mp4" not in os.listdir(out)
    (folder / "bare.jpg").unlink()
    assert collection.add(folder).clips == 1
    painting(2).save(folder / "bare.jpg")  # the photo comes after its clip
    assert (collection.add(folder).live_photos, collection.summary().clips) == (2, 3)


def test_a_sidecar_or_a_name_dates_a_clip(collection, tmp_path):
    path = paint_clip(tmp_path / "in" / "VID_20210304_050607.mp4", "..")
    collection.add(path.parent)
    assert {photo.taken for photo in photos(collection)} == {datetime(2021, 3, 4, 5, 6, 7)}
    path.with_name(f"{path.name}.json").write_text("{}")
    path.with_suffix(".xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        'exif:DateTimeOriginal="1999-01-02T03:04:05"/></rdf:RDF></x:xmpmeta>'
    )
    collection.add(path.parent)
    assert {photo.taken for photo in photos(collection)} == {datetime(1999, 1, 2, 3, 4, 5)}


def test_a_rescan_of_an_older_collection_takes_in_its_clips(collection, tmp_path):
    collection.add(folder := put(tmp_path / "card", {"a.png": 1}))
    status = (path := paint_clip(folder / "a.mp4", "..")).stat()
    signature = f"{status.st_size}:{status.st_mtime_ns} 2 250000000 "
    row = f"x'{bytes(path).hex()}', '{signature}', 'unsupported', ''"
    execute(collection.directory / "collection.db", f"INSERT INTO ignored_files VALUES ({row})")
    assert str(collection.add(folder)) == "1 added, 1 of them a clip, 1 already there."


def test_new_features_words_and_boxes_are_made_from_the_frames(collection, tmp_path):
    collection.add(paint_clip(tmp_path / "a.mp4", "..o.."))
    assert collection.redescribe("deep").without_originals == 0
    assert (collection.index_words(), collection.index_objects()) == (5, 5)
    (hit,) = collection.rank("red", limit=1)
    assert (hit.span, hit.objects()[0].box) == ((2, 3), pytest.approx(DISC, abs=0.03))


def fail_by_name(requests):
    ((path, _, position, _),) = requests
    if path.stem == "crash" or (path.stem == "crash later" and position.read_until > 3):
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(600 * (path.stem == "hang"))
    return _read_steps(requests)


@pytest.mark.slow
@pytest.mark.own_workers
def test_a_decoder_that_crashes_or_hangs_costs_only_its_file(collection, tmp_path, monkeypatch):
    for seed, stem in enumerate(["a", "crash", "crash later", "d", "hang", "z"]):
        paint_clip(tmp_path / "in" / f"{stem}.mp4", "." * 6, seed=10 * seed)
    monkeypatch.setattr(clip_decoder, "_read_steps", fail_by_name)
    monkeypatch.setattr(clip_decoder, "HANG_SECONDS", 25)
    report = collection.add(tmp_path / "in")
    problems = [
        (os.path.basename(name), why[:16]) for name, why in report.skipped + report.warnings
    ]
    assert problems == [
        ("crash.mp4", "it crashed the d"),
        ("hang.mp4", "the decoder hung"),
        ("crash later.mp4", "it crashed the d"),
    ]
    assert (report.clips, len(collection)) == (4, 22)


@pytest.mark.slow
def test_every_awkward_kind_gives_its_right_answers(shared_data, tmp_path):
    (collection := Collection.named("kinds")).index_words()
    report = collection.add(folder := shared_data / "video" / "kinds")
    hits = {hit.path.name: hit for hit in reversed(collection.rank("windmill", limit=None))}
    rows = list(csv.DictReader(folder.with_suffix(".csv").read_text().splitlines()))
    skipped = {row["file"] for row in rows if row["skipped"]}
    assert {os.path.basename(name) for name, _ in report.skipped} == skipped
    for row in (row for row in rows if row["file"] not in skipped):
        hit = hits[row["file"]]
        span = float(row["windmill_from_s"]), float(row["windmill_to_s"])
        assert (hit.is_match, hit.span) == (True, pytest.approx(span, abs=0.6))
        assert hit.picture().size == (int(row["width"]), int(row["height"]))
        assert hit.taken == (datetime.fromisoformat(row["date"]) if row["date"] else None)
        ends = [end for name, _, end in list_frames(collection) if name == row["file"]]
        assert max(ends) == pytest.approx(float(row["duration_s"]), abs=0.1)
        original = ImageOps.fit(Image.open(sample(int(row["windmill_photo"]))), hit.picture().size)
        assert measure_difference(hit.picture(), original) < 14


@pytest.mark.slow
def test_the_cars_of_a_real_clip_are_three_spans_and_the_red_one_comes_first(shared_data):
    result = lcbir("index", "cars", shared_data / "video/real/car-detection.mp4", "--words")
    collection = Collection.named("cars")
    assert f"1 clip ({len(collection)} kept frames)" in result.stderr
    assert len(collection) <= 25
    spans = sorted(hit.span for hit in collection.rank("car") if hit.is_match)
    assert spans == [pytest.approx(span, abs=1.5) for span in [(4.5, 8.5), (14.5, 19), (25.5, 28)]]
    assert 14.5 <= collection.rank("red car")[0].time <= 19
