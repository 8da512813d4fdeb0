"""Projecting many photos at once, with their regions' neighbours found approximately."""

import os
import subprocess
import sys

import numpy as np
import pytest

from lcbir._core.progress import no_progress
from lcbir._index import builder
from lcbir._storage.images import ImageTable
from segmentation.vectors import normalize

PRINTS_THREADS_OF_EACH_SCALER = """
import multiprocessing, sys, faiss, lcbir
from lcbir._index import builder
from lcbir._storage.images import ImageTable

uses = set()
sample = ImageTable.list_sample

class WatchedScaler(builder.ApproximateScaler):
    def transform(self, bags):
        transformed = super().transform(bags)
        uses.add((self, faiss.omp_get_max_threads()))
        return transformed

builder.ApproximateScaler = WatchedScaler
builder.APPROXIMATE_IMAGES = 10
builder.STEP_IMAGES = 4
ImageTable.list_sample = lambda images: sample(images)[:90]
lcbir.Collection.open(sys.argv[1]).prepare()
print([threads for _, threads in uses])
multiprocessing.set_start_method("spawn")  # fails if anything has fixed the method
"""


@pytest.mark.slow
def test_approximate_neighbours_give_nearly_the_same_vectors(samples, monkeypatch):
    def project_unsampled():
        backend.indexes.delete()
        index = backend.indexes.get(None, no_progress)
        unsampled = np.setdiff1d(backend.store.images.list_indexed(), sample)
        return normalize(np.vstack(index.get_bags(unsampled)))

    backend = samples._backend
    sample = backend.store.images.list_sample()[:90]
    monkeypatch.setattr(ImageTable, "list_sample", lambda images: sample)
    exact = project_unsampled()
    monkeypatch.setattr(builder, "APPROXIMATE_IMAGES", 10)
    approximate = project_unsampled()
    assert 0.98 < (exact * approximate).sum(axis=1).mean() < 0.99999


@pytest.mark.slow
def test_the_threads_share_one_scaler_and_leave_the_process_as_it_was(samples):
    samples._backend.indexes.delete()
    command = [sys.executable, "-c", PRINTS_THREADS_OF_EACH_SCALER, samples.directory]
    output = subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "4"})
    assert output.split() == [b"[1]"]
