"""Choosing the device that indexing runs on, with the CPU standing in for a GPU."""

import numpy as np
import pytest

from lcbir import Collection, LcbirError
from lcbir._core.progress import no_progress
from lcbir._workers.devices import GPU_BATCH_SIZE, WorkerOptions
from segmentation.models import DINOV2, SIGLIP, Inference
from segmentation.models.runtime import _onnx_runtime
from segmentation.vectors import normalize
from tests.fakes import FakeGpuRun, use_fake_gpu
from tests.helpers import lcbir, paint_folder, painting, photos


@pytest.fixture
def gpu(monkeypatch):
    return use_fake_gpu(monkeypatch)


def read_descriptors(collection, name):
    store = collection._backend.store
    return store.descriptors.read(store.feature_versions.read_current(), name, range(1, 4))


def test_workers_get_batches_and_the_gpu_only_for_a_network_and_if_allowed(gpu, inference):
    def start(device, models):
        workers = WorkerOptions(inference, device).start(models, 10, no_progress)
        return workers.batch_size, workers.gpu_address

    assert start("auto", [DINOV2]) == (GPU_BATCH_SIZE, inference.gpu_server.address)
    assert start("auto", []) == start("cpu", [DINOV2]) == (1, None)


@pytest.mark.slow
def test_workers_share_the_gpu_and_extract_what_the_cpu_does(gpu, tmp_path, monkeypatch):
    inference = Inference()  # so that no other test meets the fake GPU's sessions
    monkeypatch.setattr("lcbir._api.collection.get_default_inference", lambda: inference)
    folder = paint_folder(tmp_path / "photos", 2)
    painting(9, True, (90, 160)).save(folder / "002 upright.png")
    (folder / "003 broken.png").write_bytes(b"\x89PNG no more")
    on_cpu, on_gpu = (Collection.open(tmp_path / name) for name in ("cpu", "gpu"))
    for collection, device in ((on_cpu, "cpu"), (on_gpu, "auto")):
        assert len(collection.add(folder, device=device).skipped) == 1
        collection.index_words(device=device)
    assert photos(on_gpu) == photos(on_cpu)
    # The two landscapes are the trial in both precisions, and the portrait follows in half.
    assert gpu.runs[:3] == [FakeGpuRun(True, 2), FakeGpuRun(False, 2), FakeGpuRun(True, 1)]
    for graph in (DINOV2.prepare()[0], *SIGLIP.prepare()[::2]):
        assert inference.gpu_server._get_network(graph)._half_session
    for name in ("content", "words"):
        pairs = zip(read_descriptors(on_cpu, name), read_descriptors(on_gpu, name), strict=True)
        for expected, actual in pairs:
            if name == "content":
                np.testing.assert_allclose(actual.whole, expected.whole, atol=0.05)
            else:  # the processor's are from 8 bits
                assert normalize(actual.whole) @ normalize(expected.whole) > 0.997
            assert (actual.regions @ expected.regions.T).max(axis=1).mean() > 0.98


@pytest.mark.parametrize(
    ("providers", "is_installed", "reason"),
    [
        ([], False, "not built for the NVIDIA card; .*pip install"),
        ([], True, "has overwritten"),
        (["DmlExecutionProvider"], True, "could not start"),
    ],
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_asking_for_a_gpu_that_cannot_be_used_says_why(
    monkeypatch, tmp_path, providers, is_installed, reason
):
    uncached = _onnx_runtime.explain_missing_gpu.__wrapped__
    monkeypatch.setattr(_onnx_runtime, "explain_missing_gpu", uncached)
    monkeypatch.setattr(_onnx_runtime, "_list_gpu_providers", lambda: providers)
    monkeypatch.setattr(_onnx_runtime, "_has_nvidia_card", lambda: True)
    if is_installed:
        monkeypatch.setattr(_onnx_runtime, "version", lambda package: "1")
    with pytest.raises(LcbirError, match=reason):
        Collection.named("c").add(paint_folder(tmp_path / "photos", 1), device="gpu")


@pytest.mark.parametrize("has_card", [True, False])
def test_the_command_advises_the_gpu_build_only_where_there_is_a_card(
    tmp_path, monkeypatch, has_card
):
    uncached = _onnx_runtime.explain_missing_gpu.__wrapped__
    monkeypatch.setattr("segmentation.models.explain_missing_gpu", uncached)
    monkeypatch.setattr(_onnx_runtime, "_list_gpu_providers", lambda: [])
    monkeypatch.setattr(_onnx_runtime, "_has_nvidia_card", lambda: has_card)
    folder = paint_folder(tmp_path / "photos", 1)
    assert ("pip uninstall" in lcbir("index", "c", folder).stderr) == has_card
    assert ("pip" in uncached()) == has_card
    assert "GPU" not in lcbir("index", "c", folder, "--device", "cpu").stderr
