"""The time left, as the app and the terminal tell it."""

import pytest

from lcbir._cli.common import draw_progress_bar
from lcbir._core.progress import DOWNLOADING, Pace


@pytest.fixture
def clock(monkeypatch):
    """A list whose one item is the time."""
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    return now


def test_the_time_left_leaves_out_the_start_up_and_earlier_stages(clock):
    pace, texts = Pace(), []
    reports = [(0, "a", 0), (60, "a", 1), (62, "a", 11), (64, "b", 0), (65, "b", 1), (75, "b", 2)]
    for clock[0], stage, done in reports:
        pace.record(stage, done, 111)
        texts.append(pace.describe())
    assert texts[1:3] == [": 1 of 111", ": 11 of 111, about 20 s left"]
    assert texts[4:] == [": 1 of 111", ": 2 of 111, about 18 min left"]


def test_output_to_a_file_has_a_downloads_size_and_the_time_left_twice_a_minute(clock, capsys):
    with draw_progress_bar() as progress:
        for done, total in ((0, 1501), (1501, 1501), (0, 88)):
            progress(DOWNLOADING, done, total)
        for clock[0] in range(60):
            progress("Indexing", clock[0], 100)
    assert capsys.readouterr().err.splitlines() == [
        "Downloading 1,501 MB of a model, once.",
        "Downloading 88 MB of a model, once.",
        "Indexing...",
        "Indexing: 5 of 100, about 2 min left",
        "Indexing: 35 of 100, about 65 s left",
    ]
