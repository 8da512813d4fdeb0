"""What the commands that index say after Ctrl-C, and whether it is true."""

import re
from contextlib import nullcontext

import pytest

from lcbir import Collection
from tests.helpers import lcbir

RESUMES = "the same command goes on"


@pytest.fixture
def interrupt(monkeypatch):
    """Return a function that runs a command, and presses Ctrl-C once `is_due(done, total)`."""

    def run(is_due, *command):
        def progress(stage, done, total):
            if is_due(done, total):
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr("lcbir._cli.indexing.draw_progress_bar", lambda: nullcontext(progress))
            result = lcbir(*command)
        assert result.returncode == 130
        return result.stderr

    return run


def is_half_done(done, total):
    return total == 30 and done >= 15


def test_a_stopped_first_index_goes_on(interrupt, painted):
    command = "index", "new", painted, "--features", "classic"
    assert RESUMES in interrupt(is_half_done, *command)
    kept = len(Collection.named("new"))
    assert 0 < kept < 30
    assert f"{30 - kept} added, {kept} already there" in lcbir(*command).stderr


def test_a_stop_before_the_first_photo_leaves_no_collection(interrupt, painted):
    message = interrupt(lambda done, total: True, "index", "new", painted)
    assert "no collection was made" in message
    assert Collection.names() == []


def test_stopped_candidate_boxes_are_kept(interrupt, worded_paintings):
    command = "index", "worded paintings", "--objects"
    assert RESUMES in interrupt(is_half_done, *command)
    assert 0 < worded_paintings.summary().with_objects < 30
    assert "30 with candidate boxes" in lcbir(*command).stderr


def test_a_stopped_redescribe_goes_on(interrupt, paintings):
    command = "redescribe", "paintings", "--features", "deep"
    assert RESUMES in interrupt(is_half_done, *command)
    remaining = re.search(r"(\d+) described anew", lcbir(*command).stderr)[1]
    assert 0 < int(remaining) < 30


def test_a_finished_redescribe_is_not_suggested_again(interrupt, paintings):
    def is_switched(done, total):
        return Collection.named("paintings").features == "deep"

    message = interrupt(is_switched, "redescribe", "paintings", "--features", "deep")
    assert "30 described anew" in message
    assert RESUMES not in message
