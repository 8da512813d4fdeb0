"""Whole objects: finding them, pointing at them, and keeping them with marks."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection, LcbirError
from lcbir._core.types import Object
from lcbir._index.region_map import RegionMap
from lcbir._objects import embeddings
from lcbir._ranking.highlights import Highlights
from segmentation.models import ModelFiles, ModelUnavailableError, _sam, cancel, cancellable
from tests.helpers import DISC, discs, iou, sample, sample_boxes, shapes, windmills


def hit_of(search, number, **options):
    return next(hit for hit in search.rank(limit=None, **options) if hit.path == sample(number))


@pytest.fixture
def pointer(samples, tmp_path):
    shapes().save(path := tmp_path / "shapes.png")
    samples.add(path)
    return samples.pointer(*samples.photos([path]), None, quick=False)


@pytest.mark.slow
def test_windmills_are_outlined_with_tower_and_sails(samples):
    truth = sample_boxes("windmill")
    hits = [hit for hit in windmills(samples).rank(limit=8) if hit.path.name in truth]
    whole = [max(iou(hit.objects()[0].box, box) for box in truth[hit.path.name]) for hit in hits]
    quick = [max(iou(hit.box, box) for box in truth[hit.path.name]) for hit in hits]
    assert np.median(whole) > max(0.75, np.median(quick) + 0.15)
    for hit in hits:
        scores = [one.score for one in hit.objects()]
        assert scores == sorted(scores, reverse=True)
        for one in hit.objects():
            assert (one.mask().shape, one.source, one.quick) == (
                hit.mask().shape,
                "predicted",
                False,
            )
            cells = np.argwhere(one.mask())[:, ::-1]
            box = np.append(cells.min(axis=0), cells.max(axis=0) + 1) / (one.shape[::-1] * 2)
            np.testing.assert_allclose(box, one.box, atol=0.03)


def test_words_alone_give_each_fish_by_itself(worded):
    (search := worded.search("fish")).words = "fish"
    truth = sample_boxes("fish")
    shoals = [hit for hit in search.rank(limit=16) if len(truth.get(hit.path.name, ())) > 3]
    right = [
        sum(max(iou(one.box, box) for box in truth[hit.path.name]) > 0.5 for one in hit.objects())
        for hit in shoals
    ]
    assert max(right) >= 3


@pytest.mark.slow
def test_every_method_finds_objects_and_the_photo_is_looked_at_once(samples, monkeypatch):
    search = windmills(samples)
    hit = search.rank(limit=2)[0]
    (truth,), number = sample_boxes("windmill")[hit.path.name], int(hit.path.stem[-3:])
    hit.objects()
    monkeypatch.delattr(_sam.Sam, "encode")
    for method in ("il-smil", "rw-svm", "whole-image"):
        assert iou(hit_of(search, number, method=method).objects()[0].box, truth) > 0.5
    assert not hit_of(search, number, match="appearance").objects()[0].quick


def test_dispensable_work_hides_no_error_of_its_own():
    def fail():
        cancel()
        raise KeyError

    with pytest.raises(KeyError), cancellable():
        fail()


def test_only_so_many_photos_are_kept(samples, monkeypatch):
    monkeypatch.setattr(embeddings, "KEPT", 2)
    monkeypatch.setattr(embeddings, "_kept", type(embeddings._kept)())
    a, b, c = samples.photos(map(sample, (1, 2, 3)))
    first, second = (embeddings.sight_of(samples._backend.store, photo) for photo in (a, b))
    for photo in (a, c):
        embeddings.sight_of(samples._backend.store, photo)
    assert embeddings.sight_of(samples._backend.store, a) is first
    assert embeddings.sight_of(samples._backend.store, b) is not second


@pytest.mark.slow
def test_a_missing_original_is_outlined_from_its_thumbnail(samples, tmp_path):
    search = windmills(samples)
    original = search.rank(limit=1)[0]
    Image.open(original.path).save(copy := tmp_path / "copy.png")
    samples.add(copy)
    copy.unlink()
    (hit,) = (hit for hit in search.rank() if hit.path == copy)
    assert not hit.objects()[0].quick
    assert iou(hit.objects()[0].box, original.objects()[0].box) > 0.6


def test_a_highlights_pieces_come_the_hottest_first():
    index = SimpleNamespace(read_region_map=lambda _: RegionMap(np.array([[0, 1, 1, 2]])))
    highlights = Highlights(SimpleNamespace(regions=None), SimpleNamespace(index=index))
    highlights.heat = lambda _: np.array([0.9, 0.1, 1.0])
    assert highlights.mask(1).tolist() == [[True, False, False, True]]
    assert list(highlights.pieces(1)) == [(0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 0.25, 1.0)]


def test_classic_objects_are_the_highlights_pieces(paintings, painted):
    for hit in discs(paintings, painted).rank(limit=12):
        found = hit.objects()
        assert [(one.box, one.quick) for one in found] == [(box, True) for box in hit.boxes]
        assert (np.any([one.mask() for one in found], axis=0) != hit.mask()).mean() < 0.002


def test_without_the_model_objects_are_pieces_and_exports_say_so(samples, monkeypatch, tmp_path):
    tries = []

    def refuse(model, progress):
        tries.append(model)
        raise ModelUnavailableError("It could not be downloaded.")

    search = windmills(samples)
    hit = search.rank(limit=1)[0]
    monkeypatch.setattr(ModelFiles, "prepare", refuse)
    for name, value in vars(embeddings.Networks()).items():
        monkeypatch.setattr(embeddings.networks, name, value)
    with pytest.warns(UserWarning, match="quick highlight.*could not be downloaded"):
        assert [one.box for one in hit.objects()] == hit.boxes
    with pytest.warns(UserWarning, match="quick highlight"):
        search.export(tmp_path / "out.json", "coco", which="marked")
    document = json.loads((tmp_path / "out.json").read_text())
    assert "quick highlight" in document["info"]["description"]
    assert {one["quick"] for one in document["annotations"]} == {True}
    assert len(tries) == 1


@pytest.mark.slow
def test_clicks_and_boxes_make_and_change_objects(pointer):
    first, second, both = (0.1, 0.2, 0.3, 0.5), (0.5, 0.4, 0.7, 0.7), (0.5, 0.4, 0.833, 0.7)
    assert pointer.at((0.2, 0.35)).box == pytest.approx(first, abs=0.01)
    loose = (0.08, 0.17, 0.33, 0.53)
    assert pointer.within(loose, snap=True).box == pytest.approx(first, abs=0.01)
    kept = pointer.within(loose)
    assert (kept.box, kept.mask().mean()) == (loose, pytest.approx(np.pi * 0.015, rel=0.1))

    joined = pointer.changed(pointer.within(second, snap=True), (0.78, 0.55), add=True)
    assert (joined.box, joined.outline.count("M")) == (pytest.approx(both, abs=0.01), 1)
    cut = pointer.changed(joined, (0.78, 0.55), add=False)
    assert cut.box == pytest.approx(second, abs=0.015)

    with_islet = Object(
        (0.1, 0.2, 0.833, 0.7), joined.outline + "M100 200 130 200 130 240 100 240Z"
    )
    cut = pointer.changed(with_islet, (0.78, 0.55), add=False)
    assert cut.box == pytest.approx((0.1, 0.2, 0.7, 0.7), abs=0.015)
    assert pointer.moved(with_islet, (0.09, 0.2, 0.84, 0.7)).outline == with_islet.outline


@pytest.mark.slow
def test_a_tiny_thing_is_outlined_from_the_originals_pixels(pointer):
    speck = np.divide((2700, 300, 2725, 319), (3000, 2000) * 2)
    assert iou(pointer.at((0.904, 0.1545), view=(0.87, 0.12, 0.94, 0.19)).box, speck) > 0.8
    assert iou(pointer.within(tuple(speck + np.repeat([-0.001, 0.001], 2)), True).box, speck) > 0.8


def test_confirmed_outlines_survive_undo_new_regions_and_a_backup(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    hit = search.rank(limit=1)[0]
    proposed = hit.objects()[0]
    search.mark(hit, boxes=[proposed, (0, 0, 0.2, 0.2)])
    search.mark(hit, box=DISC)
    search.mark(hit, False)
    assert (search.undo(), search.undo()) == (True, True)
    paintings.redescribe()
    paintings._backend.store.database.close()
    copy = Collection.open(shutil.copytree(paintings.directory, tmp_path / "backup"))
    confirmed, drawn = copy.search("discs").marks()[-1].objects
    assert (confirmed.source, drawn) == ("confirmed", Object((0, 0, 0.2, 0.2)))
    assert (confirmed.mask(proposed.shape) == proposed.mask()).all()


def test_an_outline_teaches_what_is_within_it_and_not_its_box(paintings, painted):
    search, frame = paintings.search("s"), "M0 0 1000 0 1000 1000 0 1000Z"
    without_disc = Object((0, 0, 1, 1), f"{frame}M550 150 950 150 950 650 550 650Z")
    only_disc = Object((0, 0, 1, 1), "M650 250 850 250 850 550 650 550Z")
    counts = []
    for one in (without_disc, only_disc):
        search.mark(painted / "000-disc.png", boxes=[one])
        counts.append(sum("disc" in hit.path.name for hit in search.rank(limit=9)))
    assert counts[0] < 6 < counts[1]


@pytest.mark.parametrize("box", [(), (0.5, 0.5, 0.5, 0.9), (0.6, 0, 0.4, 1), (0, 0, 2, 1), 0.5])
def test_a_bad_box_among_good_ones_is_refused(paintings, painted, box):
    search = paintings.search("s")
    with pytest.raises(LcbirError, match="is no box"):
        search.mark(painted / "000-disc.png", boxes=[DISC, box])
    assert search.marks() == []
