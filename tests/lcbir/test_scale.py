"""The paths that only large collections and clusters take, on small ones."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lcbir import Collection
from lcbir._retrieval import caches as cache
from lcbir._retrieval import ranking
from lcbir._retrieval.space import Space
from lcbir._search import Settings
from segmentation.models import _dinov2 as network
from tests.helpers import contents, free_port, paint_folder, sample, wait_until


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm", "whole-image"])
def test_the_fast_scan_finds_what_exact_scoring_finds(samples, monkeypatch, method):
    monkeypatch.setattr(cache, "EXACT_IMAGES", 10)
    monkeypatch.setattr(cache, "SMALL_BYTES", 1000)
    monkeypatch.setattr(ranking, "SHORTLIST_REGIONS", 40)
    monkeypatch.setattr(ranking, "SHORTLIST_LEAST", 1)
    monkeypatch.setattr(ranking, "SHORTLIST_STEP", 8)
    search = samples.search("s")
    search.mark(sample(13))
    search.mark(sample(67))
    fitted = search._fit(Settings(method))
    assert len(fitted._shortlist(4, fitted.candidates())[0]) < 124
    assert search.rank(method, 4) == search.rank(method, None)[:4]


def test_adding_a_few_photos_extends_the_caches(paintings, painted, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "ALWAYS_REFIT", 10)
    monkeypatch.setattr(cache, "EXACT_IMAGES", 10)
    paintings.prepare()
    embedded, embed = [], Space.embed
    monkeypatch.setattr(Space, "embed", lambda *a: embedded.extend(a[2]) or embed(*a))
    paintings.add([paint_folder(tmp_path / "few", 2, first=100)])
    index = Collection.named("paintings")._caches.get(None, lambda *_: None)
    assert embedded == [31, 32]
    assert index.codes.ntotal == len(index.regions.instances)
    np.testing.assert_allclose(
        index.bags([32])[0], embed(index.space, paintings._store, [32])[0][0], atol=0.01
    )

    paintings.add([paint_folder(tmp_path / "many", 10, first=200)])
    paintings.prepare()
    assert embedded[2:] == list(range(1, 43))


def test_a_gpu_is_used_only_where_one_is_offered(monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ValueError, match="onnxruntime-gpu"):
        network.providers("gpu")
    both = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: both)
    assert (network.providers("auto"), network.providers("cpu")) == (both, both[1:])


def test_batches_as_on_a_gpu_give_the_same_collection(paintings, painted, tmp_path, monkeypatch):
    monkeypatch.setattr("lcbir._indexing.add.ready_model", lambda *_: True)
    batched = Collection.open(tmp_path / "batched", "classic")
    batched.add([painted])
    assert contents(batched) == contents(paintings)


def test_a_cluster_that_loses_a_worker_equals_a_local_run(tmp_path):
    from distributed import Client

    folder, port = paint_folder(tmp_path / "photos", 150), free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", str(port), *local]]
    commands += [[*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    remote, here = (Collection.open(tmp_path / name, "classic") for name in ("remote", "here"))
    try:
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        with ThreadPoolExecutor() as pool:
            adding = pool.submit(remote.add, [folder], scheduler=address)
            wait_until(lambda: len(remote) or adding.done())
            processes[1].kill()
            assert 0 < len(remote) < 150
            assert adding.result(timeout=200).added == 150
    finally:
        for process in processes:
            process.kill()
            process.wait()
    here.add([folder])
    assert contents(remote) == contents(here)
