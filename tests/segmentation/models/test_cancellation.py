"""Cancelling the networks' runs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from segmentation.models import Cancellation, Inference
from tests.fakes import FakeSam
from tests.helpers import painting

FEEDS = {"x": np.ones((1, 2), np.float32)}


@pytest.fixture
def session(doubling):
    return Inference("cpu")._open_session(doubling)


def test_a_cancelled_block_ends_at_its_next_run_and_the_next_block_runs(session):
    cancellation = Cancellation()
    finished = []
    with cancellation.cancellable():
        cancellation.cancel()
        session.run(None, FEEDS)
        finished.append("cancelled block")
    with cancellation.cancellable():
        session.run(None, FEEDS)
        finished.append("next block")
    assert finished == ["next block"]


def test_cancelling_stops_neither_another_owner_nor_work_outside_a_block(session):
    first, second = Cancellation(), Cancellation()
    entered, cancelled = threading.Barrier(3, timeout=60), threading.Event()

    def run_within(cancellation):
        with cancellation.cancellable():
            entered.wait()
            assert cancelled.wait(60)
            session.run(None, FEEDS)
            return "finished"
        return "cancelled"

    with ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(run_within, [first, second])
        entered.wait()
        first.cancel()
        assert session.run(None, FEEDS)[0].tolist() == [[2, 2]]
        cancelled.set()
        assert list(outcomes) == ["cancelled", "finished"]


def test_a_cancelled_block_hides_no_error_of_its_own():
    cancellation = Cancellation()

    def cancel_and_fail():
        cancellation.cancel()
        raise KeyError

    with pytest.raises(KeyError), cancellation.cancellable():
        cancel_and_fail()


def test_a_networks_error_leaves_a_block_that_was_not_cancelled(session):
    with pytest.raises(ValueError, match="missing"), Cancellation().cancellable():
        session.run(None, {})


def test_an_embedding_that_was_cancelled_is_computed_when_next_asked_for(
    inference, session, monkeypatch
):
    encode, finished = FakeSam.encode, []

    def run_then_encode(*arguments):
        session.run(None, FEEDS)
        finished.append("encoded")
        return encode(*arguments)

    def predict():
        inference.embed_image("key", lambda: painting(0)).predict_masks(np.array([[0.5, 0.5]]))

    monkeypatch.setattr(FakeSam, "encode", run_then_encode)
    cancellation = Cancellation()
    with cancellation.cancellable():
        cancellation.cancel()
        predict()
    assert finished == []
    predict()
    assert finished == ["encoded"]
