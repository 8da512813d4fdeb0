"""The tab's review, which the session holds, and what other pages ask of it."""

from collections.abc import Callable

import streamlit as st

from lcbir._review.collection import AppCollection
from lcbir._review.search import AppSearch
from lcbir._review.state import ReviewState
from lcbir.ui.common import url_state
from lcbir.ui.common.session import get_server

# Keys of the session's state.
REVIEW_KEY = "review"
PREPARATION_KEY = "review preparation"


def open_review(collection: AppCollection, search: AppSearch) -> ReviewState:
    """Return the tab's review, which is a new one if the tab has gone to another search."""
    review: ReviewState | None = st.session_state.get(REVIEW_KEY)
    if review is None or review.collection is not collection or review.search.id != search.id:
        if review is not None:
            review.cancellation.cancel()  # its photos are no longer on the screen
        review = st.session_state[REVIEW_KEY] = get_server().start_review(collection, search)
    review.search = search  # it may have been renamed
    if prepare := st.session_state.pop(PREPARATION_KEY, None):
        prepare(review)
    review.has_stale_controls = False  # this run of the page is about to draw them
    return review


def switch_to_search(
    collection: AppCollection, name: str, prepare: Callable[[ReviewState], None]
) -> None:
    """End this run, and show a search on the Search page after `prepare(review)`."""
    url_state.go_to(collection, collection.search(name, create=False))
    st.session_state[PREPARATION_KEY] = prepare
    st.switch_page("pages/search.py")
