"""Exporting from the Search page."""

import html
from urllib.parse import urlencode

import streamlit as st

from lcbir._export import FORMATS
from lcbir._search import SELECTIONS
from lcbir.ui.errors import explained
from lcbir.ui.review import Review

LINK = (
    '<a href="{}" download style="display: inline-block; padding: 0.5rem 1rem; color: white; '
    'background: #1d63d8; border-radius: 0.5rem; text-decoration: none">Download</a>'
)


@st.dialog("Export")
def export_dialog(review: Review) -> None:
    which = st.radio("What", list(SELECTIONS), format_func=SELECTIONS.__getitem__)
    top = st.number_input("How many", 1, value=100) if which == "top" else 0
    kind = st.radio("As", list(FORMATS), format_func=lambda name: FORMATS[name].title)
    scope = " that pass the filter" if review.filter else ""
    with explained():
        entries = review.search.entries(which, top=top, where=review.filter)
        if not entries:
            st.info(f"There are no such photos{scope}: choose something else to export.")
            return
        st.caption(f"{len(entries):,} photos{scope}, by all the marks made so far.")
        query = {"collection": review.collection.directory.name, "search": review.search.name}
        query |= {"format": kind, "which": which, "top": str(top)}
        query |= {"folder": review.filter.folder or "", "name": review.filter.name}
        # A link, because Streamlit's download button would hold a whole zip in memory.
        st.html(LINK.format(html.escape(f"_lcbir/export?{urlencode(query)}")))
