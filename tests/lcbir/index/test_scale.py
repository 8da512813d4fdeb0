"""The paths that only large collections and clusters take, on small ones."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from benchmarks import hardware
from benchmarks.synthetic import Workshop
from lcbir import Collection, LcbirError
from lcbir._api import results
from lcbir._core.progress import no_progress
from lcbir._index import builder, index_files, ivf_pq
from lcbir._index.bursts import propose_burst_frames
from lcbir._index.segment import Segment
from lcbir._ranking import scoring, training_set
from lcbir._ranking.methods import LinearModel
from lcbir._review import paging
from lcbir._storage.images import ImageTable
from lcbir._workers import passes, pools
from segmentation.vectors import normalize
from tests.helpers import contents, discs, free_port, paint_folder, sample, wait_until, windmills


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm", "whole-image"])
def test_the_fast_scan_finds_what_exact_scoring_finds(samples, monkeypatch, method):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 40)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    search = samples.search("s")
    search.mark(sample(13))
    search.mark(sample(67))
    results = search.results(method=method)
    scored = results._ranking._search(results._candidates(None), 4)[1]
    assert (len(scored) < 124) == (method != "whole-image")  # one vector an image needs no help
    assert search.rank(method, 4) == search.rank(method, None)[:4]


def test_the_fast_scan_widens_where_whole_images_decide(samples, monkeypatch):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 20)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    results = windmills(samples).results()
    index, among = results._index, results._unmarked

    def agrees():
        model = LinearModel(results.highlights.direction, 5 * index.wholes(among[:1])[0])
        rough, exact = (scoring.Scorer(index, model).top(among, n)[0][:6] for n in (6, None))
        return rough.tolist() == exact.tolist()

    assert agrees()
    monkeypatch.setattr(scoring, "LATE_PROPOSED", 1)
    assert not agrees()


def test_a_ranking_scans_an_image_once_for_all_its_pages(samples, monkeypatch):
    results, scanned, scan = windmills(samples).results(), [], scoring.Scorer._scan
    results._ranking._scored[:] = False
    monkeypatch.setattr(scoring.Scorer, "_scan", lambda r, n: scanned.extend(n) or scan(r, n))
    pages = results.paging(10)
    shown = [photo.number for page in range(3) for tile in pages.page(page) for photo in tile]
    results.count_matches(shown)
    assert sorted(scanned) == results._unmarked.tolist()
    np.testing.assert_array_equal(
        results._ranking._raw(np.array(shown)), scan(results._ranking, shown)
    )


def test_a_large_collection_finds_bursts_near_the_top(paintings, painted, tmp_path, monkeypatch):
    def tiles():
        page = search.results().paging(3).page(0)
        return [sorted(photo.location.path.name for photo in tile) for tile in page]

    search = discs(paintings, painted)
    best = Image.open(search.rank()[0].path)
    for quality in (90, 95):
        best.save(tmp_path / f"copy{quality}.jpg", quality=quality)
    paintings.add(sorted(tmp_path.glob("copy*.jpg")))
    exact = tiles()
    assert max(map(len, exact)) == 3

    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 4)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    monkeypatch.setattr(results, "BURST_ROOM", 3)
    paintings._indexes.delete()
    looked = []
    monkeypatch.setattr(
        paging, "alike", lambda *a: looked.append(len(a[2])) or propose_burst_frames(*a)
    )
    assert tiles() == exact
    assert looked[0] < 20


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_equals_a_local_run(tmp_path):
    from distributed import Client

    folder, port = paint_folder(tmp_path / "photos", 150), free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", str(port), *local]]
    commands += [[*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    remote, here = (Collection.open(tmp_path / name, "classic") for name in ("remote", "here"))
    try:
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        with ThreadPoolExecutor() as pool:
            adding = pool.submit(remote.add, [folder], scheduler=address)
            wait_until(lambda: len(remote) or adding.done())
            processes[1].kill()
            assert 0 < len(remote) < 150
            assert adding.result(timeout=200).added == 150
            cut_off = Collection.open(tmp_path / "cut off", "classic")
            adding = pool.submit(cut_off.add, [folder], scheduler=address)
            wait_until(lambda: len(cut_off) or adding.done())
            processes[0].kill()
            with pytest.raises(LcbirError, match="scheduler was lost"):
                adding.result(timeout=200)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    here.add([folder])
    assert contents(remote) == contents(here)


@pytest.mark.slow
def test_a_cluster_uses_late_workers_and_gives_words(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(pools, "COUNT_SECONDS", 0)
    folder, flying = paint_folder(tmp_path / "photos", 10), []
    land = passes._Run._land
    remote, here = (Collection.open(tmp_path / name) for name in ("remote", "here"))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, memory_limit=0, **options) as cluster:

        def landing(run):
            flying.append(len(run._flying))
            cluster.scale(2)
            cluster.wait_for_workers(2)
            land(run)

        with monkeypatch.context() as patch:
            patch.setattr(passes._Run, "_land", landing)
            remote.add(folder, scheduler=cluster.scheduler_address)
        assert (flying[0], max(flying)) == (4, 7)
        assert pools.reusing_memory.__name__ in cluster.scheduler.task_prefixes
        assert remote.index_words(scheduler=cluster.scheduler_address) == 10
    here.add(folder)
    here.index_words()
    assert contents(remote) == contents(here)


@pytest.mark.slow
def test_a_cluster_without_workers_is_said_to_have_none(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(pools, "COUNT_SECONDS", 0)
    folder, waits = paint_folder(tmp_path / "photos", 12), set()
    collection = Collection.open(tmp_path / "remote", "classic")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=0, memory_limit=0, **options) as cluster:

        def progress(stage, done, total):
            if stage == pools.WAITING:
                waits.add(bool(done))
                cluster.scale(1)
            elif done == 2 and True not in waits:
                cluster.scale(0)
                wait_until(lambda: not cluster.scheduler.workers and not cluster.workers)

        collection.add(folder, scheduler=cluster.scheduler_address, progress=progress)
    assert (waits, len(collection)) == ({False, True}, 12)


@pytest.mark.slow
def test_a_scheduler_that_is_lost_before_any_worker_came_is_said_to_be(tmp_path):
    from distributed import LocalCluster

    folder = paint_folder(tmp_path / "photos", 2)
    collection = Collection.open(tmp_path / "remote", "classic")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:

        def progress(stage, done, total):
            if stage == pools.WAITING:
                cluster.close()

        with pytest.raises(LcbirError, match="scheduler was lost"):
            collection.add(folder, scheduler=cluster.scheduler_address, progress=progress)


@pytest.mark.slow
def test_measuring_a_cluster_leaves_later_measurements_their_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_adding", lambda *_, **__: 1)
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    before = dict(os.environ)
    assert "dask_vs_local" in dict(hardware.measure(Workshop([], tmp_path, 0)))
    assert dict(os.environ) == before


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has the setting")
def test_a_cluster_worker_reuses_the_memory_that_it_frees():
    program = """
import resource, numpy as np
from lcbir._workers.pools import reusing_memory
def faults(_):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(200):
        np.ones(100_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
print(faults([]), reusing_memory(faults, []))
"""
    as_dask = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    said = subprocess.check_output([sys.executable, "-c", program], env=as_dask)
    before, after = map(int, said.split())
    assert after < before / 20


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
        samples._indexes.delete()
        index = samples._indexes.get(None, no_progress)
        return np.vstack(index.bags(np.setdiff1d(samples._store.images.indexed(), sample)))

    sample = samples._store.images.sample()[:90]
    monkeypatch.setattr(ImageTable, "sample", lambda images: sample)
    exact = bags()
    monkeypatch.setattr(builder, "ROUGH_IMAGES", 10)
    assert 0.98 < (normalize(exact) * normalize(bags())).sum(axis=1).mean() < 0.99999


def test_preparing_shares_one_rough_search_and_leaves_the_process_as_it_was(samples):
    program = """
import multiprocessing, sys, faiss, lcbir
from lcbir._index import builder
from lcbir._storage.images import Images
seen, sample = set(), Images.sample
class Watched(builder.RoughScaler):
    def transform(self, bags):
        moved = super().transform(bags)
        seen.add((self, faiss.omp_get_max_threads()))
        return moved
builder.RoughScaler, builder.ROUGH_IMAGES, builder.STEP_IMAGES = Watched, 10, 4
Images.sample = lambda images: sample(images)[:90]
lcbir.Collection.open(sys.argv[1]).prepare()
print([threads for _, threads in seen])
multiprocessing.set_start_method("spawn")
"""
    samples._indexes.delete()
    command = [sys.executable, "-c", program, samples.directory]
    assert subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "4"}).split() == [
        b"[1]"
    ]


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_of_many_marks_the_newest_the_boxed_and_a_steady_draw_teach(
    paintings, painted, monkeypatch, method
):
    def taught():
        marked = search.results(method=method).highlights._examples
        own = dict(zip(numbers, marked.index.bags(numbers), strict=True))
        known = {one.tobytes() for one in marked.positives + marked.negatives}
        return {number for number, bag in own.items() if bag.tobytes() in known}, marked

    monkeypatch.setattr(training_set, "MOST_BAGS", 5)
    monkeypatch.setattr(training_set, "NEWEST", 2)
    search, paths = paintings.search("many"), sorted(painted.iterdir())
    numbers = [paintings._store.files.number_at(path) for path in paths]
    search.mark(paths[0], box=(0.3, 0.3, 0.7, 0.7))
    for path in paths[1:23]:
        search.mark(path, "disc" in path.name)
    before, marked = taught()
    assert (len(marked.positives), len(marked.negatives)) == (5, 5)
    assert len(marked.positives[0]) == 1
    assert {numbers[i] for i in (18, 20, 21, 22)} <= before
    assert {hit.path.name for hit in search.rank(method, 2)} == {"024-disc.png", "027-disc.png"}
    search.mark(paths[23], False)
    assert taught()[0] - before == {numbers[23]}
