"""Opening a graph in ONNX Runtime, and finding out whether that can be on a GPU."""

import io
import shutil
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Protocol

import numpy as np

# A graph's inputs, by name.
Feeds = Mapping[str, np.ndarray]

CPU_PROVIDER = "CPUExecutionProvider"
# The execution providers that use a GPU, the preferred one first, each with its options.
GPU_PROVIDERS: Mapping[str, dict[str, str]] = {
    "CUDAExecutionProvider": {
        # By default CUDA tries every way to convolve anew for each shape of input.
        "cudnn_conv_algo_search": "HEURISTIC",
        # By default it doubles its memory's size whenever it needs more.
        "arena_extend_strategy": "kSameAsRequested",
    },
    "MIGraphXExecutionProvider": {},
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
}
INSTALL_COMMAND = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)
# A graph that shows whether a GPU works, in ONNX's text format. It convolves, as the networks do,
# because that needs cuDNN, and a matrix product does not.
TRIAL_GRAPH = """
    <ir_version: 9, opset_import: ["": 20]>
    trial (float[1, 1, 4, 4] x) => (float[1, 1, 3, 3] y)
    <float[1, 1, 2, 2] weight = {1.0, 2.0, 3.0, 4.0}>
    {
        features = Conv(x, weight)
        y = MatMul(features, features)
    }
"""
TRIAL_INPUT_SHAPE = 1, 1, 4, 4
# A graph of `MatMulInteger(a, b)`, for uint8 (16, 64) and int8 (64, 16). It is given serialised,
# as importing `onnx` would cost every worker a second.
PRODUCT_GRAPH = bytes.fromhex(
    "08093a640a1a0a01610a0162120179220d4d61744d756c496e74656765723a00120770726f647563745a130a"
    "0161120e0a0c080212080a0208100a0208405a130a0162120e0a0c080312080a0208400a02081062130a0179"
    "120e0a0c080612080a0208100a02081042040a001014"
)
# The log level of fatal errors. Other errors are raised as well, so need not be logged.
LOG_FATAL_ONLY = 4
# An error is cut to this many characters, to fit in a sentence for the user.
MAX_ERROR_LENGTH = 300


class GraphSession(Protocol):
    """What runs a graph, as ONNX Runtime's `InferenceSession` does."""

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        """Return all of the graph's outputs."""


class SessionFactory(Protocol):
    """What opens a network on some device."""

    def __call__(self, graph: Path, graph_in_8_bits: Path | None = None) -> GraphSession:
        """Return a session of a graph. A CPU runs its form in 8 bits, if it has one."""


def open_cpu_session(graph: Path | bytes, threads: int = 1) -> Any:
    """Return an `InferenceSession` on the CPU. With 0 `threads` it uses every core.

    The default is one, because two workers with one thread each beat one worker with two.
    """
    return _open_session(graph, threads, [CPU_PROVIDER])


def open_gpu_session(graph: Path | bytes) -> Any:
    """Return an `InferenceSession` on the preferred GPU, with the CPU for what that lacks."""
    preferred = [(name, GPU_PROVIDERS[name]) for name in _list_gpu_providers()[:1]]
    return _open_session(graph, 1, [*preferred, CPU_PROVIDER])


def make_run_options() -> Any:
    """Return new `RunOptions`, by which another thread can stop a run."""
    return _import_onnxruntime().RunOptions()


@cache
def explain_missing_gpu() -> str | None:
    """Return why no GPU can be used and what to do about it, or None if a graph has run on one."""
    providers = _list_gpu_providers()
    if not providers:
        if not _has_nvidia_card():
            return "no NVIDIA card was found, and this ONNX Runtime is built for no other"
        if _is_installed("onnxruntime-gpu"):
            return f"onnxruntime has overwritten onnxruntime-gpu; run `{INSTALL_COMMAND}`"
        return f"this ONNX Runtime is not built for the NVIDIA card; run `{INSTALL_COMMAND}`"
    if cause := _try_provider(providers[0]):
        return f"{providers[0]} could not start ({cause}); check the card and its driver"
    return None


def expects_gpu() -> bool:
    """Tell whether anything here suggests that a GPU should work: a card, or a runtime for one."""
    return bool(_list_gpu_providers()) or _has_nvidia_card()


def summarize_error(error: Exception) -> str:
    """Return the end of ONNX Runtime's message, on one line. It is long, and ends in the cause."""
    return " ".join(str(error).split())[-MAX_ERROR_LENGTH:]


def _try_provider(provider: str) -> str | None:
    """Run a small graph on the GPU. Return why that failed, or None."""
    from onnx.parser import parse_model

    try:
        if provider.startswith("CUDA"):
            # This finds the CUDA that pip installed. It prints, where results may be going.
            with redirect_stdout(io.StringIO()):
                _import_onnxruntime().preload_dlls()
        session = open_gpu_session(parse_model(TRIAL_GRAPH).SerializeToString())
        session.run(None, {"x": np.ones(TRIAL_INPUT_SHAPE, np.float32)})
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        return summarize_error(error) or type(error).__name__
    if session.get_providers()[0] == CPU_PROVIDER:
        return "its libraries did not load"
    return None


def _list_gpu_providers() -> list[str]:
    available = _import_onnxruntime().get_available_providers()
    return [name for name in GPU_PROVIDERS if name in available]


def _has_nvidia_card() -> bool:
    """Tell whether NVIDIA's driver is here, by its tool or by its file on Linux."""
    return bool(shutil.which("nvidia-smi")) or Path("/proc/driver/nvidia/gpus").exists()


def _is_installed(package: str) -> bool:
    try:
        version(package)
    except PackageNotFoundError:
        return False
    return True


def _open_session(graph: Path | bytes, threads: int, providers: list[Any]) -> Any:
    onnxruntime = _import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if _has_overflowing_products():  # ONNX Runtime then takes a slower way, which is exact
        options.add_session_config_entry("session.x64quantprecision", "1")
    options.log_severity_level = LOG_FATAL_ONLY
    return onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)


@cache
def _has_overflowing_products() -> bool:
    """Tell whether this processor's quickest product of bytes saturates, as without VNNI."""
    session = _import_onnxruntime().InferenceSession(PRODUCT_GRAPH, providers=[CPU_PROVIDER])
    rows, weights = np.full((16, 64), 255, np.uint8), np.full((64, 16), 127, np.int8)
    return bool((session.run(None, {"a": rows, "b": weights})[0] != 64 * 255 * 127).any())


def _import_onnxruntime() -> Any:
    """Return the module, with its telemetry and its log turned off."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(LOG_FATAL_ONLY)
    return onnxruntime
