"""One graph on the GPU: in half precision if that agrees, and in batches that fit the card."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._model_files import built
from segmentation.models.runtime._onnx_runtime import on_gpu
from segmentation.vectors import normalize

Feeds = Mapping[str, np.ndarray]

# A graph takes a batch if the first axis of its first input has one of these names.
BATCH_AXES = {"images": 64, "mixes": 4096}
# So many runs are made in both precisions, whose vectors must have this mean cosine.
TRIALS, AGREEMENT = 8, 0.999
NO_MEMORY = re.compile(r"failed to allocate|out of memory|alloc_failed|outofmemory", re.IGNORECASE)


class GpuNetwork:
    """`batched` names the input whose rows are independent, if there is one."""

    def __init__(self, graph: Path) -> None:
        self._graph, self._trials = graph, TRIALS
        self._full, self._half = on_gpu(graph), None
        with suppress(Exception):  # not every card has every operator in half precision
            self._half = on_gpu(_halved(graph))
        first = self._full.get_inputs()[0]
        self._most = BATCH_AXES.get(first.shape[0], 1)
        self.batched: str | None = first.name if self._most > 1 else None

    def run(self, feeds: Feeds) -> list[np.ndarray]:
        while True:
            try:
                return self._in_batches(feeds)
            except Exception as error:  # ONNX Runtime's errors differ only in their words
                if not NO_MEMORY.search(str(error)):
                    raise
                rows = len(feeds[self.batched]) if self.batched else 1
                if (most := min(self._most, rows) // 2) > 0:
                    self._most = most
                elif self._half and self._full:
                    self._half = None
                else:
                    raise ModelUnavailableError(
                        "The GPU has no memory for even one photo: close the other programs that "
                        "use it, or use the device cpu."
                    ) from None

    def _in_batches(self, feeds: Feeds) -> list[np.ndarray]:
        if not self.batched or len(rows := feeds[self.batched]) <= self._most:
            return list(self._once(feeds))
        batches = np.split(rows, range(self._most, len(rows), self._most))
        each = [self._once({**feeds, self.batched: batch}) for batch in batches]
        return [np.concatenate(parts) for parts in zip(*each, strict=True)]

    def _once(self, feeds: Feeds) -> Any:
        rough = self._in_half(feeds)
        if rough and not self._trials and all(np.isfinite(one).all() for one in rough):
            return rough
        self._full = self._full or on_gpu(self._graph)
        exact = self._full.run(None, feeds)
        if not (rough and all(map(_agree, rough, exact))):
            self._half = None
            return exact
        self._trials -= 1
        if not self._trials:
            self._full = None
        return exact

    def _in_half(self, feeds: Feeds) -> Any:
        try:
            return self._half.run(None, feeds) if self._half else None
        except Exception as error:  # some operators fail in half precision only when they run
            if NO_MEMORY.search(str(error)):
                raise
            return None


def _agree(rough: np.ndarray, exact: np.ndarray) -> bool:
    with np.errstate(invalid="ignore"):
        return bool((normalize(rough) * normalize(exact)).sum(axis=-1).mean() >= AGREEMENT)


def _halved(graph: Path) -> Path:
    """Converting takes seconds, so the result is kept beside the graph."""

    def convert() -> Iterator[bytes]:
        import onnx
        from onnxruntime.transformers.float16 import convert_float_to_float16

        yield convert_float_to_float16(onnx.load(graph), keep_io_types=True).SerializeToString()

    folder = graph.with_name("half") / graph.stem.partition("-")[0]
    return built(folder, ["half.onnx"], convert)[0]
