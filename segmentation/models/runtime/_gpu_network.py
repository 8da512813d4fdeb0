"""Running one graph on the GPU: in half precision if that agrees, and in batches that fit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._model_files import build_parts
from segmentation.models.runtime._onnx_runtime import Feeds, open_gpu_session
from segmentation.vectors import normalize

# A graph takes a batch if the first axis of its first input has one of these names. A batch has at
# most this many rows, and fewer once the GPU's memory has run out.
MAX_BATCH_SIZES = {"images": 64, "mixes": 4096}
# So many runs are made in both precisions before half precision is trusted alone.
TRIAL_RUNS = 8
# In each of them, the two precisions' output vectors must have at least this mean cosine.
MIN_COSINE = 0.999


class GpuMemoryError(Exception):
    """The GPU has too little free memory for a run."""


class GpuNetwork:
    """One graph on the GPU. Only one thread at a time may run it.

    It begins by running in both precisions, and returning the results of full precision. After
    `TRIAL_RUNS` that agree, it frees the session in full precision. If half precision ever fails,
    overflows or disagrees, it is given up for good.

    Attributes
    ----------
    batch_input : str or None
        The name of the input whose rows are independent, if there is one.
    """

    def __init__(self, graph: Path) -> None:
        self._graph = graph
        self._trials_left = TRIAL_RUNS
        self._full_session = open_gpu_session(graph)
        self._half_session = None
        with suppress(Exception):  # not every GPU has every operator in half precision
            self._half_session = open_gpu_session(_convert_to_half_precision(graph))
        first_input = self._full_session.get_inputs()[0]
        self._batch_size = MAX_BATCH_SIZES.get(first_input.shape[0], 1)
        self.batch_input: str | None = first_input.name if self._batch_size > 1 else None

    def run(self, feeds: Feeds) -> list[np.ndarray]:
        """Return the graph's outputs, trying again with less memory for as long as it runs out."""
        while True:
            try:
                return self._run_in_batches(feeds)
            except GpuMemoryError:
                self._reduce_memory_use(feeds)

    def _reduce_memory_use(self, feeds: Feeds) -> None:
        """Halve the batch size, or if that is one already, free one of the two sessions."""
        n_rows = len(feeds[self.batch_input]) if self.batch_input else 1
        halved_size = min(self._batch_size, n_rows) // 2
        if halved_size > 0:
            self._batch_size = halved_size
        elif self._half_session and self._full_session:
            self._half_session = None
        else:
            raise ModelUnavailableError(
                "The GPU has no memory for even one photo: close the other programs that use it."
            ) from None

    def _run_in_batches(self, feeds: Feeds) -> list[np.ndarray]:
        if not self.batch_input or len(feeds[self.batch_input]) <= self._batch_size:
            return self._run_batch(feeds)
        rows = feeds[self.batch_input]
        batches = np.split(rows, range(self._batch_size, len(rows), self._batch_size))
        outputs = [self._run_batch({**feeds, self.batch_input: batch}) for batch in batches]
        return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]

    def _run_batch(self, feeds: Feeds) -> list[np.ndarray]:
        approximate = self._run_in_half_precision(feeds)
        is_trusted = not self._trials_left
        if approximate and is_trusted and all(np.isfinite(array).all() for array in approximate):
            return approximate
        exact = self._run_in_full_precision(feeds)
        if approximate and all(map(_is_close, approximate, exact)):
            self._trials_left -= 1
            if not self._trials_left:
                self._full_session = None
        else:
            self._half_session = None
        return exact

    def _run_in_half_precision(self, feeds: Feeds) -> list[np.ndarray] | None:
        """Return the outputs, or None if half precision fails or has been given up."""
        if not self._half_session:
            return None
        try:
            with _detect_memory_errors():
                return list(self._half_session.run(None, feeds))
        except GpuMemoryError:
            raise
        except Exception:  # some operators fail in half precision only when they run
            return None

    def _run_in_full_precision(self, feeds: Feeds) -> list[np.ndarray]:
        with _detect_memory_errors():
            if not self._full_session:
                self._full_session = open_gpu_session(self._graph)
            return list(self._full_session.run(None, feeds))


@contextmanager
def _detect_memory_errors() -> Iterator[None]:
    """Raise `GpuMemoryError` in place of an error of ONNX Runtime's that means a lack of memory.

    ONNX Runtime has no type or status code for this. It raises the general `Fail` or
    `RuntimeException` with the words of its allocator or of the GPU's library, so only the text
    tells them apart.
    """
    try:
        yield
    except Exception as error:
        pattern = r"failed to allocate|out of memory|alloc_failed|outofmemory"
        if re.search(pattern, str(error), re.IGNORECASE):
            raise GpuMemoryError from error
        raise


def _is_close(approximate: np.ndarray, exact: np.ndarray) -> bool:
    with np.errstate(invalid="ignore"):  # an overflow gives NaN, which is not close
        cosines = (normalize(approximate) * normalize(exact)).sum(axis=-1)
        return bool(cosines.mean() >= MIN_COSINE)


def _convert_to_half_precision(graph: Path) -> Path:
    """Return a copy of a graph in half precision. That takes seconds, so it is cached beside it."""

    def convert() -> Iterator[bytes]:
        import onnx
        from onnxruntime.transformers.float16 import convert_float_to_float16

        yield convert_float_to_float16(onnx.load(graph), keep_io_types=True).SerializeToString()

    folder = graph.with_name("half") / graph.stem.partition("-")[0]
    return build_parts(folder, ["half.onnx"], convert)[0]
