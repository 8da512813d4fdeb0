"""Damage to an index's files means a rebuild, and never a wrong ranking or a crash."""

import errno
import os
import sys
import tracemalloc

import numpy as np
import psutil
import pytest

from lcbir import Collection, LcbirError
from lcbir._index import index_files, manifest
from lcbir._index.index_files import IndexFiles
from lcbir._index.manifest import Manifest
from tests.helpers import discs
from tests.lcbir.index.helpers import (
    APPEARANCE,
    list_cache_files,
    make_index_store,
    rank_with_new_index,
)

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "truncated": lambda path: os.truncate(path, 9),
    "reversed": lambda path: path.write_bytes(path.read_bytes()[::-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt(paintings, painted, damage):
    expected = rank_with_new_index(paintings, discs(paintings, painted))
    for position in range(len(list_cache_files(paintings))):
        DAMAGE[damage](sorted(list_cache_files(paintings), key=os.path.getsize)[position])
        assert Collection.named("paintings").search("discs").rank() == expected


@pytest.mark.parametrize("pattern", ["*.faiss", "*.npy"])
def test_a_large_file_is_checked_once_it_has_been_written_to(large, paintings, painted, pattern):
    paintings.prepare()
    expected = discs(paintings, painted).rank()
    path = max(paintings.directory.glob(f"cache/*/{pattern}"), key=os.path.getsize)
    paintings._backend.indexes.release()
    DAMAGE["reversed"](path)
    assert Collection.named("paintings").search("discs").rank() == expected
    assert not path.exists()


def test_any_change_to_the_manifest_means_a_rebuild(paintings):
    (path,) = paintings.directory.glob("cache/*/manifest")
    data = path.read_bytes()
    assert Manifest.decode(data)
    flipped = (data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :] for i in range(len(data)))
    for damaged in (b"", b"0\n", b"{}", b"[]", b"null", *flipped):
        assert Manifest.decode(damaged) is None


def test_an_index_of_another_version_is_not_used(paintings, monkeypatch):
    assert make_index_store(paintings).open(APPEARANCE)
    monkeypatch.setattr(manifest, "VERSION", manifest.VERSION + 1)
    assert make_index_store(paintings).open(APPEARANCE) is None


def test_truncating_a_mapped_file_kills_nothing(paintings, painted, monkeypatch):
    monkeypatch.setattr(index_files, "SMALL_BYTES", 100)
    search = discs(paintings, painted)
    hits = rank_with_new_index(paintings, search)
    for path in list_cache_files(paintings):
        os.truncate(path, 10)
    with pytest.raises(LcbirError, match="rank again"):
        hits[0].mask()
    assert search.rank() == hits


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists each file's resident pages.")
def test_only_a_huge_index_is_unmapped_after_a_read(paintings, painted, monkeypatch):
    def count_resident_bytes():
        maps = psutil.Process().memory_maps()
        return sum(
            each.rss for each in maps if each.path.startswith(f"{paintings.directory}/cache/")
        )

    monkeypatch.setattr(index_files, "SMALL_BYTES", 100)
    search = discs(paintings, painted)
    with monkeypatch.context() as patch:
        patch.setattr("lcbir._index.index.MAX_MAPPED_BYTES", 100)
        hits = rank_with_new_index(paintings, search)
        assert count_resident_bytes() == 0
    assert rank_with_new_index(paintings, search) == hits
    assert count_resident_bytes() > 0


def test_arrays_are_concatenated_on_disk_and_not_in_memory(tmp_path):
    arrays = [np.full((10_000, 192), value, np.int8) for value in range(8)]
    tracemalloc.start()
    try:
        file = IndexFiles(tmp_path).write_concatenated(arrays)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < file.size / 2
    np.testing.assert_array_equal(np.load(tmp_path / file.name), np.concatenate(arrays))


def test_a_failed_write_leaves_no_file(tmp_path):
    def save(stream):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        IndexFiles(tmp_path / "index").write(".npy", save)
    assert list((tmp_path / "index").iterdir()) == []
