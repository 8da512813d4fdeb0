"""Sending items to the workers, and committing their outcomes."""

import os
import signal
from types import SimpleNamespace

import pytest

from lcbir._core.progress import no_progress
from lcbir._workers import passes
from lcbir._workers.devices import RunningWorkers, WorkerOptions
from lcbir._workers.passes import ImagePass, TransientReason, WorkItem
from tests.fakes import ThreadWorkers


def run_pass(work, items, options):
    """Return what a pass commits: a list of (key, outcome)."""
    committed = []
    ImagePass("Testing", items, len(items), work, [], committed.extend).run(options, no_progress)
    return committed


def make_options(batch_size):
    """Return options for two workers in this process, which take batches of this size."""
    return SimpleNamespace(start=lambda *_: RunningWorkers(ThreadWorkers(2), batch_size, "cpu"))


def echo_or_fail(payloads, inference):
    """Return the payloads, but raise one that is an error, and die of one that is a signal."""
    for payload in payloads:
        if isinstance(payload, Exception):
            raise payload
        if isinstance(payload, signal.Signals):
            os.kill(os.getpid(), payload)
    return payloads


def test_large_files_go_in_smaller_batches(monkeypatch):
    def measure_batch(payloads, inference):
        return [len(payloads)] * len(payloads)

    monkeypatch.setattr(passes, "MAX_BYTES_IN_FLIGHT", 400)
    items = [WorkItem(key=size, payload="", size=size) for size in [1] * 8 + [60] * 8]
    assert run_pass(measure_batch, items, make_options(8)) == [(1, 8)] * 8 + [(60, 2)] * 8


def test_an_item_without_a_payload_is_committed_and_none_is_not():
    items = [WorkItem("no payload"), None, WorkItem("payload", 7)]
    assert run_pass(echo_or_fail, items, make_options(1)) == [("no payload", None), ("payload", 7)]


def test_one_files_error_costs_no_other_file_and_only_a_lack_of_memory_is_transient():
    items = [WorkItem(*pair) for pair in enumerate([10, MemoryError(), 12, IndexError(), 14])]
    keys, outcomes = zip(*run_pass(echo_or_fail, items, make_options(2)), strict=True)
    assert (keys, outcomes[::2]) == ((0, 1, 2, 3, 4), (10, 12, 14))
    assert (type(outcomes[1]), type(outcomes[3])) == (TransientReason, str)
    assert "IndexError" in outcomes[3]


def test_any_other_error_stops_the_pass_after_committing_what_came_before():
    items, committed = [WorkItem(0, 10), WorkItem(1, TypeError()), WorkItem(2, 12)], []
    image_pass = ImagePass("Testing", items, len(items), echo_or_fail, [], committed.extend)
    with pytest.raises(TypeError):
        image_pass.run(make_options(1), no_progress)
    assert committed == [(0, 10)]


@pytest.mark.slow
@pytest.mark.own_workers
def test_a_killed_workers_file_is_to_be_tried_again_and_a_crashed_ones_is_not(inference):
    items = [WorkItem(*pair) for pair in enumerate([signal.SIGKILL, 11, signal.SIGSEGV])]
    outcomes = dict(run_pass(echo_or_fail, items, WorkerOptions(inference, "cpu", processes=1)))
    assert [type(outcome) for outcome in outcomes.values()] == [TransientReason, int, str]
    assert "crashed" in outcomes[2]
