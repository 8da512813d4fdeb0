"""Finding the objects in one ranking's photos."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._core.types import Object, Photo, Settings
from lcbir._objects.embeddings import can_outline, embed_photo
from lcbir._objects.heatmap import Heatmap, scale_to_peak
from lcbir._objects.mask_selection import select_masks
from lcbir._objects.prompts import choose_boxes, choose_points, choose_wide_boxes
from lcbir._objects.windows import trace_object
from lcbir._ranking.fit import fit_query
from lcbir._ranking.highlights import Highlights
from lcbir._ranking.result import Ranking
from lcbir._storage.store import Store
from segmentation.models import Inference
from segmentation.outlines import clean_logits, rings_to_path, trace_contours


class ObjectFinder:
    """Finds the objects that a ranking is about, and caches them for each photo."""

    def __init__(self, store: Store, inference: Inference, ranking: Ranking) -> None:
        self._store = store
        self._inference = inference
        self._ranking = ranking
        self._cache: dict[int, list[Object]] = {}

    def find_objects(self, photo: Photo, *, quick: bool = False) -> list[Object]:
        """Return a photo's objects, the best first.

        If `quick`, or without the networks, they are the pieces of its highlight.
        """
        if quick or not can_outline(self._store, self._inference):
            return self._find_pieces(photo)
        if photo.number not in self._cache:
            self._cache[photo.number] = self._segment(photo) or self._find_pieces(photo)
        return list(self._cache[photo.number])

    def compute_heatmap(self, photo: Photo) -> Heatmap:
        """Return how much each patch of a photo looks like the thing."""
        direction = self._region_highlights.direction
        assert direction is not None
        embeddings = embed_photo(self._store, self._inference, photo)
        return Heatmap(self._ranking.index, direction, photo.number, embeddings)

    @cached_property
    def _region_highlights(self) -> Highlights:
        """The ranking's highlights, or the default method's if its own scores no regions."""
        ranking = self._ranking
        if ranking.query.method.uses_regions:
            return ranking.fit.highlights
        settings = replace(ranking.query.settings, method=Settings.method)
        query = replace(ranking.query, settings=settings)
        return fit_query(ranking.index, query, ranking.unmarked).highlights

    def _find_pieces(self, photo: Photo) -> list[Object]:
        """Return the connected pieces of a photo's highlight as objects."""
        highlights = self._ranking.fit.highlights
        heatmap = scale_to_peak(highlights.compute_heat(photo.number))[self._get_labels(photo)]
        best_score = _score_best_region(highlights, photo)
        return [
            Object(
                box,
                rings_to_path(trace_contours(piece - 0.5)),
                "predicted",
                quick=True,
                score=_discount(best_score, float(heatmap[piece].max())),
                _mask_shape=piece.shape,
            )
            for box, piece in highlights.find_pieces(photo.number).items()
        ]

    @single_threaded()  # or NumPy's idle threads spin on the cores that the networks need
    def _segment(self, photo: Photo) -> list[Object]:
        """Prompt SAM where the photo's heatmap is high, and return the best masks as objects."""
        embeddings = embed_photo(self._store, self._inference, photo)
        embeddings.compute()
        heatmap = self.compute_heatmap(photo)
        batches = choose_points(heatmap.values), choose_boxes(heatmap), choose_wide_boxes(heatmap)
        predictions = [embeddings.predict_masks(prompts) for prompts in batches]
        logits, quality = (np.concatenate(parts) for parts in zip(*predictions, strict=True))
        wide_logits, _ = predictions[-1]
        shape = self._get_labels(photo).shape
        best_score = _score_best_region(self._region_highlights, photo)
        objects = []
        for mask in select_masks(logits, quality, heatmap, n_wide=len(wide_logits)):
            if traced := trace_object(clean_logits(mask.logits)):
                score = _discount(best_score, mask.relative_merit)
                objects.append(replace(traced, source="predicted", score=score, _mask_shape=shape))
        return objects

    def _get_labels(self, photo: Photo) -> np.ndarray:
        return self._ranking.index.read_region_map(photo.number).labels


def _score_best_region(highlights: Highlights, photo: Photo) -> float:
    scores = highlights.score_regions(photo.number)
    return 0.0 if scores is None else float(scores.max())


def _discount(score: float, share: float) -> float:
    """Return a share of a score. A smaller share gives less, even if the score is negative."""
    return score - abs(score) * (1 - share)
