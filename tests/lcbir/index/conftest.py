"""Fixtures for the tests of the index."""

import pytest

from lcbir._index import builder, index_files
from lcbir._storage import images

pytest.register_assert_rewrite("tests.lcbir.index.helpers")


@pytest.fixture
def large(paintings, monkeypatch):
    """Have 30 images take the paths of a large collection.

    The paintings come first, so that the copy which all tests share is indexed as a small one.
    """
    monkeypatch.setattr(images, "SMALL_COLLECTION", 10)
    monkeypatch.setattr(images, "SAMPLE_IMAGES", 12)
    monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(builder, "STEP_IMAGES", 4)
    monkeypatch.setattr(builder, "RUN_IMAGES", 4)
    monkeypatch.setattr(builder, "SEGMENT_IMAGES", 16)


@pytest.fixture(params=["small", "large"])
def either_size(request):
    """Run a test as on a small collection, and as on a large one."""
    if request.param == "large":
        request.getfixturevalue("large")
