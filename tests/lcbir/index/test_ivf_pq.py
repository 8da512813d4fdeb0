"""The approximate index of a large collection, on a few made-up regions."""

import errno
import io

import numpy as np
import pytest

from lcbir._core.progress import no_progress
from lcbir._index import ivf_pq
from lcbir._index.index_files import IndexFiles
from lcbir._index.ivf_pq import IvfPqIndex
from lcbir._index.segment import Segment, count_regions, quantize
from segmentation.vectors import normalize


def test_an_index_in_several_parts_finds_the_best_regions(tmp_path, monkeypatch):
    monkeypatch.setattr(ivf_pq, "PART_REGIONS", 4000)
    monkeypatch.setattr(ivf_pq, "STEP_REGIONS", 700)
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((50, 32))
    clusters = rng.integers(50, size=9300)
    rows = normalize(centres[clusters] + 0.5 * rng.standard_normal((9300, 32)))
    runs = np.split(quantize(rows), [2500, 9000, 9100, 9200])
    segments = [Segment(None, None, regions) for regions in runs]
    files = IndexFiles(tmp_path / "写真")

    index = IvfPqIndex.train(files, segments[:2])
    for count in range(2, 6):
        while len(index) < count_regions(segments[:count]):
            index = index.extend(files, segments[:count], no_progress)
    assert [part.index.ntotal for part in index.parts] == [0, 4000, 4000, 1000, 200, 100]

    part_files = [part.file for part in index.parts]
    in_memory = {part.file.name: part.index for part in index.parts}
    assert IvfPqIndex.load(files, part_files, in_memory) == index
    reloaded = IvfPqIndex.load(files, part_files, {})

    monkeypatch.setattr(ivf_pq, "PART_REGIONS", 10_000)
    in_one_part = IvfPqIndex(index.parts[:1]).extend(files, segments, no_progress)
    for row in (0, 2499, 2500, 4000, 8999, 9150, 9299):
        direction = rows[row].astype(np.float32)
        ids, scores = reloaded.search(direction, 30)
        assert row in ids
        assert set(clusters[ids]) == {clusters[row]}
        np.testing.assert_allclose(scores, in_one_part.search(direction, 30)[1], atol=1e-6)


def test_a_full_disk_is_an_os_error(tmp_path, monkeypatch):
    class FullStream(io.BytesIO):
        def write(self, data):
            if self.tell() > 100:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    monkeypatch.setattr(IndexFiles, "write", lambda files, suffix, save: save(FullStream()))
    regions = quantize(normalize(np.random.default_rng(0).standard_normal((200, 32))))
    with pytest.raises(OSError, match="No space"):
        IvfPqIndex.train(IndexFiles(tmp_path), [Segment(None, None, regions)])
