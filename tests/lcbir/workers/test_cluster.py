"""Indexing on a Dask cluster."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import hardware
from benchmarks.synthetic import BenchmarkData
from lcbir import Collection, LcbirError
from lcbir._workers import passes, pools
from segmentation.models import explain_missing_gpu
from tests.helpers import contents, free_port, paint_folder, wait_until

pytestmark = pytest.mark.slow


def test_a_cluster_that_loses_a_worker_equals_a_local_run(tmp_path):
    from distributed import Client

    folder = paint_folder(tmp_path / "photos", 150)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    dask = [sys.executable, "-m", "dask"]
    flags = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", str(port), *flags]]
    commands += [[*dask, "worker", address, "--nthreads", "1", "--no-nanny", *flags]] * 2
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    remote, local = (Collection.open(tmp_path / name, "classic") for name in ("remote", "local"))
    try:
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        with ThreadPoolExecutor() as pool:
            adding = pool.submit(remote.add, [folder], scheduler=address)
            wait_until(lambda: len(remote) or adding.done())
            processes[1].kill()
            assert 0 < len(remote) < 150
            assert adding.result(timeout=200).added == 150
            interrupted = Collection.open(tmp_path / "interrupted", "classic")
            adding = pool.submit(interrupted.add, [folder], scheduler=address)
            wait_until(lambda: len(interrupted) or adding.done())
            processes[0].kill()
            with pytest.raises(LcbirError, match="scheduler was lost"):
                adding.result(timeout=200)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    local.add([folder])
    assert contents(remote) == contents(local)


def test_a_cluster_uses_late_workers_and_indexes_words(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(pools, "RECOUNT_SECONDS", 0)
    folder = paint_folder(tmp_path / "photos", 18)
    batches_in_flight = []
    collect_oldest = passes._PassRunner._collect_oldest
    remote, local = (Collection.open(tmp_path / name) for name in ("remote", "local"))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, memory_limit=0, **options) as cluster:

        def add_worker_and_collect(runner):
            batches_in_flight.append(len(runner._in_flight))
            cluster.scale(2)
            cluster.wait_for_workers(2)
            collect_oldest(runner)

        with monkeypatch.context() as patch:
            patch.setattr(passes._PassRunner, "_collect_oldest", add_worker_and_collect)
            remote.add(folder, scheduler=cluster.scheduler_address)
        assert (batches_in_flight[0], max(batches_in_flight)) == (4, 7)
        assert pools.run_reusing_memory.__name__ in cluster.scheduler.task_prefixes
        assert remote.index_words(scheduler=cluster.scheduler_address) == 18
    local.add(folder)
    local.index_words()
    assert contents(remote) == contents(local)


def test_a_cluster_without_workers_is_reported_and_waited_for(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(pools, "RECOUNT_SECONDS", 0)
    folder = paint_folder(tmp_path / "photos", 12)
    waits = set()
    collection = Collection.open(tmp_path / "remote", "classic")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=0, memory_limit=0, **options) as cluster:

        def progress(stage, done, total):
            if stage == pools.WAITING:
                waits.add("midway" if done else "at the start")
                cluster.scale(1)
            elif done == 2 and "midway" not in waits:
                cluster.scale(0)
                wait_until(lambda: not cluster.scheduler.workers and not cluster.workers)

        collection.add(folder, scheduler=cluster.scheduler_address, progress=progress)
    assert (waits, len(collection)) == ({"at the start", "midway"}, 12)


def test_a_scheduler_that_is_lost_before_any_worker_came_is_reported(tmp_path):
    from distributed import LocalCluster

    folder = paint_folder(tmp_path / "photos", 2)
    collection = Collection.open(tmp_path / "remote", "classic")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:

        def progress(stage, done, total):
            if stage == pools.WAITING:
                cluster.close()

        with pytest.raises(LcbirError, match="scheduler was lost"):
            collection.add(folder, scheduler=cluster.scheduler_address, progress=progress)


def test_a_scheduler_that_is_killed_during_indexing_gives_our_message_alone(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    dask = [sys.executable, "-m", "dask"]
    index = [sys.executable, "-m", "lcbir", "index", tmp_path / "c", "--features", "classic"]
    folder = paint_folder(tmp_path / "photos", 400)
    with (
        subprocess.Popen(
            [
                *dask,
                "scheduler",
                "--host",
                address,
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
        ) as scheduler,
        subprocess.Popen(
            [
                *dask,
                "worker",
                address,
                "--host",
                "127.0.0.1",
                "--no-nanny",
                "--no-dashboard",
                "--nthreads",
                "1",
            ]
        ) as worker,
        subprocess.Popen(
            [*index, folder, "--scheduler", address], stderr=subprocess.PIPE, text=True
        ) as run,
    ):
        try:
            next(line for line in run.stderr if line.startswith("Indexing"))
            wait_until(lambda: len(Collection.open(tmp_path / "c")))
        finally:
            scheduler.kill()
        errors = run.stderr.read()
        worker.kill()
    lines = [line for line in errors.splitlines() if not line.startswith("Indexing")]
    assert len(lines) == 1, errors
    assert pools.SCHEDULER_LOST in lines[0]


def test_a_cluster_that_is_asked_for_a_missing_gpu_says_so_as_local_workers_do(tmp_path):
    from distributed import LocalCluster

    if not explain_missing_gpu():
        pytest.skip("this machine has a GPU")
    folder = paint_folder(tmp_path / "photos", 2)
    collection = Collection.open(tmp_path / "c", "classic")
    with pytest.raises(LcbirError) as local:
        collection.add(folder, device="gpu")
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.raises(LcbirError) as remote,
    ):
        collection.add(folder, device="gpu", scheduler=cluster.scheduler_address)
    assert str(remote.value) == str(local.value)


def test_measuring_a_cluster_leaves_later_measurements_their_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_time_indexing", lambda *_, **__: {"photos": 1})
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    before = dict(os.environ)
    assert "dask_vs_local_photos" in dict(hardware.measure_cluster(BenchmarkData([], tmp_path, 0)))
    assert dict(os.environ) == before


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has the setting")
def test_a_cluster_worker_reuses_the_memory_that_it_frees():
    program = """
import resource, numpy as np
from lcbir._workers.pools import run_reusing_memory
def count_page_faults(_):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(200):
        np.ones(100_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
print(count_page_faults([]), run_reusing_memory(count_page_faults, []))
"""
    as_dask = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    output = subprocess.check_output([sys.executable, "-c", program], env=as_dask)
    before, after = map(int, output.split())
    assert after < before / 20


def test_the_event_loop_logs_every_error_but_a_closed_connection(caplog):
    from distributed import LocalCluster
    from distributed.comm import CommClosedError

    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp://", **options) as cluster:
        workers = pools.ClusterWorkers(cluster.scheduler_address, lambda *_: None)
        pools.EVENT_LOOP_LOG.addHandler(caplog.handler)
        for error in (CommClosedError(), ValueError()):
            pools.EVENT_LOOP_LOG.error(type(error).__name__, exc_info=error)
        pools.EVENT_LOOP_LOG.removeHandler(caplog.handler)
        workers.close()
    assert "ValueError" in caplog.messages
    assert "CommClosedError" not in caplog.messages
