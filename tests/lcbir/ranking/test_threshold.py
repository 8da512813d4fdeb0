"""A threshold that the user places."""

from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from PIL import Image

from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.retrieval import Shortlist
from tests.helpers import configure, discs, paint_folder


def place_threshold(search, score):
    moved = search._backend.rank().with_threshold(score)
    configure(search, threshold=moved.query.settings.threshold)


def matches(search):
    return [hit for hit in search.rank(limit=None) if hit.is_match]


def test_moving_it_gives_a_new_ranking_and_leaves_the_old(paintings, painted):
    ranking = discs(paintings, painted)._backend.rank()
    moved = ranking.with_threshold(ranking.best.scores[2])
    counts = [len(each.find_matches(each.unmarked).numbers) for each in (ranking, moved)]
    assert (counts, moved.id) == ([7, 3], ranking.id)
    assert moved.with_threshold(None).threshold == ranking.threshold
    with pytest.raises(FrozenInstanceError):
        ranking.threshold = 0


def test_it_is_kept_as_photos_and_lets_later_ones_in(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    *above, worst = (hits := search.rank(limit=None))[:9] + hits[-1:]
    place_threshold(search, above[-1].score)
    assert [hit.id for hit in matches(search)] == [hit.id for hit in above]
    search.mark(worst)  # lifts the photos like it past the old score
    Image.open(above[0].path).save(later := tmp_path / "later.bmp")
    paintings.add(later)
    allowed = {later, *(hit.path for hit in above)}
    assert {hit.path for hit in search.rank() if hit.score >= above[-1].score} - allowed
    assert later in {hit.path for hit in matches(search)} <= allowed


def test_it_outlives_an_unmarking_and_having_nothing_below(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    search.mark(best := search.rank(limit=1)[0], False)
    hits = search.rank(limit=None)
    place_threshold(search, hits[5].score)
    search.unmark(best)
    assert {hit.id for hit in matches(search)} >= {hit.id for hit in hits[:6]}
    search.mark_all(irrelevant=hits[6:])
    paintings.add(paint_folder(tmp_path / "later", 2, first=100))
    assert [hit.is_match for hit in search.rank()] == [True] * 7 + [False] * 2


def test_a_match_that_the_approximate_search_missed_does_not_raise_it(
    paintings, painted, monkeypatch
):
    search = discs(paintings, painted)
    ranking = search._backend.rank()
    without_best = np.sort(ranking.best.numbers[1:20])
    with monkeypatch.context() as patch:
        patch.setattr(PartRanking, "retrieve", lambda *_: Shortlist(without_best, without_best))
        moved = ranking.with_threshold(ranking.best.scores[9])
    configure(search, threshold=moved.query.settings.threshold)
    assert len(moved.query.settings.threshold.above) == 9
    assert len(matches(search)) == 10
