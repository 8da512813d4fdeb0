import os
import shutil

import pytest
from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.server import CHROMIUM, Server, chromium
from tests.helpers import ROOT, SAMPLES, paint_folder

# Tests run side by side, and so do their child processes.
os.environ.setdefault("OMP_NUM_THREADS", "1")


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


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The real data sets are not in ../shared/data; they may not be redistributed.")
    return folder


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    """Index a folder once; each call returns a collection of the test's own."""
    made = {}

    def copy(name, features, folder):
        if name not in made:
            made[name] = tmp_path_factory.mktemp(name)
            collection = Collection.open(made[name], features)
            collection.add([folder])
            collection.prepare()
            collection._store.database.close()
        shutil.copytree(made[name], f"{os.environ['LCBIR_HOME']}/collections/{name}")
        return Collection.named(name)

    return copy


@pytest.fixture(scope="session")
def painted(tmp_path_factory):
    return paint_folder(tmp_path_factory.mktemp("painted"), 30)


@pytest.fixture
def paintings(indexed, painted):
    return indexed("paintings", "classic", painted)


@pytest.fixture
def samples(indexed):
    return indexed("samples", "deep", SAMPLES)


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("The browser tests need Chromium on the PATH.")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, request):
    """A page that must end with no traceback or script error; its picture goes to screenshots/."""
    context = browser.new_context(viewport={"width": 1366, "height": 850})
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.screenshot(path=ROOT / "screenshots" / f"{request.node.name}.png")
    errors += opened.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert not errors


@pytest.fixture
def server(home):
    with Server() as running:
        yield running
