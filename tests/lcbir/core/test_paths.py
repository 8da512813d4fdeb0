"""Names that every system accepts."""

import os

import pytest
from pathvalidate import is_valid_filename

from lcbir import Collection, LcbirError
from lcbir._core.paths import MAX_STEM_BYTES, sanitize_name
from tests.helpers import stored


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("写真 1.JPG", "写真 1.JPG"),
        ('a<b>:"c|?*\t.png', "a_b___c____.png"),
        ("C:\\trip/a.png", "C__trip_a.png"),
        (" .hidden. ", "hidden"),
        ("", "_"),
        ("CON.png", "_CON.png"),
        ("nul.tar.gz", "_nul.tar.gz"),
        ("é" * 300 + ".jpeg", "é" * 75 + ".jpeg"),
        ("x" + "é" * 300 + ".jpeg", "x" + "é" * 74 + ".jpeg"),
        ("a." + "b" * 300, "a." + "b" * 148),
        ("aux" + " " * 300 + "x", "_aux"),
        ("lpt1." + "x" * 300 + ".png", "_lpt1." + "x" * 144 + ".png"),
        (os.fsdecode(b"caf\xe9.png"), "caf\ufffd.png"),
    ],
    ids=range(13),
)
def test_a_safe_name_is_valid_everywhere_and_keeps_its_extension(name, expected):
    assert sanitize_name(name) == expected == sanitize_name(expected)
    assert is_valid_filename(expected, platform="universal")
    assert len(os.path.splitext(expected)[0].encode()) <= MAX_STEM_BYTES


def test_a_collections_name_may_hold_a_full_stop():
    stored(Collection.named("St. Petersburg 2019", "classic"))
    assert Collection.names() == ["St. Petersburg 2019"]


@pytest.mark.parametrize("name", ["", "..", "../other", ".hidden", "a:b", "con", "x" * 151])
def test_a_name_that_some_system_refuses_makes_no_collection(name):
    with pytest.raises(LcbirError, match="cannot name a collection"):
        Collection.named(name, "classic")


@pytest.mark.parametrize("name", ["clock$", "COM¹", "a\x7fb"])
def test_a_collection_opens_by_a_name_that_a_new_one_could_not_have(name, home):
    with pytest.raises(LcbirError, match="cannot name a collection"):
        Collection.named(name, "classic")
    existing = stored(Collection.open(home / "collections" / name, "classic"))
    assert Collection.named(name, create=False).directory == existing.directory
