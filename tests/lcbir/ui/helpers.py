"""A client for the routes, and a tab for the pages."""

import shutil
import uuid
from types import SimpleNamespace

import streamlit as st
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.testclient import TestClient
from streamlit.testing.v1 import AppTest

from lcbir._review.state import GridUpdate
from lcbir.ui.server.routes import make_routes
from lcbir.ui.server.sign_in import Guard
from tests.helpers import ROOT, wait_until

MAIN_SCRIPT = """
import streamlit as st
from app import show_app
show_app(st.session_state["server"])
"""


def make_client(state, peer="127.0.0.1"):
    """Return a client of the routes and their guard. No request leaves this process."""
    app = Starlette(routes=make_routes(state), middleware=[Middleware(Guard)])
    return TestClient(app, base_url="http://localhost:8501", client=(peer, 50000))


def start_review(state, collection, search="discs"):
    """Return a new tab's review, which the routes can find."""
    opened = state.workspace.open(collection.directory.name)
    return state.start_review(opened, opened.search(search))


def upload(client, files, collection_key=""):
    """Send some files as one batch, and return its id."""
    batch = uuid.uuid4().hex
    for path in files:
        query = {"batch": batch, "name": path.name, "collection": collection_key}
        client.put("/_lcbir/upload", params=query, content=path.read_bytes()).raise_for_status()
    return batch


def wait_for_jobs(state, collection):
    wait_until(lambda: not state.jobs.list_running(collection.directory))


class Tab:
    """A browser tab, run by Streamlit's `AppTest`. The app's own components are stand-ins."""

    def __init__(self, state, folder, page, query):
        shutil.copytree(ROOT / "pages", folder / "pages", dirs_exist_ok=True)
        (folder / "main.py").write_text(MAIN_SCRIPT)
        self.app = AppTest.from_file(folder / "main.py", default_timeout=60)
        self.app.session_state["server"] = state
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params.update(query)
        self.run()

    @staticmethod
    def register_component(name, *files):
        def draw(key, data=None, **callbacks):
            st.session_state[f"{key} data"] = data
            return SimpleNamespace(batch=st.session_state.pop(f"{key} batch", None))

        return draw

    def run(self):
        self.app.run()
        assert not self.app.exception

    def find(self, kind, label):
        """Return the first widget of a kind whose label starts with some text."""
        return next(widget for widget in getattr(self.app, kind) if widget.label.startswith(label))

    def set(self, kind, label, value):
        self.find(kind, label).set_value(value)
        self.run()

    def click(self, *labels):
        """Click some buttons in one run. A dialog's button needs the one that opened it too."""
        for label in labels:
            next(button for button in self.app.button if button.label == label).click()
        self.run()

    @property
    def query(self):
        return dict(self.app.query_params)

    @property
    def screen(self):
        """What the grid was last sent."""
        return self.update.screen

    @property
    def update(self):
        return GridUpdate.model_validate(self.app.session_state["grid data"])

    @property
    def search_name(self):
        return self.find("selectbox", "Saved searches").value

    @property
    def text(self):
        """All the page's prose, without Markdown's escapes."""
        kinds = "markdown", "text", "caption", "info", "success", "warning", "error", "title"
        parts = [element.value for kind in kinds for element in getattr(self.app, kind)]
        parts += [expander.label for expander in self.app.expander]
        return "\n".join(parts).replace("\\", "").replace("\u2060", "")
