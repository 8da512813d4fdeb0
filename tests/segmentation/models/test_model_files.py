import subprocess
import sys
from dataclasses import replace

import pytest

from segmentation.models import DINOV2, ModelFiles, ModelUnavailableError
from segmentation.models.networks._dinov2 import WEIGHTS
from segmentation.models.runtime._download import checksum
from tests.helpers import StoppedError, assert_one_sentence, free_port, lcbir, lcbir_process, sample


@pytest.fixture
def source(tmp_path):
    (tmp_path / WEIGHTS.file).write_bytes(b"weights")
    return replace(WEIGHTS, sha256=checksum(tmp_path / WEIGHTS.file))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stand in for the hub's client, with two bars that each take the given steps."""

    def serve(*steps, path=tmp_path / WEIGHTS.file):
        def download(*_, tqdm_class, token, **__):
            assert token is False
            bars = [tqdm_class(total=88_000_000) for _ in range(2)]
            for step in steps:
                bars[0].update(step * 1_000_000)
                bars[1].update(step * 500_000)
            return path

        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)

    return serve


def test_a_damaged_graph_is_rebuilt_from_a_named_folder(source, tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    model = ModelFiles(
        "m", 1, [source], ["a.onnx", "b.onnx"], lambda file: [file.read_bytes(), b"b"]
    )
    model.prepare()[0].write_bytes(b"wei")
    assert [path.read_bytes() for path in model.prepare()] == [b"weights", b"b"]


@pytest.mark.slow
def test_the_real_graphs_are_built_from_a_named_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(WEIGHTS.fetch().parent))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path))
    network, _ = DINOV2.prepare()
    assert network.is_relative_to(tmp_path)
    assert network.stat().st_size > 80_000_000


def test_other_weights_in_the_named_folder_are_refused(source, tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="LCBIR_MODEL_DIR"):
        WEIGHTS.fetch()


def test_a_half_downloaded_model_is_fetched_again(source, tmp_path, monkeypatch):
    (half := tmp_path / "half").write_bytes(b"wei")
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda *_, force_download, **__: tmp_path / source.file if force_download else half,
    )
    assert source.fetch().read_bytes() == b"weights"


def test_a_downloads_progress_never_runs_backwards(source, hub):
    seen = []
    hub(20, 20, -40, 60, 28)
    source.fetch(lambda done, total: seen.append(done))
    assert (seen, seen[-1]) == (sorted(seen), 88)


def test_a_cancelled_download_is_no_fault_of_the_network(source, hub):
    def cancel(done, total):
        raise StoppedError

    hub(20)
    with pytest.raises(StoppedError):
        source.fetch(cancel)


def test_a_failed_download_gives_its_innermost_cause(source, monkeypatch):
    def fail(*_, **__):
        raise OSError("Check your connection") from ImportError("The proxy needs a package.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    with pytest.raises(ModelUnavailableError, match=r"\(The proxy needs a package\)"):
        source.fetch()


@pytest.mark.slow
def test_without_network_or_model_indexing_says_so_and_offers_classic(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    refused = lcbir_process("index", "new", sample(1))
    assert_one_sentence(refused, "could not be downloaded", "classic")
    monkeypatch.delenv("LCBIR_CACHE")  # the shared workers outlive this test
    assert lcbir("index", "new", sample(1), "--features", "classic").returncode == 0


@pytest.mark.slow
def test_indexing_leaves_no_device_id(tmp_path, monkeypatch):
    cache = DINOV2.prepare()[0].parents[1]
    (user := tmp_path / "user").mkdir()
    environment = {"HOME": user, "LCBIR_HOME": tmp_path / "home", "LCBIR_CACHE": cache}
    command = [sys.executable, "-m", "lcbir", "index", "c", sample(1)]
    subprocess.run(command, env=environment, check=True)
    assert list(user.rglob("*")) == []
