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
from lcbir._ranking.scoring import NONE, Scorer, TextCalibration
from lcbir._ranking.text_score import CLEAR, FAINT, MATCH, PLAIN, TextScore
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

# At most this many photos are fed back, none under this share of the best three's score.
SEEDS, SEED_SHARE = 24, 0.6
# The words have all but chosen a seed's witness, so the method need weigh only these few regions.
SEED_REGIONS = 3
# So many ordinary photos say what evidence is usual.
USUAL_IMAGES = 12
# So many seeds, or so many relevant marks, count half as much as the words.
HALF_SEEDS, HALF_MARKS = 10, 3
# The seeds fade as relevant marks come, and with this many they are not needed.
ENOUGH_MARKS = 5
# So many relevant photos that do not show the words halve the trust in them. With less trust than
# this, the words choose no seeds and do not end the matches.
DOUBTING_MARKS, DOUBTED = 2.5, 0.65
# The whole image's likeness to the words, beside its best region's, each in standard deviations.
SCENE = 0.25
# About the spread of a learned direction's scores over whole images.
WHOLE_SPREAD = 0.1
# The words give way less to one irrelevant photo the larger this is; to a few alike they yield.
# A photo pulls with several regions, but with only one whole.
STIFFNESS, WHOLE_STIFFNESS, MOST_CONTRADICTIONS = 1.0, 0.25, 200


class TextQueryFit:
    """`model` is the result, and `scale` says what its scores mean unless the marks do.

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
        self._joining = index.projection.fusion
        self._ordinary = np.array(list(index.background), int)
        self._shows = TextScore(index, text, self._ordinary[:USUAL_IMAGES])
        self.scale: TextCalibration | None = None
        with single_threaded():
            self._said = self._less_denied(named := self._read(method.local))
            self._ranking = Scorer(index, self._said)
            self._undenied = None if self._said is named else Scorer(index, named)
            self._learn(method, parameters, candidates if len(candidates) else self._ordinary)

    def _learn(
        self, method: RankingMethod, parameters: Mapping[str, float], among: np.ndarray
    ) -> None:
        relevant = self._marked(True)
        count, shown = len(relevant), self._shown(relevant)
        seeds = self._seeds(among, count) if count < ENOUGH_MARKS else NONE
        # A mark or two that do not show the words may be hard cases of a thing that is here.
        trust = shown + (1 - shown) * bool(len(seeds)) / (1 + (count / DOUBTING_MARKS) ** 4)
        self.model, self.doubted = LinearModel(None).plus(self._said, trust), trust < DOUBTED
        hint = None if self._said.regions is None else trust**2 * self._said.regions
        self.examples = TrainingSet(self._index, self._marks, hint)
        if self.doubted:
            self.scale = None
        elif len(seeds) and method.local:
            weight = _weight(len(seeds), HALF_SEEDS) * (1 - count / ENOUGH_MARKS)
            self.model = self.model.plus(method.fit(self._as_relevant(seeds), parameters), weight)
        if count:
            weight = _weight(count, HALF_MARKS) + (1 - trust) / 2
            self.model = self.model.plus(method.fit(self.examples, parameters), weight)

    def _marked(self, relevant: bool) -> np.ndarray:
        numbers = np.array([n for n, m in self._marks.items() if m and m.relevant == relevant], int)
        return np.asarray(numbers[self._index.has(numbers)])

    def _read(self, local: bool) -> LinearModel:
        """Return the model of the words alone."""
        index, ordinary = self._index, self._ordinary
        whole = self._joining.whole_direction(self._text)
        whole /= max(index.whole_scores(whole, ordinary).std(), 1e-3)
        if not local:
            return LinearModel(None, WHOLE_SPREAD * whole)
        regions = normalize(self._joining.reading @ self._text)
        return LinearModel(
            regions, SCENE * index.best_region_scores(regions, ordinary).std() * whole
        )

    def _less_denied(self, model: LinearModel) -> LinearModel:
        """An irrelevant photo should score no higher than an ordinary one."""
        index, denied = self._index, self._marked(False)
        if not len(denied):
            return model
        if model.regions is not None:
            level = np.median(index.best_region_scores(model.regions, self._ordinary))
            rows = np.vstack(index.bags(denied))
            return replace(
                model, regions=apply_negative_feedback(model.regions, rows, level, STIFFNESS)
            )
        assert model.whole is not None
        level = np.median(index.whole_scores(model.whole, self._ordinary))
        return LinearModel(
            None, apply_negative_feedback(model.whole, index.wholes(denied), level, WHOLE_STIFFNESS)
        )

    def _shown(self, relevant: np.ndarray) -> float:
        """Return how well the clearer relevant photos show the words, from 0 to 1."""
        if not len(relevant):
            return 1
        usual = min(self._floor[1], FAINT / 2)
        lead = (np.quantile(self._evidence(relevant[-SEEDS:]), 0.75) - usual) / (FAINT - usual)
        return float(np.clip(lead, 0, 1) ** 2)

    def _seeds(self, candidates: np.ndarray, relevant: int) -> np.ndarray:
        """Return the photos that plainly show the words, and set the scale by them."""
        best, scores = self._ranking.top(candidates, SEEDS)
        evidence = self._evidence(best)
        plain = (evidence >= PLAIN) & (scores >= SEED_SHARE * scores[:3].mean())
        if plain.any() or not relevant:
            anchors = plain if plain.any() else np.arange(len(best)) < 3
            floor, usual = self._floor
            height = max(evidence[anchors].mean() - usual, 0.02)
            clear, cut = (CLEAR - usual) / height, (MATCH - usual) / height
            self.scale = TextCalibration(floor, best[anchors], max(1, clear), cut)
        return np.asarray(best[plain])

    @cached_property
    def _floor(self) -> tuple[np.ndarray, float]:
        """Return the photos that score 0, and their evidence. Most photos may show the words."""
        floor = self._ordinary[:USUAL_IMAGES]
        if np.median(self._evidence(floor)) >= FAINT:
            floor = self._ordinary[np.argsort(self._ranking.scores(self._ordinary))[:USUAL_IMAGES]]
        evidence = self._evidence(floor)
        without = evidence < MATCH if evidence.min() < MATCH else slice(None)
        return floor[without], float(np.median(evidence[without]))

    def _evidence(self, numbers: np.ndarray) -> np.ndarray:
        """Return the photos' evidence, less the share of their scores that was denied."""
        evidence = self._shows.of(numbers)
        if self._undenied is None:
            return evidence
        before, after = (one.scores(numbers).clip(1e-6) for one in (self._undenied, self._ranking))
        return np.asarray(evidence * (after / before).clip(max=1))

    def _as_relevant(self, seeds: np.ndarray) -> TrainingSet:
        marks = {n: mark for n, mark in self._marks.items() if not (mark and mark.relevant)}
        marks = dict.fromkeys(seeds.tolist(), Mark(True)) | marks
        return TrainingSet(self._index, marks, self._said.regions).narrowed(SEED_REGIONS)


def _weight(count: int, half: int) -> float:
    return count / (count + half)


def apply_negative_feedback(
    direction: np.ndarray, rows: np.ndarray, level: float, stiffness: float
) -> np.ndarray:
    """Move a direction as little as will bring rows' products with it down towards `level`.

    It minimises stiffness * |move|^2 + the sum of the squared excesses, through its dual.
    """
    excess = rows @ direction - level
    worst = np.argsort(-excess)[: min(np.sum(excess > 0), MOST_CONTRADICTIONS)]
    if not len(worst):
        return direction
    root = np.linalg.cholesky(rows[worst] @ rows[worst].T + stiffness * np.eye(len(worst)))
    pulls = nnls(root.T, solve_triangular(root, excess[worst], lower=True))[0]
    return np.asarray(direction - pulls @ rows[worst], np.float32)
