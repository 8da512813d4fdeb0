"""Where a network runs: on the processor, or on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from segmentation.models.runtime import _onnx_runtime as _runtime
from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._gpu_network import Feeds
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer

DEVICES = "auto", "cpu", "gpu"


class Session(Protocol):
    """What runs a graph, as ONNX Runtime's sessions do."""

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]: ...


SessionFactory = Callable[[Path], Session]


@dataclass(frozen=True)
class GpuSession:
    """A graph that runs on this process's GPU server, or on another's."""

    server: GpuServer | GpuClient
    graph: Path

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        return self.server.run(self.graph, feeds)


def uses_gpu(device: str) -> bool:
    """Tell whether a device is a GPU here. Asking for one where there is none is an error."""
    reason = None if device == "cpu" else _runtime.why_no_gpu()
    if reason and device == "gpu":
        raise ModelUnavailableError(f"No GPU can be used: {reason}. Or use the device cpu.")
    return not (reason or device == "cpu")
