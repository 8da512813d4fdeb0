"""The Search page: type words or mark photos, and see the rest ranked."""

import streamlit as st

from lcbir import Collection
from lcbir._review.screen import PAGE_SIZE
from lcbir.ui.common import activity, pickers, url_state
from lcbir.ui.common.messages import show_queued_messages
from lcbir.ui.common.review import open_review
from lcbir.ui.common.session import get_server
from lcbir.ui.search import chips, controls, first_steps, query_field
from lcbir.ui.search.export_dialog import open_export_dialog
from lcbir.ui.search.grid import show_review_grid

if not (Collection.names() or url_state.has_collection()):
    first_steps.show_welcome()
    st.stop()

with pickers.stop_if_gone():
    collection = url_state.open_collection()
photo_count = len(collection)
has_words = bool(collection.count_with_words())
is_indexing = bool(get_server().jobs.list_running(collection.directory))


def has_more_to_show() -> bool:
    """Tell whether the indexing has filled a first page, or brought words, since this run."""
    has_first_page = photo_count < PAGE_SIZE <= len(collection)
    return has_first_page or has_words != bool(collection.count_with_words())


top_bar = st.container(horizontal=True, vertical_alignment="center", key="top")
notices = st.container()
with notices:
    shows_message = show_queued_messages()
    activity.show_progress(collection.directory, has_more_to_show)

if photo_count == 0 or (is_indexing and photo_count < PAGE_SIZE):
    pickers.show_collection_picker(collection)
    if not is_indexing:
        first_steps.show_empty_collection(collection)
    st.stop()

with pickers.stop_if_gone(collection):
    review = open_review(collection, url_state.open_search(collection))
review.shows_message = shows_message
with top_bar:
    pickers.show_location_menu(collection, review.search)
    query_field.show_words_field(review)
    controls.show_method_picker(review)
    controls.show_options(review)
    if st.button("Export"):
        open_export_dialog(review)
with notices:
    chips.show_reading(review)
    chips.suggest_words(review)
    query_field.offer_words(collection)
    activity.show_failures(collection.directory)
    first_steps.offer_example(collection, disabled=is_indexing)

show_review_grid(review)
