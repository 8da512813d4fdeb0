"""Indexing on a Dask cluster."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import hardware
from benchmarks.synthetic import Workshop
from lcbir import Collection, LcbirError
from lcbir._workers import passes, pools
from tests.helpers import contents, free_port, paint_folder, wait_until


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
