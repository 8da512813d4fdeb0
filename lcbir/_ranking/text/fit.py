"""From one part of the words, and any marks, to one linear model.

The words are a direction. Irrelevant marks take from it what they contradict, and the method adds
what it learns from the relevant marks and from the photos that plainly show the words.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._core.types import Mark
from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel, RankingMethod
from lcbir._ranking.retrieval import ScoredImages, find_best
from lcbir._ranking.scoring import NO_IMAGES, Scorer, TextCalibration
from lcbir._ranking.text.direction import apply_irrelevant_marks, build_text_model
from lcbir._ranking.text.evidence import (
    CLEAR,
    FAINT,
    MATCH,
    PLAIN,
    USUAL_IMAGES,
    EvidenceReader,
)
from lcbir._ranking.text.meaning import Form
from lcbir._ranking.training_set import TrainingSet

# Pseudo-relevance feedback takes at most this many photos as if they were marked relevant.
FEEDBACK_IMAGES = 24
# It takes none that has less than this share of the best three's score.
FEEDBACK_SHARE = 0.6
# Nor any that its rivals have left with less evidence than this.
UNCONTRADICTED = 0.06
# It needs this many. The first hits of a rarer thing would teach their own surroundings.
MIN_FEEDBACK_IMAGES = 4
# The text has all but chosen their witnesses, so the method need weigh only these few regions.
FEEDBACK_REGIONS = 3
# This many photos that are fed back count half as much as the text.
HALF_WEIGHT_FEEDBACK = 10
# Many relevant marks count this many times as much as the text, and this many half of that.
MARKS_WEIGHT = 1.25
HALF_WEIGHT_MARKS = 3
# The feedback fades as relevant marks come, and with this many it is not needed.
ENOUGH_MARKS = 5
# This many relevant photos that do not show the text halve the trust in it.
DOUBTING_MARKS = 2.5
# With less trust than this, the text feeds nothing back and does not set the threshold.
MIN_TRUST = 0.65
# This many relevant marks halve the negative feedback, as the method then learns from both kinds.
HALF_NEGATIVE_MARKS = 4
# Only so many of the latest irrelevant marks are compared with the words.
LATEST_MARKS = 200
# This many irrelevant photos refute the words, if they show them as well as the best others do.
REFUTING_MARKS = 3
# Among photos that show them very clearly, this much less evidence is as good.
REFUTING_MARGIN = 0.035


class TextFit:
    """A fit to one part of the words, and to the marks.

    Attributes
    ----------
    model : LinearModel
    training_set : TrainingSet
    calibration : TextCalibration or None
        The scale of the model's scores, unless the marks set that.
    doubted : bool
        Whether the photos marked relevant hardly show the words.
    refuted : bool
        Whether the photos that show the words best were marked irrelevant, and none relevant.
    """

    def __init__(
        self,
        index: Index,
        reader: EvidenceReader,
        marks: Mapping[int, Mark | None],
        method: RankingMethod,
        parameters: Mapping[str, float],
        unmarked: np.ndarray,
    ) -> None:
        self.meaning = meaning = reader.meaning
        self.reader = reader
        self._index = index
        self._marks = marks
        self._ordinary = np.array(list(index.background), int)
        self.calibration: TextCalibration | None = None
        with single_threaded():
            self._words = build_text_model(index, meaning, uses_regions=method.uses_regions)
            irrelevant = self._apply_irrelevant_marks()
            self._scorer = Scorer(index, self._words)
            candidates = unmarked if len(unmarked) else self._ordinary
            best = find_best(self._scorer, candidates, FEEDBACK_IMAGES)
            self.refuted = self._is_refuted(irrelevant, best.numbers)
            self._learn(method, parameters, best)

    @property
    def is_trusted(self) -> bool:
        """Whether the words still hold, as the marks neither doubt nor refute them."""
        return not (self.doubted or self.refuted)

    def find_best_scenes(self, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Return the photos that fit the words best as whole images."""
        scorer = Scorer(self._index, LinearModel(None, self._words.whole))
        return find_best(scorer, candidates, limit).numbers

    def _apply_irrelevant_marks(self) -> np.ndarray:
        """Bend the words away from the irrelevant photos that show them, and return those."""
        irrelevant = self._find_marked(relevant=False)[-LATEST_MARKS:]
        irrelevant = irrelevant[self.reader.read(irrelevant).fit >= FAINT]
        if len(irrelevant):
            moved = apply_irrelevant_marks(self._index, self._words, self.meaning.form, irrelevant)
            kept = _weigh(len(self._find_marked(relevant=True)), HALF_NEGATIVE_MARKS)
            self._words = LinearModel(None).add(self._words, kept).add(moved, 1 - kept)
        return np.asarray(irrelevant)

    def _is_refuted(self, irrelevant: np.ndarray, best: np.ndarray) -> bool:
        """Tell whether the rejected photos are the words' best: dogs, and not cats, for "dog"."""
        if len(self._find_marked(relevant=True)):
            return False
        clearest = np.sort(self.reader.read(best).strength)[-REFUTING_MARKS:].mean()
        bar = np.clip(CLEAR + REFUTING_MARGIN / 2, clearest - REFUTING_MARGIN, clearest)
        return bool(np.sum(self.reader.read(irrelevant).strength >= bar) >= REFUTING_MARKS)

    def _learn(
        self, method: RankingMethod, parameters: Mapping[str, float], best: ScoredImages
    ) -> None:
        relevant = self._find_marked(relevant=True)
        count, shown = len(relevant), self._measure_agreement(relevant)
        plain = self._find_plain(best, count) if count < ENOUGH_MARKS else NO_IMAGES
        # A mark or two that do not show the words may be hard cases of a thing that is here.
        trust = shown + (1 - shown) * bool(len(plain)) / (1 + (count / DOUBTING_MARKS) ** 4)
        self.doubted = trust < MIN_TRUST

        self.model = LinearModel(None).add(self._words, trust)
        hint = None if self._words.regions is None else trust**2 * self._words.regions
        self.training_set = TrainingSet(self._index, self._marks, hint)

        feeds_back = method.uses_regions and self.meaning.form is Form.NAME
        if self.doubted:
            self.calibration = None
        elif feeds_back and len(plain) >= MIN_FEEDBACK_IMAGES:
            weight = _weigh(len(plain), HALF_WEIGHT_FEEDBACK) * (1 - count / ENOUGH_MARKS)
            feedback = method.fit(self._make_feedback_set(plain), parameters)
            self.model = self.model.add(feedback, weight)
        if count:
            self._calibrate_by_marks(relevant)
            weight = MARKS_WEIGHT * _weigh(count, HALF_WEIGHT_MARKS) + (1 - trust) / 2
            self.model = self.model.add(method.fit(self.training_set, parameters), weight)

    def _find_marked(self, *, relevant: bool) -> np.ndarray:
        marks = self._marks
        numbers = np.array([n for n, m in marks.items() if m and m.relevant == relevant], int)
        return np.asarray(numbers[self._index.has(numbers)])

    def _measure_agreement(self, relevant: np.ndarray) -> float:
        """Return how well the clearer relevant photos show the words, from 0 to 1."""
        if not len(relevant):
            return 1
        usual = min(self._floor[1], FAINT / 2)
        clearer = np.quantile(self.reader.read(relevant[-FEEDBACK_IMAGES:]).fit, 0.75)
        return float(np.clip((clearer - usual) / (FAINT - usual), 0, 1) ** 2)

    def _find_plain(self, best_images: ScoredImages, relevant_count: int) -> np.ndarray:
        """Return the photos that plainly show the words, and calibrate the scores by them."""
        best, scores = best_images
        fit, strength, _ = self.reader.read(best)
        # A rival that wins narrowly is often another word for the thing, or for its surroundings.
        plain = (fit >= PLAIN) & (strength >= UNCONTRADICTED) & (strength.max() >= MATCH)
        plain &= not self.refuted
        plain &= scores >= FEEDBACK_SHARE * scores[:3].mean()
        if plain.any() or not relevant_count:
            clearest = np.sort(strength)[-max(plain.sum(), 3) :]
            floor, usual = self._floor
            height = max(clearest.mean() - usual, 0.02)
            clear, threshold = (CLEAR - usual) / height, (MATCH - usual) / height
            anchors = best[: len(clearest)]  # the places that those photos should have
            self.calibration = TextCalibration(floor, anchors, max(1, clear), threshold)
        return np.asarray(best[plain])

    def _calibrate_by_marks(self, relevant: np.ndarray) -> None:
        """Keep the words' floor if most photos show them, as an ordinary one cannot score 0."""
        if self.calibration is None and not self.doubted and self._is_common:
            self.calibration = TextCalibration(self._floor[0], relevant, 1, MATCH / CLEAR)

    @cached_property
    def _is_common(self) -> bool:
        return bool(np.median(self.reader.read(self._ordinary[:USUAL_IMAGES]).fit) >= FAINT)

    @cached_property
    def _floor(self) -> tuple[np.ndarray, float]:
        """Return the photos that score 0, and how they fit. Most photos may show the words."""
        floor = self._ordinary[:USUAL_IMAGES]
        if self._is_common:
            floor = self._ordinary[np.argsort(self._scorer.score(self._ordinary))[:USUAL_IMAGES]]
        fit = self.reader.read(floor).fit
        without = fit < MATCH if fit.min() < MATCH else slice(None)
        return floor[without], float(np.median(fit[without]))

    def _make_feedback_set(self, plain: np.ndarray) -> TrainingSet:
        marks = self._marks
        others = {n: mark for n, mark in marks.items() if not (mark and mark.relevant)}
        feedback = dict.fromkeys(plain.tolist(), Mark(True)) | others
        training_set = TrainingSet(self._index, feedback, self._words.regions)
        return training_set.keep_likeliest(FEEDBACK_REGIONS)


def _weigh(count: int, half: int) -> float:
    return count / (count + half)
