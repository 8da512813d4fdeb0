"""Why an image scores as it does: which of its regions, and like which of the marked ones."""

from functools import cached_property

import numpy as np

from lcbir._core.types import Box
from lcbir._index.index import ImageNumbers
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.training_set import TrainingSet
from segmentation.extractors import REGIONS
from segmentation.outlines import remove_small_pieces, split_into_pieces

# A region is lit if it is at least this share as hot as the hottest. Words warm the
# regions around a thing too, unless the regions are as small as fine features make them.
HIGHLIGHT_SHARE, TYPED_SHARE = 0.8, 0.85
# A drawn box selects the regions that weigh at least this share of its heaviest.
BOX_SHARE = 0.15
# Below this mean cosine, the witnesses of the relevant images are probably different things.
AGREEMENT = 0.45


class Highlights:
    """With words, `typed` holds the images that they chose to score 1, or none if marks do."""

    def __init__(
        self, model: LinearModel, examples: TrainingSet, typed: ImageNumbers | None = None
    ) -> None:
        self._typed = typed
        self.direction, self._examples, self._index = model.regions, examples, examples.index

    def region_scores(self, number: int) -> np.ndarray | None:
        """Return each region's score: 0 for an average region, 1 for the relevant images' best."""
        return self._scores(self._bag(number))

    def mask(self, number: int) -> np.ndarray:
        """Return where the hottest regions are."""
        return self._mask(self._index.region_map(number).labels, self.heat(number))

    def pieces(self, number: int) -> dict[Box, np.ndarray]:
        """Map the box of each piece of the mask to that piece, the hottest first."""
        labels, heat = self._index.region_map(number).labels, self.heat(number)
        found = split_into_pieces(self._mask(labels, heat)).items()
        return dict(sorted(found, key=lambda one: (-heat[labels[one[1]]].max(), -one[1].sum())))

    def resemblances(self, number: int) -> list[tuple[int, int, float]]:
        """Return (image, region, cosine) for the relevant regions most like this image's best."""
        if (scores := self.region_scores(number)) is None:
            return []
        best, relevant = self._bag(number)[scores.argmax()], self._examples.relevant
        others = relevant[relevant != number]
        cosines = [bag @ best for bag in self._index.bags(others)]
        found = [
            (int(n), int(c.argmax()), float(c.max())) for n, c in zip(others, cosines, strict=True)
        ]
        return sorted(found, key=lambda row: -row[2])

    def witnesses_disagree(self) -> bool:
        """Tell whether a box would help, as the relevant images are few or disagree."""
        boxed = len(self._examples.boxed) == len(self._examples.relevant)
        if self.direction is None or self._typed is not None or boxed:
            return False
        best = self._witnesses
        pairs = (best @ best.T)[np.triu_indices(len(best), 1)]
        return len(best) < 3 or bool(pairs.mean() < AGREEMENT)

    def heat(self, number: int) -> np.ndarray:
        """Weigh the regions by what made the image score, or by what its drawn boxes selected."""
        if drawn := self._examples.drawn(number):
            return np.asarray(1.0 * np.any([one >= BOX_SHARE * one.max() for one in drawn], axis=0))
        if (scores := self._scores(bag := self._bag(number))) is None:
            return np.ones(len(bag))
        return self._index.region_map(number).spread_heat(bag, scores)

    def _mask(self, labels: np.ndarray, heat: np.ndarray) -> np.ndarray:
        share = HIGHLIGHT_SHARE if self._typed is None or len(heat) > REGIONS else TYPED_SHARE
        return remove_small_pieces((heat >= min(heat.max(), share * heat.max())).take(labels))

    def _bag(self, number: int) -> np.ndarray:
        return self._index.bags([number])[0]

    def _scores(self, bag: np.ndarray) -> np.ndarray | None:
        if self.direction is None:
            return None
        return np.asarray(bag @ self.direction / self._witness_score)

    @cached_property
    def _witnesses(self) -> np.ndarray:
        bags = (
            self._index.bags([] if self._typed is None else self._typed) or self._examples.positives
        )
        return np.array([bag[(bag @ self.direction).argmax()] for bag in bags])

    @cached_property
    def _witness_score(self) -> float:
        return max(float(np.mean(self._witnesses @ self.direction)), 1e-6)
