"""From words, and any marks, to one linear model.

The words are a direction. Irrelevant marks take from it what they contradict, and the method adds
what it learns from the relevant marks and from the photos that plainly show the words.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from lcbir._core.threads import single_threaded
from lcbir._core.types import Mark
from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel, RankingMethod
from lcbir._ranking.retrieval import find_best
from lcbir._ranking.scoring import NO_IMAGES, Scorer, TextCalibration
from lcbir._ranking.text_score import CLEAR, FAINT, MATCH, PLAIN, TextScore
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

# Pseudo-relevance feedback takes at most this many photos as if they were marked relevant.
FEEDBACK_IMAGES = 24
# It takes none that has less than this share of the best three's score.
FEEDBACK_SHARE = 0.6
# The text has all but chosen their witnesses, so the method need weigh only these few regions.
FEEDBACK_REGIONS = 3
# This many ordinary photos show what text score is usual.
USUAL_IMAGES = 12
# This many photos that are fed back count half as much as the text.
HALF_WEIGHT_FEEDBACK = 10
# So do this many relevant marks.
HALF_WEIGHT_MARKS = 3
# The feedback fades as relevant marks come, and with this many it is not needed.
ENOUGH_MARKS = 5
# This many relevant photos that do not show the text halve the trust in it.
DOUBTING_MARKS = 2.5
# With less trust than this, the text feeds nothing back and does not set the threshold.
MIN_TRUST = 0.65
# The whole image's similarity to the text, beside its best region's, each in standard deviations.
SCENE_WEIGHT = 0.25
# About the spread of a learned direction's scores over whole images.
WHOLE_SPREAD = 0.1
# The larger this is, the less the text gives way to one irrelevant photo; to a few alike it does.
REGULARIZATION = 1.0
# It is smaller for whole images, as a photo pulls with several regions but only one whole.
WHOLE_REGULARIZATION = 0.25
# Only so many of the worst negatives pull, which bounds the size of the problem.
MAX_NEGATIVES = 200


class TextQueryFit:
    """A fit to text and marks. `calibration` scales its `model`'s scores, unless the marks do.

    The words are `doubted` if the photos marked relevant do not show them.
    """

    def __init__(
        self,
        index: Index,
        text: np.ndarray,
        marks: Mapping[int, Mark | None],
        method: RankingMethod,
        parameters: Mapping[str, float],
        candidates: np.ndarray,
    ) -> None:
        assert index.projection.fusion
        self._index, self._text, self._marks = index, text, marks
        self._fusion = index.projection.fusion
        self._ordinary = np.array(list(index.background), int)
        self._text_score = TextScore(index, text, self._ordinary[:USUAL_IMAGES])
        self.calibration: TextCalibration | None = None
        with single_threaded():
            text_model = self._build_text_model(method.uses_regions)
            self._text_model = self._apply_irrelevant_marks(text_model)
            self._scorer = Scorer(index, self._text_model)
            self._scorer_before_feedback = (
                None if self._text_model is text_model else Scorer(index, text_model)
            )
            self._learn(method, parameters, candidates if len(candidates) else self._ordinary)

    def _learn(
        self, method: RankingMethod, parameters: Mapping[str, float], among: np.ndarray
    ) -> None:
        relevant = self._find_marked(True)
        count, shown = len(relevant), self._measure_agreement(relevant)
        feedback = self._choose_feedback(among, count) if count < ENOUGH_MARKS else NO_IMAGES
        # A mark or two that do not show the words may be hard cases of a thing that is here.
        trust = shown + (1 - shown) * bool(len(feedback)) / (1 + (count / DOUBTING_MARKS) ** 4)
        self.model, self.doubted = LinearModel(None).add(self._text_model, trust), trust < MIN_TRUST
        hint = None if self._text_model.regions is None else trust**2 * self._text_model.regions
        self.training_set = TrainingSet(self._index, self._marks, hint)
        if self.doubted:
            self.calibration = None
        elif len(feedback) and method.uses_regions:
            weight = _weigh(len(feedback), HALF_WEIGHT_FEEDBACK) * (1 - count / ENOUGH_MARKS)
            self.model = self.model.add(
                method.fit(self._make_feedback_set(feedback), parameters), weight
            )
        if count:
            weight = _weigh(count, HALF_WEIGHT_MARKS) + (1 - trust) / 2
            self.model = self.model.add(method.fit(self.training_set, parameters), weight)

    def _find_marked(self, relevant: bool) -> np.ndarray:
        numbers = np.array([n for n, m in self._marks.items() if m and m.relevant == relevant], int)
        return np.asarray(numbers[self._index.has(numbers)])

    def _build_text_model(self, uses_regions: bool) -> LinearModel:
        """Return the model of the words alone."""
        index, ordinary = self._index, self._ordinary
        whole = self._fusion.make_whole_direction(self._text)
        whole /= max(index.score_whole_images(whole, ordinary).std(), 1e-3)
        if not uses_regions:
            return LinearModel(None, WHOLE_SPREAD * whole)
        regions = normalize(self._fusion.text_to_regions @ self._text)
        return LinearModel(
            regions, SCENE_WEIGHT * index.score_best_regions(regions, ordinary).std() * whole
        )

    def _apply_irrelevant_marks(self, model: LinearModel) -> LinearModel:
        """An irrelevant photo should score no higher than an ordinary one."""
        index, irrelevant = self._index, self._find_marked(False)
        if not len(irrelevant):
            return model
        if model.regions is not None:
            baseline = np.median(index.score_best_regions(model.regions, self._ordinary))
            rows = np.vstack(index.get_bags(irrelevant))
            return replace(
                model,
                regions=apply_negative_feedback(model.regions, rows, baseline, REGULARIZATION),
            )
        assert model.whole is not None
        baseline = np.median(index.score_whole_images(model.whole, self._ordinary))
        return LinearModel(
            None,
            apply_negative_feedback(
                model.whole, index.get_whole_vectors(irrelevant), baseline, WHOLE_REGULARIZATION
            ),
        )

    def _measure_agreement(self, relevant: np.ndarray) -> float:
        """Return how well the clearer relevant photos show the words, from 0 to 1."""
        if not len(relevant):
            return 1
        usual = min(self._floor[1], FAINT / 2)
        lead = (np.quantile(self._score_text(relevant[-FEEDBACK_IMAGES:]), 0.75) - usual) / (
            FAINT - usual
        )
        return float(np.clip(lead, 0, 1) ** 2)

    def _choose_feedback(self, candidates: np.ndarray, relevant: int) -> np.ndarray:
        """Return the photos that plainly show the words, and calibrate the scores by them."""
        best, scores = find_best(self._scorer, candidates, FEEDBACK_IMAGES)
        text_scores = self._score_text(best)
        plain = (text_scores >= PLAIN) & (scores >= FEEDBACK_SHARE * scores[:3].mean())
        if plain.any() or not relevant:
            anchors = plain if plain.any() else np.arange(len(best)) < 3
            floor, usual = self._floor
            height = max(text_scores[anchors].mean() - usual, 0.02)
            clear, threshold = (CLEAR - usual) / height, (MATCH - usual) / height
            self.calibration = TextCalibration(floor, best[anchors], max(1, clear), threshold)
        return np.asarray(best[plain])

    @cached_property
    def _floor(self) -> tuple[np.ndarray, float]:
        """Return the photos that score 0, and their text score. Most photos may show the words."""
        floor = self._ordinary[:USUAL_IMAGES]
        if np.median(self._score_text(floor)) >= FAINT:
            floor = self._ordinary[np.argsort(self._scorer.score(self._ordinary))[:USUAL_IMAGES]]
        text_scores = self._score_text(floor)
        without = text_scores < MATCH if text_scores.min() < MATCH else slice(None)
        return floor[without], float(np.median(text_scores[without]))

    def _score_text(self, numbers: np.ndarray) -> np.ndarray:
        """Return the photos' text scores, less the share that negative feedback took away."""
        text_scores = self._text_score.score(numbers)
        if self._scorer_before_feedback is None:
            return text_scores
        before, after = (
            scorer.score(numbers).clip(1e-6)
            for scorer in (self._scorer_before_feedback, self._scorer)
        )
        return np.asarray(text_scores * (after / before).clip(max=1))

    def _make_feedback_set(self, feedback: np.ndarray) -> TrainingSet:
        marks = {n: mark for n, mark in self._marks.items() if not (mark and mark.relevant)}
        marks = dict.fromkeys(feedback.tolist(), Mark(True)) | marks
        return TrainingSet(self._index, marks, self._text_model.regions).keep_likeliest(
            FEEDBACK_REGIONS
        )


def _weigh(count: int, half: int) -> float:
    return count / (count + half)


def apply_negative_feedback(
    query: np.ndarray, negatives: np.ndarray, baseline: float, regularization: float
) -> np.ndarray:
    """Move a query as little as will bring the negatives' scores down towards `baseline`.

    It minimises regularization * |move|^2 + the sum of the squared excesses, through its dual.
    """
    excess = negatives @ query - baseline
    worst = np.argsort(-excess)[: min(np.sum(excess > 0), MAX_NEGATIVES)]
    if not len(worst):
        return query
    root = np.linalg.cholesky(
        negatives[worst] @ negatives[worst].T + regularization * np.eye(len(worst))
    )
    pulls = nnls(root.T, solve_triangular(root, excess[worst], lower=True))[0]
    return np.asarray(query - pulls @ negatives[worst], np.float32)
