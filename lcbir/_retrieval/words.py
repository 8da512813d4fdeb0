"""From words, and any marks, to one linear model.

The words are a direction. Irrelevant marks take from it what they contradict, and the method adds
what it learns from the relevant marks and from the photos that plainly show the words.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from lcbir._retrieval.examples import Examples
from lcbir._retrieval.index import Index
from lcbir._retrieval.methods import Method, Model
from lcbir._retrieval.ranking import Ranking, Scale
from lcbir._util.threads import one_thread
from lcbir._values import Mark
from segmentation.vectors import unit

# A photo's evidence is its best region's cosine with the text, which means the same in any
# collection. From these it may show the thing, is a match, is fed back, and scores 1.
FAINT, MATCH, PLAIN, CLEAR = 0.08, 0.12, 0.13, 0.2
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
# Words that are trusted less than this choose no seeds, and do not say where the matches end.
DOUBTED = 0.5
# The whole image's likeness to the words, beside its best region's, each in standard deviations.
SCENE = 0.25
# About the spread of a learned direction's scores over whole images.
WHOLE_SPREAD = 0.1
# The words give way less to one irrelevant photo the larger this is; to a few alike they yield.
STIFFNESS, MOST_CONTRADICTIONS = 1.0, 200


class Typed:
    """`model` is the result, and `scale` says what its scores mean unless the marks do."""

    def __init__(
        self,
        index: Index,
        text: np.ndarray,
        marks: Mapping[int, Mark],
        method: Method,
        parameters: Mapping[str, float],
        candidates: np.ndarray,
    ) -> None:
        assert index.space.joining
        self._index, self._text, self._marks = index, text, marks
        self._joining = index.space.joining
        self._ordinary = np.array(list(index.background), int)
        self.scale: Scale | None = None
        with one_thread():
            self._said = self._less_denied(named := self._read(method.local))
            self._ranking = Ranking(index, self._said)
            self._undenied = None if self._said is named else Ranking(index, named)
            trust = self._trust(self._marked(True))
            hint = None if self._said.regions is None else trust**2 * self._said.regions
            self.model, self.examples = self._said, Examples(index, marks, hint)
            relevant = len(self.examples.relevant)
            if relevant < ENOUGH_MARKS and trust > DOUBTED:
                seeds = self._seeds(candidates if len(candidates) else self._ordinary, relevant)
                if len(seeds) and method.local:
                    weight = _weight(len(seeds), HALF_SEEDS) * (1 - relevant / ENOUGH_MARKS)
                    self._add(method.fit(self._as_relevant(seeds), parameters), weight)
            if relevant:
                self.model = Model(None).plus(self.model, trust)
                self._add(method.fit(self.examples, parameters), _weight(relevant, HALF_MARKS))

    def _marked(self, relevant: bool) -> np.ndarray:
        numbers = np.array([n for n, mark in self._marks.items() if mark.relevant == relevant], int)
        return np.asarray(numbers[self._index.has(numbers)])

    def _read(self, local: bool) -> Model:
        """Return the model of the words alone."""
        index, ordinary = self._index, self._ordinary
        whole = self._joining.whole_direction(self._text)
        whole /= max(index.whole_scores(whole, ordinary).std(), 1e-3)
        if not local:
            return Model(None, WHOLE_SPREAD * whole)
        regions = unit(self._joining.reading @ self._text)
        return Model(regions, SCENE * index.best_region_scores(regions, ordinary).std() * whole)

    def _less_denied(self, model: Model) -> Model:
        """An irrelevant photo should score no higher than an ordinary one."""
        index, denied = self._index, self._marked(False)
        if not len(denied):
            return model
        if model.regions is not None:
            level = np.median(index.best_region_scores(model.regions, self._ordinary))
            rows = np.vstack(index.bags(denied))
            return replace(model, regions=yielding(model.regions, rows, level))
        assert model.whole is not None
        level = np.median(index.whole_scores(model.whole, self._ordinary))
        return Model(None, yielding(model.whole, index.wholes(denied), level))

    def _trust(self, relevant: np.ndarray) -> float:
        """Return the words' weight: 1, unless no relevant photo shows them, and less for each."""
        if not len(relevant):
            return 1
        shown = np.clip(self._evidence(relevant[-SEEDS:]).max() / FAINT, 0, 1) ** 2
        return float(shown + (1 - shown) / (1 + (len(relevant) / 2) ** 3))

    def _seeds(self, candidates: np.ndarray, relevant: int) -> np.ndarray:
        """Return the photos that plainly show the words, and set the scale by them."""
        best, scores = self._ranking.top(candidates, SEEDS)
        evidence = self._evidence(best)
        plain = (evidence >= PLAIN) & (scores >= SEED_SHARE * scores[:3].mean())
        if plain.any() or not relevant:
            anchors = plain if plain.any() else np.arange(len(best)) < 3
            usual = np.median(self._evidence(self._ordinary[:USUAL_IMAGES]))
            height = max(evidence[anchors].mean() - usual, 0.02)
            self.scale = Scale(
                best[anchors], max(1, (CLEAR - usual) / height), (MATCH - usual) / height
            )
        return np.asarray(best[plain])

    def _evidence(self, numbers: np.ndarray) -> np.ndarray:
        """The prepared regions would understate a thing that the collection's sample lacks."""
        stored = {one.number: one.regions @ self._text for one in self._index.words(numbers)}
        evidence = np.array([stored[n].max() if n in stored else 0 for n in numbers.tolist()])
        # Nonsense is a little like everything, where a thing's name is unlike most regions.
        evidence -= max(0, self._joining.usual(self._text))
        if self._undenied is None:
            return evidence
        before, after = (one.scores(numbers).clip(1e-6) for one in (self._undenied, self._ranking))
        return np.asarray(evidence * (after / before).clip(max=1))

    def _as_relevant(self, seeds: np.ndarray) -> Examples:
        marks = {number: mark for number, mark in self._marks.items() if not mark.relevant}
        marks = dict.fromkeys(seeds.tolist(), Mark(True)) | marks
        return Examples(self._index, marks, self._said.regions).narrowed(SEED_REGIONS)

    def _add(self, learned: Model, weight: float) -> None:
        self.model = self.model.plus(learned, weight)


def _weight(count: int, half: int) -> float:
    return count / (count + half)


def yielding(direction: np.ndarray, rows: np.ndarray, level: float) -> np.ndarray:
    """Move a direction as little as will bring rows' products with it down towards `level`.

    It minimises STIFFNESS * |move|^2 + the sum of the squared excesses, through its dual.
    """
    excess = rows @ direction - level
    worst = np.argsort(-excess)[: min(np.sum(excess > 0), MOST_CONTRADICTIONS)]
    if not len(worst):
        return direction
    root = np.linalg.cholesky(rows[worst] @ rows[worst].T + STIFFNESS * np.eye(len(worst)))
    pulls = nnls(root.T, solve_triangular(root, excess[worst], lower=True))[0]
    return np.asarray(direction - pulls @ rows[worst], np.float32)
