"""The choice of where a network runs: on the CPU, or on a GPU."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segmentation.models.runtime import _onnx_runtime
from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer
from segmentation.models.runtime._onnx_runtime import Feeds

DEVICES = "auto", "cpu", "gpu"


@dataclass(frozen=True)
class GpuSession:
    """A session that runs its graph on this process's GPU server, or on another process's."""

    server: GpuServer | GpuClient
    graph: Path

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        """Return all of the graph's outputs."""
        return self.server.run(self.graph, feeds)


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
