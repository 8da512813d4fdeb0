import pytest

from segmentation.models import _dinov2 as network
from segmentation.models import _download as weights
from tests.helpers import assert_one_sentence, free_port, lcbir, sample


@pytest.fixture(scope="module")
def real():
    return weights.fetch_weights()


def test_a_damaged_graph_is_rebuilt_from_a_named_folder(real, tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(real.parent))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path))
    graph = network.prepare()[0]
    whole = weights.checksum(graph)
    graph.write_bytes(graph.read_bytes()[:1000])
    assert weights.checksum(network.prepare()[0]) == whole


def test_other_weights_in_the_named_folder_are_refused(tmp_path, monkeypatch):
    (tmp_path / weights.FILE).write_bytes(b"something else")
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    with pytest.raises(weights.ModelUnavailableError, match="LCBIR_MODEL_DIR"):
        weights.fetch_weights()


def test_a_half_downloaded_model_is_fetched_again(real, tmp_path, monkeypatch):
    half = tmp_path / weights.FILE
    half.write_bytes(real.read_bytes()[:1000])
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda *_, force_download, **__: real if force_download else half,
    )
    assert weights.fetch_weights() == real


def test_without_network_or_model_indexing_says_so_and_offers_classic(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    assert_one_sentence(lcbir("index", "new", sample(1)), "could not be downloaded", "classic")
    assert lcbir("index", "new", sample(1), "--features", "classic").returncode == 0
