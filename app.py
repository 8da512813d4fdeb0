"""The web app's entry: `lcbir`, or `streamlit run app.py`."""

import streamlit as st

from lcbir.ui.common.components import page_frame
from lcbir.ui.common.messages import explained
from lcbir.ui.server.routes import ROUTES
from lcbir.ui.server.sign_in import MIDDLEWARE


def main() -> None:
    st.set_page_config(page_title="lcbir", page_icon="🔎", layout="wide")
    page_frame()
    pages = [
        st.Page("pages/search.py", title="Search", default=True),
        st.Page("pages/collections.py", title="Collections"),
        st.Page("pages/benchmark.py", title="Benchmark"),
    ]
    with explained():
        st.navigation(pages, position="top").run()


# Given a function, Streamlit ignores `pages/`, so a link straight to a page comes through here.
app = st.App(main, routes=ROUTES, middleware=MIDDLEWARE)
