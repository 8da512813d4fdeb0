"""Searching the sample photos, whose labels are model-labelled, by words."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.optimize import minimize

from lcbir import Collection, LcbirError, RankingWarning
from lcbir._core.progress import no_progress
from lcbir._core.types import Threshold
from lcbir._index import builder
from lcbir._ranking.methods import METHODS
from lcbir._ranking.text.direction import apply_negative_feedback
from tests.helpers import (
    DISC,
    assert_one_sentence,
    configure,
    lcbir,
    read_settings,
    sample,
    sample_boxes,
    share_inside,
    stored,
)


def search_for(collection, text):
    search = collection.search(text[:50])
    search.words = text
    return search


def matches(search, method="auto"):
    return {hit.path.name for hit in search.rank(method, None) if hit.is_match}


@pytest.mark.parametrize("method", METHODS)
def test_words_alone_rank_outline_and_end_the_matches(worded, method):
    for label in ("windmill", "fish", "bird"):
        search, truth = search_for(worded, label), sample_boxes(label)
        right = [hit for hit in search.rank(method, 8) if hit.path.name in truth]
        assert len(right) >= 7
        if METHODS[method].uses_regions:
            assert np.mean([share_inside(hit.mask(), truth[hit.path.name]) for hit in right]) > 0.7
            found = matches(search, method)
            assert 2 * len(found & set(truth)) / (len(found) + len(truth)) > 0.8


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_words_find_and_highlight_what_they_name(worded_paintings, method):
    hits = search_for(worded_paintings, "a red thing").rank(method, 11)
    assert ["disc" in hit.path.name for hit in hits] == [True] * 10 + [False]
    assert min(share_inside(hit.mask(), [DISC]) for hit in hits[:10]) > 0.8


def test_long_words_warn_once_and_the_command_says_so_once(worded_paintings):
    long = "red " * 70
    with pytest.warns(RankingWarning, match="64 tokens") as warned:
        hits = search_for(worded_paintings, long).rank()
    assert (hits.notices, warned[0].filename) == ([str(warned[0].message)], __file__)
    assert lcbir("search", "worded paintings", "--words", long).stderr.count("64 tokens") == 1


def test_the_baseline_is_the_image_vector_against_the_text(worded, inference):
    store = worded._backend.store
    stored = store.descriptors.read(
        store.feature_versions.read_current(), "words", store.images.list_indexed()
    )
    wholes = np.array([image.whole / np.linalg.norm(image.whole) for image in stored])
    wholes -= wholes.mean(axis=0)
    cosines = (
        wholes
        @ inference.load_text_encoder().embed("castle").vector
        / np.linalg.norm(wholes, axis=1)
    )
    hits = sorted(
        search_for(worded, "castle").rank("whole-image", None), key=lambda h: h._photo.number
    )
    assert np.corrcoef(cosines, [hit.score for hit in hits])[0, 1] > 0.99


def test_a_thing_that_is_not_there_gives_no_matches_and_says_so(worded):
    assert [matches(search_for(worded, text)) for text in ("red kayak", "laptop", "pizza")] == [
        set()
    ] * 3
    assert len(matches(search_for(worded, "🎻"))) < 5  # it is a little like every photo
    result = lcbir("search", "samples", "--words", "violin", "--json")
    assert "No violin found" in result.stderr
    assert not any(row["is_match"] for row in json.loads(result.stdout))


@pytest.mark.parametrize("method", METHODS)
def test_irrelevant_marks_win_against_the_words(worded, method):
    search, fish = search_for(worded, "fish or windmill"), set(sample_boxes("fish"))
    mills = sorted(sample_boxes("windmill"))
    assert set(mills) & {hit.path.name for hit in search.rank(method, 16)}
    for name in mills[:4]:
        search.mark(sample(0).with_name(name), False)
    assert {hit.path.name for hit in search.rank(method, 12)} <= fish
    # A whole image cannot be rejected in part, so the baseline may keep the mill least like those.
    assert len(matches(search, method) & set(mills)) <= (not METHODS[method].uses_regions)


def test_what_is_like_the_rejected_photos_stops_matching(worded):
    search = search_for(worded, "windmill")
    alike = {hit.path.name for hit in search.rank(limit=9)}
    for hit in search.rank(limit=5):
        search.mark(hit, False)
    assert not matches(search) & alike


@pytest.mark.parametrize(("text", "count"), [("submarine", 1), ("violin", 3), ("bird", 3)])
def test_relevant_marks_win_against_the_words(worded, text, count):
    search, mills = search_for(worded, text), set(sample_boxes("windmill"))
    for number in (109, 6, 67)[:count]:
        search.mark(sample(number))
    hits, found = search.rank(limit=6), matches(search)
    assert ({hit.path.name for hit in hits} <= mills, hits[0].score < 1.2) == (True, True)
    assert len(found & mills) > 2 * len(found - mills)
    assert "marks count for more" in search.rank().notices[0]


def test_a_thing_that_most_photos_show_still_has_an_end(worded):
    mills = set(sample_boxes("windmill"))
    others = [
        hit for hit in search_for(worded, "windmill").rank(limit=None) if hit.path.name not in mills
    ]
    worded.remove(others[:50] + others[58:])
    found = matches(worded.search("windmill"))
    assert (len(worded), len(found - mills), len(found) >= 9) == (20, 0, True)


def test_unsaved_external_examples_rank_as_saved_ones_do(worded, tmp_path):
    ImageOps.mirror(Image.open(sample(67))).save(tmp_path / "mill.png")
    asked = ["search", "samples", "--words", "windmill", "--like", tmp_path / "mill.png"]
    assert lcbir(*asked).stdout == lcbir(*asked, "--save", "s").stdout != ""


def test_words_are_saved_cleared_and_undone_in_turn_with_marks(worded_paintings, painted):
    search = search_for(worded_paintings, " red\n kayak ")
    search.mark(painted / "000-disc.png")
    search.words = "red kayak"  # no change, so no step
    configure(search, threshold=Threshold(0.4))
    search.words = "   "
    other = Collection.open(worded_paintings.directory).search(search.name)
    assert (other.words, read_settings(other).threshold) == (None, None)
    states = []
    while other.undo():
        states.append((search.words, len(search.marks())))
    assert states == [("red kayak", 1), ("red kayak", 0), (None, 0)]
    with pytest.raises(LcbirError, match="say in words"):
        search.rank()
    with pytest.raises(LcbirError, match="give text"):
        search.words = ["fish"]


def test_any_language_is_read_and_long_words_are_truncated_with_a_notice(worded, inference):
    for text in ("Windmühle", "風車", "moulin à vent"):
        assert {hit.path.name for hit in search_for(worded, text).rank(limit=6)} <= set(
            sample_boxes("windmill")
        )
    assert not np.allclose(
        inference.load_text_encoder().embed("<eos>").vector,
        inference.load_text_encoder().embed("<pad>").vector,
    )
    long = "a fish, " * 40
    with pytest.warns(UserWarning, match="64 tokens"):
        hits = search_for(worded, long).rank(limit=3)
    assert {hit.path.name for hit in hits} <= set(sample_boxes("fish"))
    assert np.array_equal(
        inference.load_text_encoder().embed(long).vector,
        inference.load_text_encoder().embed(f"{long} windmill").vector,
    )
    assert "64 tokens" in lcbir("search", "samples", "--words", long).stderr


def test_the_command_saves_words_and_takes_them_back_if_it_fails(worded, tmp_path):
    odd = '=fish 🐟 "<b>" \'; --'
    assert lcbir("search", "samples", "--words", odd, "--save", "s").returncode == 0
    failed = lcbir("search", "samples", "--words", "bird", "--save", "s", "--method", "none")
    assert (failed.returncode, worded.search("s").words) == (1, odd)
    lcbir("export", "samples", "s", tmp_path / "out.json", "--format", "json", "--top", 3)
    names = {row["path"][-13:] for row in json.loads((tmp_path / "out.json").read_text())}
    assert len(names & set(sample_boxes("fish"))) == 3


def test_marks_alone_use_the_words_unless_appearance_is_meant(worded):
    fusions = [
        worded._backend.indexes.get(match, no_progress).projection.fusion
        for match in (None, "appearance")
    ]
    assert [fusion is not None for fusion in fusions] == [True, False]
    hits = search_for(worded, "fish").rank(limit=5, match="appearance")
    assert {hit.path.name for hit in hits} <= set(sample_boxes("fish"))


def test_approximate_retrieval_serves_words(worded, monkeypatch):
    exact = search_for(worded, "bird").rank(limit=8)
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr("lcbir._ranking.retrieval.REGIONS_PER_IMAGE", 8)
    reopened = Collection.named("samples")
    assert reopened._backend.indexes.get(None, no_progress).ivf_pq is not None
    assert reopened.search("bird").rank(limit=8) == exact


def test_words_that_cannot_be_used_get_one_sentence(paintings, tmp_path):
    stored(Collection.named("plain"))
    for arguments, way_out in (
        (["search", "paintings", "--words", "disc"], "redescribe"),
        (["index", "paintings", "--words"], "redescribe"),
        (["index", "new", sample(1), "--features", "classic", "--words"], "redescribe"),
        (["search", "plain", "--words", "disc"], "index --words"),
    ):
        assert_one_sentence(lcbir(*arguments), way_out)
    assert Collection.names() == ["paintings", "plain"]


def test_negative_feedback_is_the_least_move_that_the_penalty_allows():
    rng = np.random.default_rng(0)
    direction, rows = rng.normal(size=5), rng.uniform(size=(9, 5))
    rows = rows[rows @ direction > 0.1]

    def cost(w):
        excess = (rows @ w - 0.1).clip(0)
        return 0.7 * np.sum((w - direction) ** 2) + np.sum(excess**2)

    assert len(rows) > 2
    expected = minimize(cost, direction, tol=1e-12).x
    np.testing.assert_allclose(
        apply_negative_feedback(direction, rows, 0.1, 0.7), expected, atol=1e-5
    )
