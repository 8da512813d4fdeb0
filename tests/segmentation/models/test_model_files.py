"""Fetching a network's weights, and caching the graphs that are assembled from them."""

import errno
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from filelock import FileLock

from segmentation.models import DINOV2, SAM, SIGLIP, Inference, ModelFiles, ModelUnavailableError
from segmentation.models.networks._dinov2 import WEIGHTS
from segmentation.models.runtime._download import compute_checksum
from segmentation.models.runtime._model_files import delete_used_downloads
from tests.helpers import (
    StoppedError,
    assert_one_sentence,
    free_port,
    lcbir,
    lcbir_process,
    put,
    sample,
)


@pytest.fixture
def weights_file(tmp_path):
    """A tiny file in the place of DINOv2's weights, if the model directory is `tmp_path`."""
    path = tmp_path / "dinov2-small" / "model.safetensors"
    path.parent.mkdir()
    path.write_bytes(b"weights")
    return path


@pytest.fixture
def source(weights_file, tmp_path, monkeypatch):
    """DINOv2's weights, but with the checksum of the tiny file."""
    monkeypatch.delenv("LCBIR_MODEL_DIR", raising=False)
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return replace(WEIGHTS, sha256=compute_checksum(weights_file))


@pytest.fixture
def hub(weights_file, monkeypatch):
    """Stand in for the hub's client, with two bars that each take the given steps."""

    def serve(*steps):
        def download(*_, tqdm_class, token, **__):
            assert token is False
            bars = [tqdm_class(total=88_000_000) for _ in range(2)]
            for step in steps:
                bars[0].update(step * 1_000_000)
                bars[1].update(step * 500_000)
            return weights_file

        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)

    return serve


def test_a_damaged_graph_is_rebuilt_from_a_named_folder(source, tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    model = ModelFiles(
        "m", 1, [source], ["a.onnx", "b.onnx"], lambda file: [file.read_bytes(), b"b"]
    )
    model.prepare()[0].write_bytes(b"wei")
    assert [path.read_bytes() for path in model.prepare()] == [b"weights", b"b"]


@pytest.mark.slow
@pytest.mark.parametrize("model", [DINOV2, SAM, SIGLIP], ids=lambda model: model.name)
def test_the_real_graphs_are_built_from_a_named_folder(model, tmp_path, monkeypatch):
    (source,) = model.sources
    link = tmp_path / "weights" / source.relative_path
    link.parent.mkdir(parents=True)
    # Tests that run meanwhile delete the used downloads of the shared cache.
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "other cache"))
    link.symlink_to(source.fetch())
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path / "weights"))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    paths = model.prepare()
    assert all(path.is_relative_to(tmp_path / "cache") for path in paths)
    assert paths[0].stat().st_size > 80_000_000


def test_other_weights_in_the_named_folder_are_refused(source, tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="LCBIR_MODEL_DIR"):
        WEIGHTS.fetch()


def test_weights_outside_their_subfolder_are_refused_with_the_right_place_named(
    source, weights_file, tmp_path, monkeypatch
):
    weights_file.rename(tmp_path / weights_file.name)
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match=re.escape(f"{weights_file} is missing")):
        source.fetch()


def test_a_half_downloaded_model_is_fetched_again(source, weights_file, tmp_path, monkeypatch):
    half = tmp_path / "half"
    half.write_bytes(b"wei")
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda *_, force_download, **__: weights_file if force_download else half,
    )
    assert source.fetch().read_bytes() == b"weights"


def test_a_downloads_progress_never_runs_backwards(source, hub):
    reports = []
    hub(20, 20, -40, 60, 28)
    source.fetch(lambda done, total: reports.append(done))
    assert (reports, reports[-1]) == (sorted(reports), 88)


def test_a_downloads_size_is_told_before_it_starts(source, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("began"))

    def decline(done, total):
        raise StoppedError(done, total)

    with pytest.raises(StoppedError, match=r"\(0, 88\)"):
        source.fetch(decline)


def test_a_download_is_deleted_once_every_model_of_it_is_built(source, monkeypatch):
    def download(*_, **__):
        put(source.download_folder, {"file": b"weights"})
        return source.download_folder / "file"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    models = [ModelFiles(name, 1, [source], ["a.onnx"], lambda _: [b"a"]) for name in "mn"]
    is_kept = []
    for model in models:
        model.prepare()
        delete_used_downloads(models)
        is_kept.append(source.download_folder.exists())
    assert is_kept == [True, False]
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("again"))
    assert [model.prepare()[0].read_bytes() for model in models] == [b"a", b"a"]


def test_a_copy_in_the_hubs_own_cache_is_used_and_kept(source, tmp_path, monkeypatch):
    snapshot = tmp_path / "hub" / source.download_folder.name / "snapshots" / source.revision
    put(snapshot, {source.file: b"weights"})
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("fetched"))
    model = ModelFiles("m", 1, [source], ["a.onnx"], lambda file: [file.read_bytes()])
    assert model.prepare()[0].read_bytes() == b"weights"
    delete_used_downloads([model])
    assert (snapshot / source.file).exists()


def test_a_cancelled_download_is_no_fault_of_the_network(source, hub):
    def cancel(done, total):
        raise StoppedError

    hub(20)
    with pytest.raises(StoppedError):
        source.fetch(cancel)


def test_a_failed_download_gives_its_innermost_cause_and_the_place_for_the_file(
    source, monkeypatch
):
    def fail(*_, **__):
        raise OSError("Check your connection") from ImportError("The proxy needs a package.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    with pytest.raises(ModelUnavailableError, match=r"\(The proxy needs a package\)") as failure:
        source.fetch()
    assert str(source.relative_path) in str(failure.value)


def test_a_full_disk_is_named_with_the_folder_and_how_to_move_it(source, tmp_path, monkeypatch):
    def fill(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fill)
    with pytest.raises(ModelUnavailableError, match=r"cache, on the disk /.*No space.*LCBIR_CACHE"):
        source.fetch()
    monkeypatch.setenv("LCBIR_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match=r"cache, on the disk /.*No space.*LCBIR_CACHE"):
        ModelFiles("m", 1, [source], ["a.onnx"], fill).prepare()


def test_what_a_killed_download_left_is_cleared_but_not_a_running_one(tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path))
    downloads, repository = tmp_path / "downloads", "models--facebook--dinov2-small"
    (blobs := downloads / repository / "blobs").mkdir(parents=True)
    for name in ("aa.1234.incomplete", "bb.5678.incomplete", "cc"):
        (blobs / name).write_bytes(b"part")
    with FileLock(downloads / ".locks" / repository / "bb.lock"):
        Inference().download([])
    assert sorted(path.name for path in blobs.iterdir()) == ["bb.5678.incomplete", "cc"]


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
    user = tmp_path / "user"
    user.mkdir()
    environment = {"HOME": user, "LCBIR_HOME": tmp_path / "home", "LCBIR_CACHE": cache}
    command = [sys.executable, "-m", "lcbir", "index", "c", sample(1)]
    subprocess.run(command, env=environment, check=True)
    assert list(user.rglob("*")) == []
