"""The objects of one ranking's photos."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._core.types import Object, Photo
from lcbir._index.index import Index
from lcbir._objects import prompts
from lcbir._objects.embeddings import networks, sight_of
from lcbir._objects.heatmap import Heatmap, peaked
from lcbir._objects.mask_selection import select_masks
from lcbir._objects.windows import outlined
from lcbir._ranking.highlights import Highlights
from lcbir._storage.store import Store
from segmentation.outlines import clean_logits, rings_to_path, trace_contours


class ObjectFinder:
    """Where the ranking's highlights score no regions, `local()` gives some that do."""

    def __init__(
        self,
        store: Store,
        index: Index,
        highlights: Highlights,
        local: Callable[[], Highlights] | None,
    ) -> None:
        self._store, self._index, self.highlights = store, index, highlights
        self._local: Callable[[], Highlights] = cache(local) if local else lambda: highlights
        self._found: dict[int, list[Object]] = {}

    def objects(self, photo: Photo) -> list[Object]:
        if not networks.usable(self._store):
            return self.pieces(photo)
        if photo.number not in self._found:
            self._found[photo.number] = self._find(photo) or self.pieces(photo)
        return list(self._found[photo.number])

    def thumbnail(self, photo: Photo) -> bytes:
        return self._store.images.thumbnail(photo.number)

    def pieces(self, photo: Photo) -> list[Object]:
        """Return the pieces of the quick highlight."""
        heat = peaked(self.highlights.heat(photo.number))[
            self._index.region_map(photo.number).labels
        ]
        best = self._best(self.highlights, photo)
        return [
            Object(
                box,
                rings_to_path(trace_contours(piece - 0.5)),
                "predicted",
                quick=True,
                score=best - abs(best) * (1 - float(heat[piece].max())),
                shape=piece.shape,
            )
            for box, piece in self.highlights.pieces(photo.number).items()
        ]

    def heat(self, photo: Photo) -> Heatmap:
        direction = self._local().direction
        assert direction is not None
        return Heatmap(self._index, direction, photo.number, sight_of(self._store, photo))

    @single_threaded()  # or NumPy's idle threads spin on the cores that the networks need
    def _find(self, photo: Photo) -> list[Object]:
        (sight := sight_of(self._store, photo)).look()
        heat = self.heat(photo)
        asked = prompts.points(heat.map), prompts.boxes(heat), prompts.wide_boxes(heat)
        answers = [sight.masks(some) for some in asked]
        fields, quality = (np.concatenate(parts) for parts in zip(*answers, strict=True))
        shape, best = (
            self._index.region_map(photo.number).labels.shape,
            self._best(self._local(), photo),
        )
        return [
            replace(one, source="predicted", score=best - abs(best) * (1 - share), shape=shape)
            for field, share in select_masks(fields, quality, heat, wide=len(answers[-1][0]))
            if (one := outlined(clean_logits(field)))
        ]

    def _best(self, highlights: Highlights, photo: Photo) -> float:
        scores = highlights.region_scores(photo.number)
        return 0.0 if scores is None else float(scores.max())
