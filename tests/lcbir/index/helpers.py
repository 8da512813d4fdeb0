"""What the tests of the index share."""

import shutil

import pytest

from lcbir import Collection
from lcbir._index.index_store import IndexStore
from lcbir._index.snapshot import IndexKind
from segmentation.extractors.descriptors import DESCRIPTORS

APPEARANCE = IndexKind(DESCRIPTORS["appearance"])


def make_index_store(collection):
    """Return an index store with nothing in memory, as another process would have."""
    return IndexStore(collection._backend.store, collection.directory)


def list_cache_files(collection):
    return sorted(collection.directory.glob("cache/*/*"))


def list_cache_folders(collection):
    return sorted(path.name for path in collection.directory.glob("cache/*"))


def rank_with_new_index(collection, search):
    """Return a ranking that a later rebuild must match exactly.

    A projection's last bits depend on the number of BLAS threads, which may have changed since the
    shared collection's index was built.
    """
    collection._backend.indexes.delete()
    return search.rank()


def assert_ranks_as_without_caches(collection, search):
    """Check a ranking against those of another process, with the caches and without them."""
    hits = search.rank(limit=None)
    assert Collection.open(collection.directory).search(search.name).rank(limit=None) == hits
    shutil.rmtree(collection.directory / "cache")
    fresh = Collection.open(collection.directory).search(search.name).rank(limit=None)
    scores = {hit.id: hit.score for hit in hits}
    assert {hit.id: hit.score for hit in fresh} == pytest.approx(scores, abs=2e-3)
