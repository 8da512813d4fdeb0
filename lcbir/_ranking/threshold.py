"""The automatic threshold, which is the score where the matches end.

All scores here are calibrated: 0 for an ordinary image, and 1 for the mean relevant one.
"""

import numpy as np
from scipy.special import expit

from lcbir._ranking.outside_examples import resembles_examples
from lcbir._ranking.retrieval import ScoredImages
from lcbir._ranking.scoring import Scorer
from lcbir._ranking.text.evidence import MATCH
from lcbir._ranking.text.fit import TextFit
from lcbir._ranking.training_set import TrainingSet

# The thresholds that an estimate from marks chooses among.
THRESHOLDS = np.linspace(0.1, 1.1, 101)
# How far the threshold may well lie from where the marks suggest.
MARKS_SPREAD = 0.16
# This many of the best unmarked images tell how unseen matches score.
BEST_IMAGES = 10
# The density of the collection's scores is smoothed over this width.
BANDWIDTH = 0.06
# A density under this counts as simply empty.
MIN_DENSITY = 0.005
# The cost of putting all the relevant, or all the irrelevant, marks on the wrong side.
MISTAKE_COST = 2
# The threshold that marks suggest is a line in three things, fitted on simulated searches.
PRIOR_INTERCEPT = 0.15
# It rises with the mean score of the best unmarked images,
BEST_SCORE_WEIGHT = 0.9
# falls with the standard deviation of the collection's scores,
SPREAD_WEIGHT = 1.5
# and falls by this over the number of relevant marks, as a few marks flatter their own photos.
FEW_MARKS_PENALTY = 0.25
# With many marks it is at least this, so that a search with nothing left to find has no matches.
MIN_PRIOR = 0.4
# Rounding moves a score with the batch that it is computed in, by less than this.
SCORE_MARGIN = 1e-5

# How far the threshold may well lie from where the best photos' evidence for the words suggests.
TEXT_SPREAD = 0.2
# It is expected here if the marks set the scale of the scores.
USUAL_THRESHOLD = 0.6
# Once some photo is a match, one with this much evidence shows the words as likely as not.
EVEN_EVIDENCE = 0.1
# Its odds grow by a factor of e with this much more.
EVIDENCE_STEP = 0.02
# If nothing matches, the threshold lies this far above the best photo.
NO_MATCH_MARGIN = 0.02
# Missing a photo that shows the words costs this many false matches.
MISS_COST = 1.5
# Marks on a collection's own photos place the threshold better than words do. The words may lower
# it from there by this much, or raise it by this much.
WORDS_LOWER_BY = 0.04
WORDS_RAISE_BY = 0.02


def estimate_threshold(
    scorer: Scorer,
    training_set: TrainingSet,
    text: TextFit | None,
    best: ScoredImages,
    *,
    has_own_examples: bool,
) -> float:
    """Return the automatic threshold for one thing, given the `best` unmarked images.

    `has_own_examples` says whether a photo of this collection is marked as having the thing. If
    not, and neither the words nor the examples from elsewhere find it, nothing matches.
    """
    by_words = None
    if text and text.is_trusted and (text.reader.read(best.numbers).strength >= MATCH).any():
        by_words = _estimate_from_words(scorer, text, best)
    examples = training_set.relevant
    if by_words is not None and not len(examples):
        return by_words
    is_found = by_words is not None or has_own_examples
    if not (is_found or (len(examples) and resembles_examples(scorer, training_set, best.numbers))):
        return max(USUAL_THRESHOLD, float(best.scores.max(initial=0)) + NO_MATCH_MARGIN)

    by_marks = _estimate_from_marks(scorer, training_set, best)
    if by_words is None:
        return by_marks
    if not has_own_examples:  # they must not cost the matches that the words find here
        return min(by_words, by_marks)
    return float(np.clip(by_words, by_marks - WORDS_LOWER_BY, by_marks + WORDS_RAISE_BY))


def _estimate_from_words(scorer: Scorer, text: TextFit, best: ScoredImages) -> float:
    """Return the score that best separates the photos that show the words from those that do not.

    The best unmarked photos and the ordinary ones are judged by their evidence, and the marked ones
    by their marks.
    """
    training_set = text.training_set
    ordinary = np.setdiff1d(list(scorer.index.background), [*best.numbers, *training_set.marked])
    numbers = np.concatenate([best.numbers, ordinary]).astype(int)
    strength = text.reader.read(numbers).strength
    calibration = text.calibration
    expected = calibration.threshold / calibration.unit if calibration else USUAL_THRESHOLD

    scores = scorer.score(np.concatenate([numbers, training_set.relevant, training_set.irrelevant]))
    labels = np.repeat([1, 0], [len(training_set.relevant), len(training_set.irrelevant)])
    chances = expit((strength - EVEN_EVIDENCE) / EVIDENCE_STEP)
    chances = np.concatenate([chances, labels])
    choices = np.concatenate([[expected], scores - SCORE_MARGIN, scores + SCORE_MARGIN])
    is_above = scores[:, None] >= choices
    mistakes = MISS_COST * chances @ ~is_above + (1 - chances) @ is_above
    return float(choices[np.argmin(mistakes + 0.5 * ((choices - expected) / TEXT_SPREAD) ** 2)])


def _estimate_from_marks(scorer: Scorer, training_set: TrainingSet, best: ScoredImages) -> float:
    """Return the threshold that the marks suggest, given the best unmarked images."""
    collection, relevant, irrelevant = (
        scorer.calibrate(scorer.score_raw(numbers))
        for numbers in (scorer.ordinary_images, training_set.relevant, training_set.irrelevant)
    )
    expected = _expect_threshold(best.scores[:BEST_IMAGES], collection, max(len(relevant), 1))
    return choose_threshold(collection, relevant, irrelevant, expected)


def choose_threshold(
    collection: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray, expected: float
) -> float:
    """Return the score near the `expected` one where the collection has a gap and the marks agree.

    >>> round(choose_threshold(np.repeat([0.0, 0.5], 50), np.ones(9), np.zeros(9), 0.5), 1)
    0.3
    """
    choices = THRESHOLDS
    surprise = 0.5 * ((choices - expected) / MARKS_SPREAD) ** 2
    density = np.exp(-0.5 * ((collection[:, None] - choices) / BANDWIDTH) ** 2).mean(axis=0)
    density += MIN_DENSITY
    # A tail that merely thins out has no gap: only a dip below a later peak counts.
    gap = np.log(np.maximum.accumulate(density[::-1])[::-1] / density)
    missed = (relevant[:, None] < choices).sum(axis=0) / max(len(relevant), 1)
    admitted = (irrelevant[:, None] >= choices).sum(axis=0) / max(len(irrelevant), 1)
    return float(choices[np.argmin(surprise - gap + MISTAKE_COST * (missed + admitted))])


def _expect_threshold(best: np.ndarray, collection: np.ndarray, relevant: int) -> float:
    """Expect the threshold below the best unmarked images, the further the more scores vary.

    Marked images score higher than unseen matches do, the more so the fewer they are.
    """
    mean = (
        PRIOR_INTERCEPT
        + BEST_SCORE_WEIGHT * best.sum() / max(len(best), 1)
        - SPREAD_WEIGHT * collection.std()
        - FEW_MARKS_PENALTY / relevant
    )
    lowest = MIN_PRIOR * relevant / (relevant + 1)
    return float(max(mean, lowest))
