"""The web app's entry: `lcbir`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from lcbir.ui.common.components import show_page_frame
from lcbir.ui.common.messages import show_errors
from lcbir.ui.common.session import attach_server
from lcbir.ui.server.routes import make_routes
from lcbir.ui.server.sign_in import Guard
from lcbir.ui.server.state import ServerState
from segmentation.models import get_default_inference


def show_app(server: ServerState) -> None:
    """Draw the navigation, and the page that the tab is on."""
    attach_server(server)
    st.set_page_config(page_title="lcbir", page_icon="🔎", layout="wide")
    show_page_frame()
    pages = [
        st.Page("pages/search.py", title="Search", default=True),
        st.Page("pages/counts.py", title="Counts"),
        st.Page("pages/collections.py", title="Collections"),
        st.Page("pages/benchmark.py", title="Benchmark"),
    ]
    with show_errors():
        st.navigation(pages, position="top").run()


def main() -> None:
    """Run one tab's page. Streamlit calls this for each run, and imports this module only once."""
    show_app(SERVER)


# The Benchmark page uses the public API, and so these same networks: each is loaded once.
SERVER = ServerState(get_default_inference())
# Given a function, Streamlit ignores `pages/`, so a link straight to a page comes through `main`.
app = st.App(main, routes=make_routes(SERVER), middleware=[Middleware(Guard)])
