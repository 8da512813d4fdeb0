"""Fixtures for all tests.

A test that is not marked `slow` gets fake networks and workers in its own process, so it needs no
download, no browser and no shared data. Only `./run test --all` runs the others.
"""

import os
import shutil
import sys
from contextlib import nullcontext

import pytest
from filelock import FileLock
from PIL import Image
from streamlit.runtime.scriptrunner import script_runner

from lcbir import Collection
from lcbir._workers import pools
from segmentation.models import get_default_inference
from tests.clips import paint_clip
from tests.fakes import use_fake_networks
from tests.helpers import ROOT, SAMPLES, paint_folder, sample, trap_frame

# Tests run side by side, and so do their child processes.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SLOW_FIXTURES = {"browser", "server", "samples", "worded", "shared_data"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def _restore_main_module(monkeypatch):
    """Streamlit leaves a page as `__main__`, which a later test's Dask workers would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(autouse=True)
def _keep_import_path(monkeypatch):
    """Stop Streamlit's `AppTest` from adding a script's folder to `sys.path` during each run.

    A background job that is going through the list as that folder is removed skips an entry, and
    so misses an installed package. The real server never changes the list, because `app.py` gives
    Streamlit a function and not a script.
    """
    monkeypatch.setattr(script_runner, "modified_sys_path", nullcontext)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The real data sets are not in ../shared/data; they may not be redistributed.")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Fill a folder by `make(folder)`, once for all of the processes that run tests."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.made").exists():
                make(root / name)
                (root / f"{name}.made").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def warm_workers():
    class Warm(pools.LocalWorkers):
        def close(self):
            """Stay for the next test."""

    yield (pool := Warm(2))
    pools.LocalWorkers.close(pool)


@pytest.fixture(autouse=True)
def inference(request, monkeypatch):
    """The networks that the test's collections use: the real ones only if it is slow."""
    if not request.node.get_closest_marker("slow"):
        return use_fake_networks(monkeypatch)
    # Starting workers takes longer than most tests' indexing.
    if not request.node.get_closest_marker("own_workers"):
        warm_workers = request.getfixturevalue("warm_workers")
        monkeypatch.setattr(pools, "LocalWorkers", lambda count: warm_workers)
    return get_default_inference()


@pytest.fixture(scope="session")
def indexed(once):
    """Index a folder once; each call returns a collection of the test's own."""

    def copy(name, features, folder, words=False):
        def make(directory):
            collection = Collection.open(directory, features)
            collection.add([folder])
            collection.prepare()
            collection._backend.store.database.close()

        def add_words(directory):
            collection = Collection.open(shutil.copytree(once(name, make), directory))
            collection.index_words()
            collection.prepare()
            collection._backend.store.database.close()

        made = once(f"{name} with words", add_words) if words else once(name, make)
        shutil.copytree(made, f"{os.environ['LCBIR_HOME']}/collections/{name}")
        return Collection.named(name)

    return copy


@pytest.fixture(scope="session")
def painted(once):
    return once("painted", lambda folder: paint_folder(folder, 30))


@pytest.fixture
def paintings(indexed, painted):
    return indexed("paintings", "classic", painted)


@pytest.fixture(scope="session")
def trap_folder(once):
    """The paintings, and a camera trap's 199 empty frames and one with an animal."""

    def make(folder):
        paint_folder(folder, 30)
        scene = Image.open(sample(13)).convert("RGB").resize((240, 160))
        for seed in range(199):
            trap_frame(scene, seed).save(folder / f"empty-{seed:03}.jpg")
        trap_frame(scene, 199, animal=(0.8, 0.25)).save(folder / "animal.jpg")

    return once("trap folder", make)


@pytest.fixture
def trap(indexed, trap_folder):
    return indexed("trap", "classic", trap_folder)


@pytest.fixture
def worded_paintings(indexed, painted, request):
    """The paintings with deep features and words, from the fake networks. The discs are "red"."""
    assert not request.node.get_closest_marker("slow")
    return indexed("worded paintings", "deep", painted, words=True)


@pytest.fixture
def samples(indexed):
    return indexed("samples", "deep", SAMPLES)


@pytest.fixture
def worded(indexed):
    return indexed("samples", "deep", SAMPLES, words=True)


@pytest.fixture
def unpack(tmp_path):
    """Unpack a zip of tests/fixtures, and return the directory of one collection in it."""

    def unpack_fixture(name, features="classic"):
        shutil.unpack_archive(ROOT / "tests" / "fixtures" / f"{name}.zip", tmp_path / "old")
        return tmp_path / "old" / features

    return unpack_fixture


@pytest.fixture(scope="session")
def filmed(once):
    """The paintings, and three clips. Two have the disc, at the seconds that have an "o"."""

    def make(folder):
        paint_folder(folder, 30)
        paint_clip(
            folder / "twice.mp4", ".ooo..oo.", tags={"creation_time": "2024-05-01T06:00:00Z"}
        )
        paint_clip(folder / "once.mkv", "......o...", seed=600, has_sound=True)
        paint_clip(folder / "never.avi", "....", seed=700, codec="mpeg4", options={"qmax": "3"})

    return once("filmed", make)


@pytest.fixture
def films(indexed, filmed):
    """Those with deep features and words, from the fake networks. The discs are "red"."""
    return indexed("films", "deep", filmed, words=True)
