"""Where a network runs. A device is "auto", "cpu", "gpu", or a ticket for another's card."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from segmentation.models import _gpu_server, _runtime
from segmentation.models._cancellable import CancellableSession
from segmentation.models._download import ModelUnavailableError
from segmentation.models._gpu_network import Feeds


def uses_gpu(device: str) -> bool:
    """Tell whether a device is a GPU here. Asking for one where there is none is an error."""
    reason = None if device == "cpu" else _runtime.why_no_gpu()
    if reason and device == "gpu":
        raise ModelUnavailableError(f"No GPU can be used: {reason}. Or use the device cpu.")
    return not (reason or device == "cpu")


def session(graph: Path, device: str, threads: int = 1) -> Any:
    """Return what runs a graph, as ONNX Runtime's sessions do."""
    if device not in ("auto", "cpu", "gpu"):
        return _OnCard(_gpu_server.GpuClient(device), graph)
    if uses_gpu(device):
        return _OnCard(_gpu_server.GPU_SERVER, graph)
    return CancellableSession(_runtime.on_cpu(graph, threads))


@dataclass(frozen=True)
class _OnCard:
    card: _gpu_server.GpuServer | _gpu_server.GpuClient
    graph: Path

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        return self.card.run(self.graph, feeds)
