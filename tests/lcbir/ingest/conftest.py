import pytest

from lcbir import Collection


@pytest.fixture
def collection(tmp_path):
    """An empty collection."""
    return Collection.open(tmp_path / "collection", "classic")
