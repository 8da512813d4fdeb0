"""The GPU's path, with the processor standing in for the card."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from lcbir import Collection, LcbirError
from lcbir._core.progress import no_progress
from lcbir._workers import passes
from segmentation.models import (
    DINOV2,
    SAM,
    SIGLIP,
    ModelUnavailableError,
    _gpu_network,
    _gpu_server,
)
from segmentation.models import _runtime as runtime
from segmentation.models.networks._graph_builder import Graph
from segmentation.models.networks._sam import Sam
from tests.helpers import lcbir, paint_folder, painting, photos, wait_until

ROWS = np.random.default_rng(0).random((10, 4), np.float32) + 1


@pytest.fixture
def card(monkeypatch):
    """A fresh card, which notes each run's precision and rows, and has room for `room` rows."""

    class Session:
        def __init__(self, graph):
            self._half, self._real = graph.name.startswith("half"), runtime.on_cpu(graph)
            self.get_inputs = self._real.get_inputs

        def run(self, outputs, feeds):
            rows = len(feeds[self.get_inputs()[0].name])
            if rows > card.room:
                raise RuntimeError("BFCArena: Failed to allocate memory for requested buffer")
            if self._half and card.no_half:
                raise RuntimeError("CUDNN_STATUS_NOT_SUPPORTED")
            card.runs.append((self._half, rows))
            card.go.wait()
            exact = self._real.run(outputs, feeds)
            with np.errstate(over="ignore"):  # the processor computes in full whatever the graph
                return [one.astype("f2").astype("f4") for one in exact] if self._half else exact

    card = _gpu_server.GpuServer()
    card.runs, card.room, card.go = [], 1000, threading.Event()
    card.no_half = False
    card.go.set()
    monkeypatch.setattr(_gpu_server, "GPU_SERVER", card)
    monkeypatch.setattr(_gpu_network, "on_gpu", Session)
    monkeypatch.setattr(_gpu_network, "TRIALS", 1)
    monkeypatch.setattr(runtime, "why_no_gpu", lambda: None)
    return card


@pytest.fixture
def doubling(tmp_path):
    g = Graph({})
    x = g.op("Mul", g.input("x", np.float32, ["images", "width"]), 2.0)
    (tmp_path / "g.onnx").write_bytes(g.finish(x))
    return tmp_path / "g.onnx"


def test_requests_that_wait_go_as_one_batch_of_each_shape(card, doubling):
    card.run(doubling, {"x": ROWS})
    card.runs.clear()
    card.go.clear()
    asked = [ROWS[:1], ROWS[1:3], ROWS[3:4, :2], ROWS[4:]]
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(card.run, doubling, {"x": asked[0]})]
        wait_until(lambda: card.runs)
        answers += [pool.submit(card.run, doubling, {"x": rows}) for rows in asked[1:]]
        wait_until(lambda: len(card._waiting) == 4)
        card.go.set()
    assert sorted(card.runs) == [(True, 1), (True, 1), (True, 8)]
    for rows, answer in zip(asked, answers, strict=True):
        np.testing.assert_allclose(answer.result()[0], 2 * rows, rtol=2e-3)


def test_a_full_card_shrinks_the_batch_and_at_last_says_so(card, doubling):
    card.room = 3
    np.testing.assert_allclose(card.run(doubling, {"x": ROWS})[0], 2 * ROWS, rtol=2e-3)
    assert {rows for _, rows in card.runs} == {2}
    card.room = 0
    with pytest.raises(ModelUnavailableError, match="no memory for even one"):
        _gpu_server.GpuClient(_gpu_server.ticket()).run(doubling, {"x": ROWS})


@pytest.mark.parametrize("scales", [(1e6, 1), (1, 1e6)], ids=["on trial", "later"])
def test_half_precision_is_given_up_where_it_overflows(card, doubling, scales):
    for scale in (*scales, 1):
        np.testing.assert_array_equal(card.run(doubling, {"x": scale * ROWS})[0], 2 * scale * ROWS)
    assert card.runs[-1] == (False, 10)


def test_half_precision_is_given_up_where_it_fails(card, doubling):
    card.run(doubling, {"x": ROWS})
    card.no_half = True
    np.testing.assert_array_equal(card.run(doubling, {"x": ROWS})[0], 2 * ROWS)


def test_large_files_go_to_the_card_in_smaller_batches(monkeypatch):
    class Pool(ThreadPoolExecutor):
        count, crash, absent = 2, OSError, False
        check, close = staticmethod(lambda: None), lambda self: None

    def work(payloads, device):
        return [len(payloads)] * len(payloads)

    monkeypatch.setattr(passes, "BYTES_IN_FLIGHT", 400)
    items, done = [passes.WorkItem(size, "", size) for size in [1] * 8 + [60] * 8], []
    with Pool(2) as pool:
        hardware = SimpleNamespace(start=lambda *_: (pool, 8, "gpu"))
        passes.ImagePass("", items, 16, work, [], done.extend).run(hardware, no_progress)
    assert done == [(1, 8)] * 8 + [(60, 2)] * 8


@pytest.mark.slow
def test_workers_share_the_card_and_describe_as_the_processor_does(card, tmp_path):
    folder = paint_folder(tmp_path / "photos", 2)
    painting(9, True, (90, 160)).save(folder / "002 upright.png")
    (folder / "003 broken.png").write_bytes(b"\x89PNG no more")
    plain, carded = (Collection.open(tmp_path / name) for name in ("plain", "carded"))
    for collection, device in ((plain, "cpu"), (carded, "auto")):
        assert len(collection.add(folder, device=device).skipped) == 1
        collection.index_words(device=device)
    assert photos(carded) == photos(plain)
    assert card.runs[:3] == [(True, 2), (False, 2), (True, 1)]
    assert all(card._network(graph)._half for graph in (DINOV2.prepare()[0], *SIGLIP.prepare()))
    for name in ("content", "words"):
        first, second = (
            one._backend.store.descriptors.read(
                one._backend.store.feature_versions.current(), name, range(1, 4)
            )
            for one in (plain, carded)
        )
        for alone, together in zip(first, second, strict=True):
            np.testing.assert_allclose(together.whole, alone.whole, atol=0.05)
            assert (together.regions @ alone.regions.T).max(axis=1).mean() > 0.98


@pytest.mark.slow
def test_objects_use_the_card_too(card):
    image, point = painting(0, True), np.array([[0.5, 0.5]])
    ours, plain = (
        [network.masks(network.encode(image, (224, 224)), point)[0] > 0 for _ in range(2)][-1]
        for network in (Sam("auto", 0), Sam("cpu", 0))
    )
    assert np.mean(ours == plain) > 0.995
    assert all(card._network(graph)._half for graph in SAM.prepare()[:2])


@pytest.mark.parametrize(
    ("offered", "installed", "reason"),
    [
        ([], False, "not built for one; .*pip install"),
        ([], True, "has overwritten"),
        (["DmlExecutionProvider"], True, "could not start"),
    ],
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_why_there_is_no_gpu(monkeypatch, paintings, offered, installed, reason):
    monkeypatch.setattr(runtime, "_offered", lambda: offered)
    monkeypatch.setattr(runtime, "why_no_gpu", runtime.why_no_gpu.__wrapped__)
    if installed:
        monkeypatch.setattr(runtime, "version", lambda name: "1")
    with pytest.raises(LcbirError, match=reason):
        paintings.redescribe("deep", device="gpu")


def test_the_command_says_which_device_it_took(tmp_path):
    folder = paint_folder(tmp_path / "photos", 1)
    said = [lcbir("index", "c", folder, "--device", one).stderr for one in ("auto", "cpu")]
    assert ["Using the processor, and no GPU: this ONNX" in one for one in said] == [True, False]
