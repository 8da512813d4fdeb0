import os

import pytest
from playwright.sync_api import expect

from tests.browser.board import Board
from tests.browser.server import CHROMIUM, Server, chromium
from tests.helpers import ROOT


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("The browser tests need Chromium on the PATH.")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, request):
    """A page that must end with no traceback or script error; its picture goes to screenshots/."""
    options = getattr(request, "param", {})
    context = browser.new_context(viewport={"width": 1366, "height": 850}, **options)
    context.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.screenshot(path=ROOT / "screenshots" / f"{request.node.name}.png")
    errors += opened.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert not errors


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


@pytest.fixture
def board(paintings, server, page):
    page.goto(f"{server.url}/?collection=paintings")
    board = Board(page)
    expect(board.tiles).to_have_count(30)
    return board
