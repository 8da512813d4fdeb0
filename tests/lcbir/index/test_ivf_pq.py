"""The paths that only large collections and clusters take, on small ones."""

import os
import subprocess
import sys

import numpy as np

from lcbir._core.progress import no_progress
from lcbir._index import builder, index_files, ivf_pq
from lcbir._index.segment import Segment
from lcbir._storage.images import ImageTable
from segmentation.vectors import normalize


def test_codes_in_several_files_find_the_best_regions(tmp_path, monkeypatch):
    monkeypatch.setattr(ivf_pq, "FILE_REGIONS", 4000)
    monkeypatch.setattr(ivf_pq, "STEP_REGIONS", 700)
    rng = np.random.default_rng(0)
    centres, clusters = rng.standard_normal((50, 32)), rng.integers(50, size=9300)
    rows = normalize(centres[clusters] + 0.5 * rng.standard_normal((9300, 32)))
    parts = np.split(np.round(127 * rows).astype(np.int8), [2500, 9000, 9100, 9200])
    segments, files = [Segment(None, None, one) for one in parts], index_files.IndexFiles(tmp_path)
    coded = ivf_pq.IvfPqIndex.trained(files, segments[:2])
    for count in range(2, 6):
        while len(coded) < ivf_pq.regions_in(segments[:count]):
            coded = coded.extended(files, segments[:count], no_progress)
    assert [one.ntotal for one in coded.parts.values()] == [0, 4000, 4000, 1000, 200, 100]
    assert ivf_pq.IvfPqIndex.read(files, list(coded.parts)) == coded
    ivf_pq._loaded.clear()
    again = ivf_pq.IvfPqIndex.read(files, list(coded.parts))
    monkeypatch.setattr(ivf_pq, "FILE_REGIONS", 10_000)
    single = ivf_pq.IvfPqIndex(dict([*coded.parts.items()][:1])).extended(
        files, segments, no_progress
    )
    for row in (0, 2499, 2500, 4000, 8999, 9150, 9299):
        found, rough = again.best(direction := rows[row].astype(np.float32), 30)
        assert row in found
        assert set(clusters[found]) == {clusters[row]}
        np.testing.assert_allclose(rough, single.best(direction, 30)[1], atol=1e-6)


def test_many_photos_are_prepared_roughly_to_nearly_the_same(samples, monkeypatch):
    def bags():
        samples._backend.indexes.delete()
        index = samples._backend.indexes.get(None, no_progress)
        return np.vstack(index.bags(np.setdiff1d(samples._backend.store.images.indexed(), sample)))

    sample = samples._backend.store.images.sample()[:90]
    monkeypatch.setattr(ImageTable, "sample", lambda images: sample)
    exact = bags()
    monkeypatch.setattr(builder, "ROUGH_IMAGES", 10)
    assert 0.98 < (normalize(exact) * normalize(bags())).sum(axis=1).mean() < 0.99999


def test_preparing_shares_one_rough_search_and_leaves_the_process_as_it_was(samples):
    program = """
import multiprocessing, sys, faiss, lcbir
from lcbir._index import builder
from lcbir._storage.images import ImageTable
seen, sample = set(), ImageTable.sample
class Watched(builder.ApproximateScaler):
    def transform(self, bags):
        moved = super().transform(bags)
        seen.add((self, faiss.omp_get_max_threads()))
        return moved
builder.ApproximateScaler, builder.ROUGH_IMAGES, builder.STEP_IMAGES = Watched, 10, 4
ImageTable.sample = lambda images: sample(images)[:90]
lcbir.Collection.open(sys.argv[1]).prepare()
print([threads for _, threads in seen])
multiprocessing.set_start_method("spawn")
"""
    samples._backend.indexes.delete()
    command = [sys.executable, "-c", program, samples.directory]
    assert subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "4"}).split() == [
        b"[1]"
    ]
