"""The choice of where a network runs: on the CPU, or on a GPU."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from segmentation.models.runtime import _onnx_runtime
from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer
from segmentation.models.runtime._onnx_runtime import Feeds, GraphSession

DEVICES = "auto", "cpu", "gpu"


class GpuSession:
    """A session that runs its graph on this process's GPU server, or on another process's.

    If the GPU fails and there is an `open_fallback`, the session that it returns takes over.
    """

    def __init__(
        self,
        server: GpuServer | GpuClient,
        graph: Path,
        open_fallback: Callable[[], GraphSession] | None = None,
    ) -> None:
        self._server = server
        self._graph = graph
        self._open_fallback = open_fallback
        self._fallback: GraphSession | None = None

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        """Return all of the graph's outputs."""
        if self._fallback is None:
            try:
                return self._server.run(self._graph, feeds)
            except ModelUnavailableError as error:
                if self._open_fallback is None:
                    raise ModelUnavailableError(f"{error} Or use the device cpu.") from error
                warnings.warn(f"{error} The processor takes over.", stacklevel=1)
                self._fallback = self._open_fallback()
        return self._fallback.run(outputs, feeds)


def uses_gpu(device: str) -> bool:
    """Tell whether one of the `DEVICES` means a GPU on this machine.

    Raises `ModelUnavailableError` if it is "gpu" and none can be used.
    """
    if device == "cpu":
        return False
    reason = _onnx_runtime.explain_missing_gpu()
    if reason and device == "gpu":
        raise ModelUnavailableError(f"No GPU can be used: {reason}. Or use the device cpu.")
    return not reason
