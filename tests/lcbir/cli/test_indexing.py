"""Indexing from the terminal."""

import pytest

from lcbir import Collection
from tests.helpers import lcbir


@pytest.mark.parametrize(
    ("stage", "command"),
    [
        ("index_words", ["index", "worded paintings", "--words"]),
        ("prepare", ["index", "worded paintings", "--objects"]),
        ("index_objects", ["index", "worded paintings", "--objects"]),
        ("redescribe", ["redescribe", "worded paintings"]),
    ],
)
def test_ctrl_c_at_any_stage_says_how_to_go_on(worded_paintings, monkeypatch, stage, command):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Collection, stage, interrupt)
    result = lcbir(*command)
    assert result.returncode == 130
    assert "the same command goes on" in result.stderr
    assert len(worded_paintings) == 30
