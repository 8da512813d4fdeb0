"""The app's server in this process: its guarded routes, and its pages without a browser."""

import pytest

from lcbir.ui.common import components
from lcbir.ui.server.state import ServerState
from tests.lcbir.ui.helpers import Tab, make_client


@pytest.fixture
def state(inference):
    return ServerState(inference)


@pytest.fixture
def client(state):
    with make_client(state) as opened:
        yield opened


@pytest.fixture
def open_tab(state, tmp_path, monkeypatch):
    """Return a function that opens a page of the app, with some parameters in its URL."""
    monkeypatch.setattr(components, "_register", Tab.register_component)
    return lambda page="search", **query: Tab(state, tmp_path / "app", page, query)
