"""Fixtures for the journeys. Each is one test, which walks through a user's task step by step.

They check what only a browser can show. The rest is in `tests/lcbir/review` and `tests/lcbir/ui`.
"""

import os

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import SCREENSHOTS, Tab
from tests.browser.server import CHROMIUM, Server, launch_chromium

# Long enough for a busy machine to start the networks.
TIMEOUT_MILLISECONDS = 120_000


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("The browser tests need Chromium on the PATH.")
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def open_window(browser, request):
    """Return a function that opens a window, with Playwright's options for a context.

    No tab may meet a script error or end on a traceback. The last pictures go to screenshots/.
    """
    contexts, errors = [], []
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)

    def open_first_tab(**options):
        context = browser.new_context(viewport={"width": 1366, "height": 850}, **options)
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        context.on("weberror", lambda event: errors.append(event.error.stack))
        contexts.append(context)
        return Tab(context.new_page())

    yield open_first_tab
    for index, page in enumerate(page for context in contexts for page in context.pages):
        page.screenshot(path=SCREENSHOTS / f"{request.node.name}-{index}.png")
        errors += page.get_by_test_id("stException").all_inner_texts()
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def tab(open_window):
    return open_window()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    link = tmp_path_factory.mktemp("server") / "home"
    with Server(env=os.environ | {"LCBIR_HOME": str(link)}) as running:
        yield running, link


@pytest.fixture
def server(shared_server, home):
    """One server for many tests: its data directory is a link to the present test's."""
    running, link = shared_server
    home.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(home)
    return running
