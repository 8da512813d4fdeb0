"""A simulated user, who marks truthfully."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcbir._api.collection import Collection
from lcbir._api.hit import Hit
from lcbir._bench.photos.tasks import Task
from lcbir._core.types import Box, Mark
from segmentation.outlines import mask_to_rings, rings_to_path

MARKS, ROUNDS, PAGE, HIGHLIGHTS = 5, 5, 10, 40
RECALLS = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Start:
    """What the simulated user begins with."""

    words: bool
    marks: int

    @property
    def name(self) -> str:
        return " and ".join(["words"] * self.words + ["marks"] * bool(self.marks))


STARTS = Start(False, MARKS), Start(True, 0), Start(True, MARKS)


class User:
    """Starts from a seeded draw of marks; the truth about other photos only scores the results."""

    def __init__(
        self,
        collection: Collection,
        method: str,
        task: Task,
        seed: list[int],
        start: Start = STARTS[0],
    ) -> None:
        self._start, self._words = start, task.label.replace("_", " ") if start.words else None
        self.collection, self.method, self.task = collection, method, task
        rng = np.random.default_rng([*seed, *task.label.encode(errors="replace")])
        count = min(MARKS, len(task.relevant) // 3)
        self._drawn = [
            rng.choice(list(side), count, replace=False).tolist()
            for side in (task.relevant, task.irrelevant)
        ]
        self._judged = {*task.relevant, *task.irrelevant}

    def first_marks(self, count: int = MARKS) -> dict[str, Mark]:
        drawn = (n for side in self._drawn for n in side[: min(count, self._start.marks)])
        return {n: Mark(n in self.task.relevant) for n in drawn}

    def rank(self, marks: dict[str, Mark], limit: int | None = None) -> list[Hit]:
        results = self.collection.results(marks.items(), method=self.method, words=self._words)
        hits = results.top(limit and limit + len(self.collection) - len(self._judged))
        return [hit for hit in hits if hit.id in self._judged][:limit]

    def figures(self) -> dict[str, Any]:
        started = time.perf_counter()
        # The drawn photos never count, so that every start is scored on the same ones.
        drawn = {n for side in self._drawn for n in side}
        hits = [hit for hit in self.rank(self.first_marks()) if hit.id not in drawn]
        truth = np.array([hit.id in self.task.relevant for hit in hits])
        precision = (np.cumsum(truth) / np.arange(1, len(truth) + 1))[truth]
        recall = np.arange(1, len(precision) + 1) / len(precision)
        boxed = [
            (hit, boxes)
            for hit in sorted(hits, key=lambda h: h.id)
            if (boxes := self.task.relevant.get(hit.id))
        ]
        aimed = [on_target(hit.mask(), boxes) for hit, boxes in boxed[:HIGHLIGHTS]]
        return {
            "ap": float(precision.mean()),
            "precision": [float(precision[recall >= level].max()) for level in RECALLS],
            "on_target": float(np.mean(aimed)) if aimed else None,
            "found": list(self._rounds()),
            "marked": sorted(self.first_marks()),
            "examples": list(self._examples(hits)),
            "seconds": time.perf_counter() - started,
        }

    def _examples(self, hits: Sequence[Hit]) -> Iterator[tuple[str, bool, str, str]]:
        """Yield the best-ranked right and wrong highlight: (id, right, outline, caption)."""
        wanted, label = {True, False}, self.task.label
        for place, hit in enumerate(hits[:HIGHLIGHTS], 1):
            boxes = self.task.relevant.get(hit.id)
            if not wanted or (boxes is None and False not in wanted):
                continue
            right = boxes is not None and (not boxes or on_target(hit.mask(), boxes))
            if right in wanted:
                wanted.remove(right)
                what = label if right else f"no {label}" if boxes is None else f"beside the {label}"
                yield (
                    hit.id,
                    right,
                    rings_to_path(mask_to_rings(hit.mask())),
                    f"{what}, at rank {place}:",
                )

    def _rounds(self) -> Iterator[float]:
        marks = self.first_marks(1)
        given = sum(mark.relevant for mark in marks.values())
        findable = min(ROUNDS * PAGE, len(self.task.relevant) - given)
        for _ in range(ROUNDS):
            shown = [hit.id for hit in self.rank(marks, PAGE)]
            marks = marks | {n: Mark(n in self.task.relevant) for n in shown}
            yield (sum(mark.relevant for mark in marks.values()) - given) / findable


def on_target(mask: np.ndarray, boxes: Sequence[Box]) -> bool:
    """Tell whether a highlight lies at least half within the boxes and fills a tenth of one.

    >>> mask = np.array([[True, False, False, False]])
    >>> on_target(mask, [(0, 0, 0.5, 1)]), on_target(mask, [(0.5, 0, 1, 1)])
    (True, False)
    """
    y, x = (np.indices(mask.shape) + 0.5) / np.reshape(mask.shape, (2, 1, 1))
    within = np.array([(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) for x0, y0, x1, y1 in boxes])
    filled = (within & mask).sum(axis=(1, 2)) / within.sum(axis=(1, 2)).clip(1)
    return bool(filled.max() >= 0.1 and within[:, mask].any(axis=0).mean() >= 0.5)
