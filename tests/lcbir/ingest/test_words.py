"""Indexing words, at any time and beside other work."""

import shutil

import pytest

from lcbir import Collection
from lcbir._core.types import Threshold
from lcbir._index import builder
from lcbir._workers import passes
from tests.helpers import (
    DISC,
    ROOT,
    StoppedError,
    assert_one_sentence,
    configure,
    contents,
    exported_rows,
    lcbir,
    lcbir_process,
    paint_folder,
    painting,
    photos,
    read_settings,
    stop_at,
    wait_until,
)
from tests.lcbir.ingest.helpers import read_labels


@pytest.mark.slow
def test_a_collection_of_the_first_release_gains_words_with_no_originals(tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "format-1-history.zip", tmp_path)
    shutil.rmtree(tmp_path / "deep" / "photos")
    collection = Collection.open(tmp_path / "deep")
    search, words = collection.search("discs"), collection.search("words")
    marks, hits = search.marks(), search.rank()
    monkeypatch.setattr(passes, "COMMIT_SECONDS", 0)
    with pytest.raises(StoppedError):
        collection.index_words(progress=stop_at(5, "Indexing words"))

    words.words, covered = "a red circle", collection.summary().with_words
    assert 0 < covered == len(words.rank()) < len(collection)
    assert f"cover {covered} of {len(collection)}" in words.rank().notices[0]
    assert search.rank() == hits
    lacking = set(photos(collection)) - {hit._photo for hit in words.rank()}
    words.mark((late := lacking.pop()).id, box=DISC)
    words.export(tmp_path / "coco.json", "coco")
    assert (exported_rows(words, tmp_path, "matches")[0]["id"], words.undo()) == (late.id, True)

    assert f"{len(collection)} with words" in lcbir("index", collection.directory, "--words").stderr
    assert (search.marks(), collection.index_words()) == (marks, 0)
    assert all("disc" in hit.path.name for hit in [*words.rank(limit=3), *search.rank(limit=2)])
    assert [path.stem for path in collection.directory.glob("cache/*")] == ["content+words"]


def test_words_are_the_same_whenever_they_come_and_outlive_new_regions(tmp_path):
    folder = paint_folder(tmp_path / "photos", 3)
    lcbir("index", "before", folder, "--words")
    lcbir("index", "after", folder)
    before, after = Collection.named("before"), Collection.named("after")
    assert after.index_words() == 3
    assert contents(before) == contents(after)

    painting(99, disc=True).save(tmp_path / "outside.png")
    search = after.search("s")
    search.mark(tmp_path / "outside.png", box=DISC)
    search.words = "a red circle"
    assert after.index_words() == 0
    unsaved = lcbir("search", "before", "--words", "red", "--like", tmp_path / "outside.png")
    assert unsaved.stdout.splitlines()[0].endswith("000-disc.png")

    after.redescribe("fine")
    best = search.rank()[0]
    assert (after.summary().with_words, best.path.name) == (3, "000-disc.png")
    assert (best.box, read_labels(after, best._photo).max() > 24) == (
        pytest.approx(DISC, abs=0.1),
        True,
    )
    after.redescribe("classic")
    configure(search, method="il-smil")
    assert search._saved.read_settings().words == "a red circle"
    assert (after.summary().with_words, search.words, len(search.rank())) == (None, None, 3)


def test_words_and_new_regions_may_interrupt_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "COMMIT_SECONDS", 0)
    (collection := Collection.named("c")).add(folder := paint_folder(tmp_path / "photos", 3))
    regions = contents(collection)[3]
    configure(collection.search("looks"), match="appearance", threshold=Threshold(0.4))
    with pytest.raises(StoppedError):
        collection.redescribe(progress=stop_at(2, "Describing"))
    with pytest.raises(StoppedError):
        collection.index_words(progress=stop_at(1, "Indexing words"))
    shutil.rmtree(folder)
    assert (collection.redescribe().images, collection.summary().with_words) == (1, 3)
    assert (contents(collection)[3], read_settings(collection.search("looks")).threshold) == (
        regions,
        Threshold(0.4, marked=[]),
    )


@pytest.mark.slow
def test_with_no_model_and_no_network_words_say_so_and_change_nothing(
    samples, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    refused = lcbir_process("index", "samples", "--words")
    assert_one_sentence(refused, "could not be downloaded", "LCBIR_MODEL_DIR", "without words")
    assert samples.summary().with_words is None


def test_marks_rank_without_words_until_the_joined_cache_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "SERVING_IMAGES", 3)
    (collection := Collection.named("c")).add(folder := paint_folder(tmp_path / "photos", 3))
    (search := collection.search("s")).mark(folder / "000-disc.png")
    hits = search.rank()
    collection.index_words()
    assert search.rank() == hits
    wait_until(lambda: search._backend.rank().index.projection.fusion)
    collection.prepare()
    assert [path.stem for path in collection.directory.glob("cache/*")] == ["content+words"]
