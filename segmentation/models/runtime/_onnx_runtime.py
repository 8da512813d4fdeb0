"""Starting a graph on ONNX Runtime, and whether that can be on a GPU."""

from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

CPU = "CPUExecutionProvider"
# By default CUDA tries every way to convolve anew for each shape, and doubles its memory's size.
GPUS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {
        "cudnn_conv_algo_search": "HEURISTIC",
        "arena_extend_strategy": "kSameAsRequested",
    },
    "MIGraphXExecutionProvider": {},
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
}
INSTALL = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)


def on_cpu(graph: Path | bytes, threads: int = 1) -> Any:
    """Two workers with one thread each beat one with two; 0 is every core."""
    return _started(graph, threads, [CPU])


def on_gpu(graph: Path | bytes) -> Any:
    return _started(graph, 1, [*((name, GPUS[name]) for name in _offered()[:1]), CPU])


def run_options() -> Any:
    return _runtime().RunOptions()


@cache
def why_no_gpu() -> str | None:
    """Return the reason, with the way out, or None if a small graph has run on one."""
    if not (offered := _offered()):
        with suppress(PackageNotFoundError):
            version("onnxruntime-gpu")
            return f"onnxruntime has overwritten onnxruntime-gpu; run `{INSTALL}`"
        return f"this ONNX Runtime is not built for one; for an NVIDIA card, run `{INSTALL}`"
    from segmentation.models.networks._graph_builder import Graph

    try:
        if offered[0].startswith("CUDA"):
            _runtime().preload_dlls()  # finds the CUDA that pip installed
        graph = Graph({})
        trial = on_gpu(graph.finish(graph.op("MatMul", graph.input("x", np.float32, [1]), [1.0])))
        trial.run(None, {"x": np.ones(1, np.float32)})
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        cause = gist(error)
    else:
        if trial.get_providers()[0] != CPU:
            return None
        cause = "its libraries did not load"
    return f"{offered[0]} could not start ({cause}); check the card and its driver"


def gist(error: Exception) -> str:
    """ONNX Runtime's messages run over many lines, and end with the cause."""
    return " ".join(str(error).split())[-300:]


def _offered() -> list[str]:
    return [name for name in GPUS if name in _runtime().get_available_providers()]


def _started(graph: Path | bytes, threads: int, providers: list[Any]) -> Any:
    options = _runtime().SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # its errors are raised as well
    return _runtime().InferenceSession(graph, options, providers, enable_fallback=False)


def _runtime() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime
