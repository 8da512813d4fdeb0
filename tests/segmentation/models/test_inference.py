"""What an `Inference` loads and caches, and what its threads wait for."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from segmentation.models import Inference, ModelFiles, ModelUnavailableError, _inference
from tests.fakes import FakeInference
from tests.helpers import StoppedError, painting

LOADERS = "load_dinov2", "load_sam", "load_siglip", "load_text_encoder"


@pytest.fixture
def downloads(monkeypatch):
    """The names of the models that were prepared. Each only calls `progress`, and loads nothing."""
    names = []

    def prepare(model, progress):
        names.append(model.name)
        progress(0, 1)
        return []

    monkeypatch.setattr(ModelFiles, "prepare", prepare)
    for network in ("Dinov2", "Sam", "Siglip", "TextEncoder"):
        monkeypatch.setattr(_inference, network, lambda **_: object())
    return names


def fail(done, total):
    raise ModelUnavailableError("It could not be downloaded.")


def cancel(done, total):
    raise StoppedError


def test_each_network_loads_once_however_many_threads_ask(downloads):
    inference = Inference("cpu")
    start = threading.Barrier(12, timeout=60)

    def load(loader):
        start.wait()
        return getattr(inference, loader)(lambda done, total: time.sleep(0.05))

    with ThreadPoolExecutor(12) as pool:
        networks = list(pool.map(load, LOADERS * 3))
    assert networks == networks[:4] * 3
    assert len(set(networks)) == len(downloads) == 4


@pytest.mark.parametrize(("end", "error"), [(fail, ModelUnavailableError), (cancel, StoppedError)])
def test_a_load_holds_up_only_its_own_network_and_is_tried_again_if_it_ends_early(
    downloads, end, error
):
    inference = Inference("cpu")
    started, may_end = threading.Event(), threading.Event()

    def stall(done, total):
        started.set()
        may_end.wait(60)
        end(done, total)

    with ThreadPoolExecutor(3) as pool:
        stalled = pool.submit(inference.load_sam, stall)
        assert started.wait(60)
        waiting = pool.submit(inference.load_sam)
        pool.submit(inference.load_dinov2).result(30)
        pool.submit(inference.embed_image, "key", lambda: None).result(30)
        assert not waiting.done()
        may_end.set()
        assert isinstance(stalled.exception(30), error)
        assert waiting.result(30) is inference.load_sam()
    assert downloads == ["sam2", "dinov2", "sam2"]


def test_a_failed_download_is_tried_again_only_after_a_while(downloads):
    inference = Inference("cpu")
    failed_at = time.monotonic()
    assert inference.load_segmentation(fail) == "It could not be downloaded."
    inference._last_attempt.expire(failed_at + _inference.RETRY_SECONDS - 1)
    assert inference.load_segmentation() == "It could not be downloaded."
    assert downloads == ["sam2"]
    inference._last_attempt.expire(time.monotonic() + _inference.RETRY_SECONDS + 1)
    assert inference.load_segmentation() is None
    assert downloads == ["sam2", "sam2"]


def test_a_cancelled_download_is_tried_again_at_once(downloads):
    inference = Inference("cpu")
    with pytest.raises(StoppedError):
        inference.load_segmentation(progress=cancel)
    assert inference.load_segmentation() is None


def test_the_embeddings_that_were_used_longest_ago_are_dropped(monkeypatch):
    monkeypatch.setattr(_inference, "CACHED_IMAGES", 2)
    inference = FakeInference()

    def embed(key):
        return inference.embed_image(key, lambda: painting(0))

    first, second = embed("a"), embed("b")
    embed("a")
    embed("c")
    assert embed("a") is first
    assert embed("b") is not second


def test_an_image_is_loaded_once_and_only_when_a_network_needs_it(inference):
    loads = []

    def load_image():
        loads.append("loaded")
        return painting(0)

    embeddings = inference.embed_image("key", load_image)
    assert loads == []
    embeddings.predict_masks(np.array([[0.5, 0.5]]))
    logits, quality = embeddings.predict_masks(np.array([[0.1, 0.1], [0.9, 0.9]]))
    assert (logits.shape, quality.shape) == ((2, 4, 112, 168), (2, 4))
    assert loads == ["loaded"]
