"""Running graphs on the GPU, with the CPU standing in for it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from segmentation.models import SAM, Inference, ModelUnavailableError
from segmentation.models.runtime import _onnx_runtime
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer
from tests.fakes import FakeGpuRun, use_fake_gpu
from tests.helpers import painting, wait_until

ROWS = np.random.default_rng(0).random((10, 4), np.float32) + 1


@pytest.fixture
def gpu(monkeypatch):
    return use_fake_gpu(monkeypatch)


@pytest.fixture
def gpu_server(gpu):
    return GpuServer()


def test_requests_that_wait_go_as_one_batch_of_each_shape(gpu, gpu_server, doubling):
    gpu_server.run(doubling, {"x": ROWS})
    gpu.runs.clear()
    gpu.may_finish.clear()
    inputs = [ROWS[:1], ROWS[1:3], ROWS[3:4, :2], ROWS[4:]]
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(gpu_server.run, doubling, {"x": inputs[0]})]
        wait_until(lambda: gpu.runs)
        futures += [pool.submit(gpu_server.run, doubling, {"x": rows}) for rows in inputs[1:]]
        wait_until(lambda: len(gpu_server._requests) == 4)
        gpu.may_finish.set()
    assert sorted(gpu.runs) == [FakeGpuRun(is_half=True, n_rows=n) for n in (1, 1, 8)]
    for rows, future in zip(inputs, futures, strict=True):
        np.testing.assert_allclose(future.result()[0], 2 * rows, rtol=2e-3)


def test_a_lack_of_memory_shrinks_the_batch_and_at_last_is_reported(gpu, gpu_server, doubling):
    gpu.max_rows = 3
    np.testing.assert_allclose(gpu_server.run(doubling, {"x": ROWS})[0], 2 * ROWS, rtol=2e-3)
    assert {run.n_rows for run in gpu.runs} == {2}
    gpu.max_rows = 0
    with pytest.raises(ModelUnavailableError, match="no memory for even one"):
        GpuClient(gpu_server.address).run(doubling, {"x": ROWS})


def test_any_other_failure_is_reported_with_its_cause(gpu_server, doubling):
    with pytest.raises(ModelUnavailableError, match=r"The GPU failed \(.*data type.*its driver"):
        gpu_server.run(doubling, {"x": ROWS.astype(np.int64)})


@pytest.mark.parametrize("scales", [(1e6, 1), (1, 1e6)], ids=["on trial", "later"])
def test_half_precision_is_given_up_where_it_overflows(gpu, gpu_server, doubling, scales):
    for scale in (*scales, 1):
        (doubled,) = gpu_server.run(doubling, {"x": scale * ROWS})
        np.testing.assert_array_equal(doubled, 2 * scale * ROWS)
    assert gpu.runs[-1] == FakeGpuRun(is_half=False, n_rows=10)


def test_half_precision_is_given_up_where_it_fails(gpu, gpu_server, doubling):
    gpu_server.run(doubling, {"x": ROWS})
    gpu.has_half_precision = False
    np.testing.assert_array_equal(gpu_server.run(doubling, {"x": ROWS})[0], 2 * ROWS)


def test_a_worker_runs_its_graphs_on_the_server_whose_address_it_has(gpu, gpu_server, doubling):
    session = Inference(gpu_address=gpu_server.address)._open_session(doubling)
    np.testing.assert_array_equal(session.run(None, {"x": ROWS})[0], 2 * ROWS)
    assert gpu.runs


def test_the_cpu_takes_over_from_a_failing_gpu_unless_the_gpu_was_asked_for(gpu, doubling):
    sessions = {device: Inference(device)._open_session(doubling) for device in ("auto", "gpu")}
    sessions["auto"].run(None, {"x": ROWS})
    gpu.max_rows = 0
    with pytest.warns(UserWarning, match="no memory.*The processor takes over"):
        np.testing.assert_array_equal(sessions["auto"].run(None, {"x": ROWS})[0], 2 * ROWS)
    with pytest.raises(ModelUnavailableError, match=r"no memory.*use the device cpu"):
        sessions["gpu"].run(None, {"x": ROWS})


@pytest.mark.parametrize("has_cudnn", [True, False])
def test_a_gpu_is_usable_if_it_can_convolve_and_its_trial_prints_nothing(
    monkeypatch, capsys, has_cudnn
):
    class ProviderSession:
        def __init__(self, graph):
            if b"Conv" in graph and not has_cudnn:
                raise RuntimeError("cuDNN is unavailable")
            self.run = _onnx_runtime.open_cpu_session(graph).run

        def get_providers(self):
            return ["CUDAExecutionProvider"]

    monkeypatch.setattr(_onnx_runtime, "_list_gpu_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: print("Failed to load cudnn"))
    monkeypatch.setattr(_onnx_runtime, "open_gpu_session", ProviderSession)
    reason = _onnx_runtime.explain_missing_gpu.__wrapped__()
    assert reason is None if has_cudnn else "cuDNN is unavailable" in reason
    assert capsys.readouterr().out == ""


@pytest.mark.slow
def test_sam_in_half_precision_gives_the_masks_of_the_cpu(gpu):
    def segment(inference):
        sam = inference.load_sam()
        features = sam.encode(painting(0, disc=True), (224, 224))
        logits, _ = sam.predict_masks(features, np.array([[0.5, 0.5]]))
        return logits > 0

    on_gpu = Inference("auto")
    segment(on_gpu)  # the trial, whose results are still those of full precision
    assert np.mean(segment(on_gpu) == segment(Inference("cpu"))) > 0.995
    encoder, decoder, _ = SAM.prepare()
    assert all(on_gpu.gpu_server._get_network(graph)._half_session for graph in (encoder, decoder))
