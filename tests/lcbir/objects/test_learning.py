"""What words, marks and corrections teach about objects, and what an export then holds."""

import csv
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from lcbir import LcbirError
from lcbir._core.types import Threshold
from lcbir._objects.learners import BIAS_FEATURE, fit_logistic
from tests.fakes import FakeSam
from tests.lcbir.objects.helpers import BLOCK, DISCS, count_found, export_rows, find_hit

METHODS = pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm", "whole-image"])
TOPS = [(x0, y0, x1, (2 * y0 + y1) / 3) for x0, y0, x1, y1 in DISCS]


def test_the_logistic_regression_agrees_with_scikit_learn_and_heeds_offsets():
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(80, 3)).astype("f4"), rng.uniform(0.5, 2, 80)
    labels = features @ [1, -2, 0] + rng.normal(size=80) > 0.5
    padded = np.column_stack([features, np.full(80, BIAS_FEATURE)])
    (expected,) = LogisticRegression(C=2, fit_intercept=False).fit(padded, labels, weights).coef_
    coefficients, bias = fit_logistic(features, labels, np.zeros(80), weights, 0.5)
    assert [*coefficients, bias / BIAS_FEATURE] == pytest.approx(expected, abs=0.02)
    # With no features, the bias makes the probability at an offset of 2 the share of positives.
    _, bias = fit_logistic(features[:, :0], np.arange(80) < 20, np.full(80, 2), np.ones(80), 0)
    assert bias + 2 == pytest.approx(np.log(20 / 60), abs=0.02)


@METHODS
def test_words_find_every_object_and_nothing_else(search, method):
    assert count_found(find_hit(search, "herd-7.png", method=method).objects(), DISCS) == (3, 3)


def test_marks_alone_find_every_object(herds, herd_folder):
    search = herds.search("marks")
    search.mark_all(herd_folder.glob("herd-[012].png"), herd_folder.glob("empty-[89].png"))
    assert count_found(find_hit(search, "herd-7.png").objects(), DISCS) == (3, 3)


@METHODS
def test_corrections_teach_a_part_in_place_of_the_whole(search, herd_folder, method):
    for number in range(5):
        search.mark(herd_folder / f"herd-{number}.png", boxes=TOPS)
    best = find_hit(search, "herd-7.png", method=method).objects()[0]
    assert best.box[3] - best.box[1] == pytest.approx(0.1, abs=0.02)


def test_corrections_overrule_the_words(search, herd_folder):
    for number in range(5):
        search.mark(herd_folder / f"herd-{number}.png", boxes=[BLOCK])
    assert count_found(find_hit(search, "herd-7.png").objects()[:1], [BLOCK]) == (1, 1)


def test_the_threshold_is_learned_until_it_is_set(herds, search, herd_folder):
    def learn_threshold(boxes):
        for number in range(6):
            search.mark(herd_folder / f"herd-{number}.png", boxes=boxes)
        return herds._backend.make_finder(search._backend.rank()).get_learned_threshold()

    assert learn_threshold(DISCS) < 0.4 < learn_threshold(DISCS[:1])
    learn_threshold(DISCS)
    counts = []
    for threshold in (1, None, 1e-6):
        search.object_threshold = threshold
        assert herds.search("red").object_threshold == threshold
        counts.append(len(find_hit(search, "herd-7.png").objects()))
    assert counts[:2] == [1, 3]
    assert counts[2] > 3


@pytest.mark.parametrize("threshold", [0, -1, 1.5, float("nan"), "0.5"])
def test_a_bad_threshold_is_refused(search, threshold):
    with pytest.raises(LcbirError, match="object threshold"):
        search.object_threshold = threshold


def test_a_box_is_outlined_only_when_its_mask_is_asked_for(search, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.delattr(FakeSam, "encode")
        best = find_hit(search, "herd-7.png").objects()[0]
        assert search.export(tmp_path / "boxes", "yolo").objects == 24
    assert best.outline == ""
    assert best.mask().mean() == pytest.approx(np.pi / 4 * 0.2 * 0.3, rel=0.1)
    assert pickle.loads(pickle.dumps(best)) == best.with_outline() != best


def test_a_photo_keeps_its_other_proposals_until_it_is_complete(search, herd_folder, tmp_path):
    search.mark(herd_folder / "herd-0.png", box=DISCS[0])
    search.mark(herd_folder / "herd-1.png", boxes=DISCS[:2])
    search.mark(herd_folder / "herd-2.png")
    rows = export_rows(search, tmp_path / "out.json", which="marked")
    assert [[each["source"] for each in row["objects"]] for row in rows.values()] == [
        ["drawn", "predicted", "predicted"],
        ["drawn", "drawn"],
        ["predicted"] * 3,
    ]
    assert [row["complete"] for row in rows.values()] == [False, True, False]


def test_a_table_that_comes_back_confirms_no_proposal(herds, search, herd_folder, tmp_path):
    search.mark(herd_folder / "herd-0.png", box=DISCS[0])
    search.mark(herd_folder / "herd-1.png", boxes=DISCS)
    search.export(tmp_path / "out.csv", "csv", which="marked")
    again = herds.search("again")
    again.import_marks(tmp_path / "out.csv")
    assert [(len(mark.boxes), mark.complete) for mark in again.marks()] == [(1, False), (3, True)]


def test_a_photo_below_the_threshold_exports_no_object(search, tmp_path):
    search._backend.change_settings(threshold=Threshold(0.5))
    hit = find_hit(search, "empty-8.png")
    (guess,) = hit.objects()
    assert (hit.is_match, guess.score < 0.5) == (False, True)
    search.object_threshold = 1e-6
    rows = export_rows(search, tmp_path / "out.json", which="top", top=24)
    assert {bool(row["boxes"]) == row["match"] for row in rows.values()} == {True}
    report = search.export(tmp_path / "set", "yolo", which="top", top=9)
    assert (report.photos, [reason[-31:] for _, reason in report.skipped]) == (
        8,
        ["mark it, or move the threshold."],
    )


def test_a_relevant_photo_in_which_nothing_scores_is_held_back(search, herd_folder, tmp_path):
    search.mark_all([*herd_folder.glob("herd-[012].png"), herd_folder / "empty-8.png"])
    report = search.export(tmp_path / "set", "yolo", which="marked")
    ((name, reason),) = report.skipped
    assert (name.endswith("empty-8.png"), "is boxed in it" in reason) == (True, True)
    table = csv.DictReader((tmp_path / "set" / "objects.csv").read_text("utf-8-sig").splitlines())
    assert (len(list(table)), list(tmp_path.glob("set/*/*/empty-8.*"))) == (9, [])
    notes = search.export(tmp_path / "out.csv", "csv", which="marked").notes
    assert notes == ["Photos in which no box scores well: 1 (empty-8.png)."]


def test_undo_and_redo_go_through_marks_objects_and_words_in_order(search, herd_folder):
    def read_state():
        return search.words, search.marks()

    states = [read_state()]
    for change in (
        lambda: search.mark(herd_folder / "herd-0.png", box=DISCS[0]),
        lambda: setattr(search, "words", "blue"),
        lambda: search.mark(herd_folder / "herd-0.png", boxes=DISCS),
        lambda: search.unmark(herd_folder / "herd-0.png"),
    ):
        change()
        states.append(read_state())
    assert [search.undo() and read_state() for _ in range(4)] == states[-2::-1]
    assert [search.redo() and read_state() for _ in range(5)] == [*states[1:], False]
    search.undo()
    search.mark(herd_folder / "herd-1.png")
    assert search.redo() is False
