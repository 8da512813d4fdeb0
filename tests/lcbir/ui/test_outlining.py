"""Objects for the tiles of a screen, while tabs ask for new screens."""

import threading

import pytest

from lcbir._review.actions import MoveThreshold
from lcbir._review.large_view.object_editing import ObjectInfo
from lcbir.ui.server import outlining
from lcbir.ui.server.state import ServerState
from segmentation.models import Inference
from segmentation.models.networks._sam import Sam
from segmentation.models.runtime._cancellation import CancellableSession
from tests.fakes import FakeDetector
from tests.helpers import discs, windmills
from tests.lcbir.review.helpers import show
from tests.lcbir.ui.helpers import make_client, start_review


class TerminableSession:
    """A session that fails if its run has been told to end, as ONNX Runtime's does."""

    def run(self, outputs, feeds, options):
        if options and options.terminate:
            raise RuntimeError("Exiting due to terminate flag being set to true.")
        return []


@pytest.fixture(autouse=True)
def wait_for_the_model(monkeypatch):
    monkeypatch.setattr(outlining, "START_SECONDS", 100)


@pytest.fixture
def review(state, worded_paintings, painted):
    discs(worded_paintings, painted)
    return start_review(state, worded_paintings)


def ask_for_objects(client, screen, position, route="objects", *, is_urgent=False, **fields):
    body = {
        "collection": screen.collection,
        "review": screen.review,
        "id": screen.content.sections[0].tiles[position].id,
        "isUrgent": is_urgent,
    }
    return client.post(f"/_lcbir/{route}", json=body | fields).raise_for_status().json()


def redraw(review):
    """Ask for a new screen of the same ranking."""
    review.respond(MoveThreshold(score=None), show(review).id)


@pytest.mark.parametrize(
    ("redrawn_tab", "is_urgent", "is_cancelled"),
    [("the same", False, True), ("the same", True, False), ("another", False, False)],
)
def test_only_a_tabs_own_redraw_cancels_its_outlining_and_not_that_of_an_open_photo(
    client, state, review, worded_paintings, monkeypatch, redrawn_tab, is_urgent, is_cancelled
):
    screen = show(review)
    redrawn = review if redrawn_tab == "the same" else start_review(state, worded_paintings)
    detect = FakeDetector.detect

    def detect_during_redraw(*arguments):
        redraw(redrawn)
        CancellableSession(TerminableSession()).run(None, {})
        return detect(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(FakeDetector, "detect", detect_during_redraw)
        reply = ask_for_objects(client, screen, 0, is_urgent=is_urgent)
    assert (reply["objects"] is None) == is_cancelled
    assert ask_for_objects(client, screen, 0)["objects"]


def test_the_real_networks_give_way_to_a_new_screen_and_are_none_the_worse(samples, monkeypatch):
    state = ServerState(Inference())  # it has no photo's embeddings yet
    review = start_review(state, samples, windmills(samples).name)
    client, screen, encode = make_client(state), show(review), Sam.encode
    objects = ask_for_objects(client, screen, 0)["objects"]

    def encode_during_redraw(*arguments):
        redraw(review)
        return encode(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Sam, "encode", encode_during_redraw)
        assert ask_for_objects(client, screen, 0, "outlines", objects=objects)["outlines"] is None
    expected = samples.search("mills").rank(limit=1)[0].objects()
    assert objects == [ObjectInfo.from_object(thing).to_json_data() for thing in expected]
    outlines = ask_for_objects(client, screen, 0, "outlines", objects=objects)["outlines"]
    assert outlines == [thing.with_outline().outline for thing in expected]


def test_each_learner_of_the_compare_view_proposes_its_own_objects(client, review):
    screen = show(review)
    scores = {
        ask_for_objects(client, screen, 0, method=method)["objects"][0]["score"]
        for method in (None, "il-smil", "rw-svm")
    }
    assert len(scores) == 3


def test_a_download_is_not_waited_for(client, review, inference, monkeypatch):
    screen, is_downloaded = show(review), threading.Event()

    def download(progress):
        progress(5, 156)
        is_downloaded.wait(60)

    monkeypatch.setattr(inference, "load_detection", download)
    monkeypatch.setattr(outlining, "START_SECONDS", 0.5)
    reply = ask_for_objects(client, screen, 0)
    is_downloaded.set()
    assert (reply["objects"], "5 of 156 MB" in reply["notice"]) == (None, True)
