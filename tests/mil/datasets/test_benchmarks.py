"""The benchmark sets, from a folder and by download."""

import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from scipy import sparse

from mil.datasets import BENCHMARKS, _benchmarks, load_benchmark
from tests.helpers import free_port
from tests.mil.datasets.helpers import CLEAN, LABELS


@pytest.mark.parametrize("name", BENCHMARKS)
@pytest.mark.slow
def test_the_twelve_sets_load_from_a_named_folder(shared_data, name):
    bags, y = load_benchmark(name, shared_data / "mil" / "benchmarks")
    is_text = name.startswith("tst")
    counts = {"musk1": [45, 47], "musk2": [63, 39]}.get(name, [200, 200] if is_text else [100, 100])
    assert np.bincount(y).tolist() == counts
    assert sparse.issparse(bags[0]) == is_text


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Publish a small table on a local server, as the source of every benchmark."""
    (tmp_path / "set.csv").write_text(CLEAN)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    source = _benchmarks.BenchmarkSource(
        name="musk1",
        file="set.csv",
        url=f"http://127.0.0.1:{server.server_port}/set.csv",
        sha256=hashlib.sha256((tmp_path / "set.csv").read_bytes()).hexdigest(),
    )
    monkeypatch.setattr(_benchmarks, "_find_source", lambda name: source)
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    yield source
    server.shutdown()
    server.server_close()


@pytest.mark.slow
def test_a_set_is_downloaded_once(served, tmp_path):
    assert load_benchmark("musk1")[1].tolist() == LABELS
    (tmp_path / "set.csv").unlink()
    assert load_benchmark("musk1")[1].tolist() == LABELS


@pytest.mark.slow
def test_a_bad_checksum_is_refused(served, tmp_path):
    (tmp_path / "set.csv").write_text(CLEAN + CLEAN)
    with pytest.raises(ValueError, match="wrong checksum"):
        load_benchmark("musk1")
    with pytest.raises(ValueError, match="not the published file"):
        load_benchmark("musk1", tmp_path)


@pytest.mark.slow
def test_no_network_names_the_way_out(served, monkeypatch):
    unreachable = replace(served, url=f"http://127.0.0.1:{free_port()}/set.csv")
    monkeypatch.setattr(_benchmarks, "_find_source", lambda name: unreachable)
    with pytest.raises(ValueError, match=r"failed: .*name the folder"):
        load_benchmark("musk1")


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_missing_file_is_reported_with_its_address(tmp_path, name):
    with pytest.raises(ValueError, match=r"is missing .* get it from https://"):
        load_benchmark(name, tmp_path)


def test_an_unknown_name_lists_the_sets():
    with pytest.raises(ValueError, match="no benchmark 'musk3': choose one of musk1, musk2"):
        load_benchmark("musk3")
