"""Running a graph on ONNX Runtime, on the processor or a GPU."""

from pathlib import Path
from typing import Any

from segmentation.models._download import ModelUnavailableError

GPU_PROVIDERS = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "ROCMExecutionProvider",
    "DmlExecutionProvider",
)


def providers(device: str) -> list[str]:
    """Return ONNX Runtime's providers for "auto", "cpu" or "gpu", the preferred one first."""
    import onnxruntime

    offered = [name for name in GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    if device == "gpu" and not offered:
        raise ModelUnavailableError(
            "ONNX Runtime offers no GPU here: install onnxruntime-gpu in place of onnxruntime, "
            "or use the device cpu."
        )
    return [*(offered[:1] if device != "cpu" else []), "CPUExecutionProvider"]


def session(graph: Path | bytes, device: str, threads: int = 1) -> Any:
    """Start a session. Two workers with one thread each beat one with two; 0 is every core."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    started = onnxruntime.InferenceSession(graph, options, providers(device))
    if device == "gpu" and started.get_providers()[0] not in GPU_PROVIDERS:
        raise ModelUnavailableError(
            "ONNX Runtime could not start the GPU: check its driver, or use the device cpu."
        )
    return started
