"""Finding the objects in a ranking's photos."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from lcbir import Collection
from lcbir._index.region_map import RegionMap
from lcbir._ranking.highlights import Highlights
from segmentation.models import ModelUnavailableError
from tests.helpers import DISC, discs, iou, paint_folder, sample, sample_boxes, windmills


def find_hit(search, path, **options):
    return next(hit for hit in search.rank(limit=None, **options) if hit.path == path)


def compute_best_iou(box, true_boxes):
    return max(iou(box, true_box) for true_box in true_boxes)


def assert_objects_are_well_formed(hit):
    """Check that a hit's objects are the detector's, in order, with masks within their boxes."""
    scores = [predicted.score for predicted in hit.objects()]
    assert scores == sorted(scores, reverse=True)
    for predicted in hit.objects():
        assert (predicted.source, predicted.quick) == ("predicted", False)
        assert predicted.mask().shape == hit.mask().shape
        cells = np.argwhere(predicted.mask())[:, ::-1]
        box = np.append(cells.min(axis=0), cells.max(axis=0) + 1) / (
            predicted.mask().shape[::-1] * 2
        )
        # The box is the detector's, and does not shrink to its outline.
        margins = np.subtract(box, predicted.box) * [1, 1, -1, -1]
        assert margins.min() > -0.01
        assert iou(box, predicted.box) >= 0.5  # the usual test of two boxes being one object


def assert_every_method_finds(search, true_boxes, inference, monkeypatch):
    """Check the best hit's object under each method, and that SAM encodes the photo only once."""
    hit = search.rank(limit=2)[0]
    hit.objects()[0].mask()
    monkeypatch.delattr(type(inference.load_sam()), "encode")
    for method in ("il-smil", "rw-svm", "whole-image"):
        best = find_hit(search, hit.path, method=method).objects()[0]
        assert compute_best_iou(best.box, true_boxes(hit)) > 0.5
        assert best.mask().any()
    assert not find_hit(search, hit.path, match="appearance").objects()[0].quick


def test_the_best_object_is_the_marked_thing(worded_paintings, painted):
    for hit in discs(worded_paintings, painted).rank(limit=3):
        assert iou(hit.objects()[0].box, DISC) > 0.85
        assert_objects_are_well_formed(hit)


def test_words_alone_find_objects(worded_paintings):
    search = worded_paintings.search("red")
    search.words = "red"
    assert iou(search.rank(limit=1)[0].objects()[0].box, DISC) > 0.85


def test_every_method_finds_a_disc_and_the_photo_is_encoded_once(
    worded_paintings, painted, inference, monkeypatch
):
    search = discs(worded_paintings, painted)
    assert_every_method_finds(search, lambda hit: [DISC], inference, monkeypatch)


def test_a_missing_original_is_outlined_from_its_thumbnail(tmp_path):
    folder = paint_folder(tmp_path / "photos", 10)
    collection = Collection.named("c")
    collection.add(folder)
    (folder / "009-disc.png").unlink()
    best = find_hit(discs(collection, folder), folder / "009-disc.png").objects()[0]
    assert not best.quick
    assert iou(best.box, DISC) > 0.85


def test_a_highlights_pieces_come_the_hottest_first():
    index = SimpleNamespace(read_region_map=lambda _: RegionMap(np.array([[0, 1, 1, 2]])))
    highlights = Highlights(SimpleNamespace(regions=None), SimpleNamespace(index=index))
    highlights.compute_heat = lambda _: np.array([0.9, 0.1, 1.0])
    assert highlights.compute_mask(1).tolist() == [[True, False, False, True]]
    assert list(highlights.find_pieces(1)) == [(0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 0.25, 1.0)]


def test_classic_objects_are_the_highlights_pieces(paintings, painted):
    for hit in discs(paintings, painted).rank(limit=12):
        pieces = hit.objects()
        assert [(piece.box, piece.quick) for piece in pieces] == [(box, True) for box in hit.boxes]
        assert (np.any([piece.mask() for piece in pieces], axis=0) != hit.mask()).mean() < 0.002


def test_without_the_model_objects_are_pieces_and_exports_say_so(
    worded_paintings, painted, inference, monkeypatch, tmp_path
):
    attempts = []

    def fail_to_download(progress):
        attempts.append("detector")
        raise ModelUnavailableError("It could not be downloaded.")

    search = discs(worded_paintings, painted)
    hit = search.rank(limit=1)[0]
    monkeypatch.setattr(inference, "load_detector", fail_to_download)
    with pytest.warns(UserWarning, match="quick highlight.*could not be downloaded"):
        assert [piece.box for piece in hit.objects()] == hit.boxes
    with pytest.warns(UserWarning, match="quick highlight"):
        search.export(tmp_path / "out.json", "coco", which="marked")
    document = json.loads((tmp_path / "out.json").read_text())
    assert "quick highlight" in document["info"]["description"]
    assert {annotation["quick"] for annotation in document["annotations"]} == {True}
    assert len(attempts) == 1


def test_without_sam_the_detectors_boxes_follow_the_regions(
    worded_paintings, painted, inference, monkeypatch
):
    monkeypatch.setattr(inference, "load_segmentation", lambda progress: "It is not to be had.")
    best = discs(worded_paintings, painted).rank(limit=1)[0].objects()[0]
    with pytest.warns(UserWarning, match="Outlines follow.*not to be had"):
        assert best.mask().mean() == pytest.approx(np.pi * 0.15 * 0.2, rel=0.2)
    assert best.with_outline().quick


@pytest.mark.slow
@pytest.mark.parametrize("words", ["dome", "купол"])
def test_a_part_stays_a_part(worded, words):
    hit = worded.rank(words, limit=1)[0]
    x0, y0, x1, y1 = hit.objects()[0].box
    assert iou((x0, y0, x1, y1), hit.box) > 0.3
    assert (x1 - x0) * (y1 - y0) < 0.25


@pytest.mark.slow
@pytest.mark.parametrize(("label", "number"), [("fish", 53), ("bird", 52)])
def test_a_large_subject_with_several_boxes_is_found(worded, label, number):
    hit = next(hit for hit in worded.rank(label) if hit.path == sample(number))
    assert compute_best_iou(hit.objects()[0].box, sample_boxes(label)[hit.path.name]) > 0.6


@pytest.mark.slow
def test_windmills_are_outlined_with_tower_and_sails(samples):
    truth = sample_boxes("windmill")
    hits = [hit for hit in windmills(samples).rank(limit=8) if hit.path.name in truth]
    object_ious = [compute_best_iou(hit.objects()[0].box, truth[hit.path.name]) for hit in hits]
    highlight_ious = [compute_best_iou(hit.box, truth[hit.path.name]) for hit in hits]
    assert np.median(object_ious) > max(0.75, np.median(highlight_ious) + 0.15)
    for hit in hits:
        assert_objects_are_well_formed(hit)


@pytest.mark.slow
def test_every_method_finds_a_windmill(samples, inference, monkeypatch):
    truth = sample_boxes("windmill")
    search = windmills(samples)
    assert_every_method_finds(search, lambda hit: truth[hit.path.name], inference, monkeypatch)


@pytest.mark.slow
def test_words_alone_give_each_fish_by_itself(worded):
    search = worded.search("fish")
    search.words = "fish"
    truth = sample_boxes("fish")
    shoals = [hit for hit in search.rank(limit=16) if len(truth.get(hit.path.name, ())) > 3]
    n_right = [
        sum(compute_best_iou(fish.box, truth[hit.path.name]) > 0.5 for fish in hit.objects())
        for hit in shoals
    ]
    assert max(n_right) >= 3
