"""Why an image scores as it does: which of its regions, and like which of the marked ones."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcbir._core.types import Box
from lcbir._index.index import ImageNumbers
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.training_set import TrainingSet
from segmentation.extractors import REGIONS_PER_IMAGE
from segmentation.outlines import split_into_pieces

# A region is highlighted if it has at least this share of the hottest region's heat.
HIGHLIGHT_SHARE = 0.8
# Text warms the regions around a thing too, unless they are as small as fine features make them.
TEXT_HIGHLIGHT_SHARE = 0.85
# Heat is scaled by the hottest region's, but by no less than this, as that may be 0 or negative.
MIN_PEAK_HEAT = 0.01
# A drawn box selects the regions that weigh at least this share of its heaviest.
BOX_SHARE = 0.15
# Below this mean cosine, the witnesses of the relevant images are probably different things.
MIN_AGREEMENT = 0.45
# Fewer witnesses than this cannot tell the thing from what happens to be beside it.
MIN_WITNESSES = 3


class SimilarRegion(NamedTuple):
    """A region of a relevant image, and its cosine with the best region of another image."""

    image: int
    region: int
    cosine: float


class Highlights:
    """The regions that give each image its score.

    Parameters
    ----------
    model : LinearModel
        The fitted model.
    training_set : TrainingSet
        What it was fitted to.
    text_anchors : sequence of int, optional
        For a text query, the images whose best regions score 1. If it is empty or None, the
        relevant images' do.
    """

    def __init__(
        self,
        model: LinearModel,
        training_set: TrainingSet,
        text_anchors: ImageNumbers | None = None,
    ) -> None:
        self.direction = model.regions
        self._training_set = training_set
        self._index = training_set.index
        self._text_anchors = text_anchors

    def score_regions(self, number: int) -> np.ndarray | None:
        """Return each region's score, or None if the model looks at whole images alone.

        An average region has 0, and the relevant images' best regions have 1.
        """
        return self._score_bag(self._get_bag(number))

    def compute_heat(self, number: int) -> np.ndarray:
        """Weigh the regions by what made the image score, or by what its objects cover."""
        if objects := self._training_set.weigh_objects(number):
            covered = [weights >= BOX_SHARE * weights.max() for weights in objects]
            return np.asarray(np.any(covered, axis=0), float)
        return self._compute_learned_heat(number)

    def compute_mask(self, number: int) -> np.ndarray:
        """Return the highlight: a 2-D boolean array of where the hottest regions are."""
        return self._mask_hottest(number, self.compute_heat(number))

    def find_pieces(self, number: int) -> dict[Box, np.ndarray]:
        """Map the box of each connected piece of the highlight to its mask, the hottest first."""
        return self._split(number, self.compute_heat(number))

    def compute_heatmap(self, number: int) -> tuple[np.ndarray, dict[Box, np.ndarray]]:
        """Return each pixel's heat, the hottest being 1, and the pieces as `find_pieces` does.

        Both follow the model alone, whatever objects are marked on the image.
        """
        labels = self._index.read_region_map(number).labels
        heat = self._compute_learned_heat(number)
        scaled = 1 + (heat - heat.max()) / max(heat.max(), MIN_PEAK_HEAT)
        return scaled[labels], self._split(number, heat)

    def find_similar_regions(self, number: int) -> list[SimilarRegion]:
        """Return each relevant image's region that is most like this image's best, in order."""
        scores = self.score_regions(number)
        if scores is None:
            return []
        best_region = self._get_bag(number)[scores.argmax()]
        relevant = self._training_set.relevant
        others = relevant[relevant != number]
        similar = []
        for other, bag in zip(others.tolist(), self._index.get_bags(others), strict=True):
            cosines = bag @ best_region
            similar.append(SimilarRegion(other, int(cosines.argmax()), float(cosines.max())))
        return sorted(similar, key=lambda region: -region.cosine)

    def needs_box(self) -> bool:
        """Tell whether a box would help, because the relevant images are few or disagree."""
        all_boxed = len(self._training_set.objects) == len(self._training_set.relevant)
        if self.direction is None or self._text_anchors is not None or all_boxed:
            return False
        witnesses = self._witnesses
        cosines = (witnesses @ witnesses.T)[np.triu_indices(len(witnesses), 1)]
        return len(witnesses) < MIN_WITNESSES or bool(cosines.mean() < MIN_AGREEMENT)

    def _compute_learned_heat(self, number: int) -> np.ndarray:
        bag = self._get_bag(number)
        scores = self._score_bag(bag)
        if scores is None:
            return np.ones(len(bag))
        return self._index.read_region_map(number).spread_heat(bag, scores)

    def _split(self, number: int, heat: np.ndarray) -> dict[Box, np.ndarray]:
        labels = self._index.read_region_map(number).labels
        pieces = split_into_pieces(self._mask_hottest(number, heat))
        order = sorted(
            pieces, key=lambda box: (-heat[labels[pieces[box]]].max(), -pieces[box].sum())
        )
        return {box: pieces[box] for box in order}

    def _mask_hottest(self, number: int, heat: np.ndarray) -> np.ndarray:
        text_spreads = self._text_anchors is not None and len(heat) <= REGIONS_PER_IMAGE
        share = TEXT_HIGHLIGHT_SHARE if text_spreads else HIGHLIGHT_SHARE
        is_hot = heat >= min(heat.max(), share * heat.max())
        return self._index.read_region_map(number).mask_regions(is_hot)

    def _get_bag(self, number: int) -> np.ndarray:
        return self._index.get_bags([number])[0]

    def _score_bag(self, bag: np.ndarray) -> np.ndarray | None:
        if self.direction is None:
            return None
        return np.asarray(bag @ self.direction / self._witness_score)

    @cached_property
    def _witnesses(self) -> np.ndarray:
        """The best region of each image that scores 1."""
        anchors = [] if self._text_anchors is None else self._text_anchors
        bags = self._index.get_bags(anchors) or self._training_set.positives
        return np.array([bag[(bag @ self.direction).argmax()] for bag in bags])

    @cached_property
    def _witness_score(self) -> float:
        return max(float(np.mean(self._witnesses @ self.direction)), 1e-6)
