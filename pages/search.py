"""The Search page: type words or mark photos, and see the rest ranked."""

from contextlib import nullcontext

import streamlit as st

from lcbir import Collection
from lcbir._review.state import ReviewState
from lcbir._review.views import PAGE
from lcbir.ui.common import activity, components, pickers, url_state
from lcbir.ui.common.messages import explained, show_told
from lcbir.ui.search import controls, query_field
from lcbir.ui.search.export_dialog import export_dialog
from lcbir.ui.search.learner_plots import show_learners
from lcbir.ui.server import jobs, workspace

if not (Collection.names() or url_state.is_set()):
    show_told()
    st.title("Which of my photos contain this, and where?")
    st.write(
        "Type a few words, or mark a few photos that show a thing. lcbir ranks the rest, and "
        "outlines it in each. Try it on the 126 sample photos, which downloads an 88 MB model."
    )
    words = pickers.words_wanted("Search by words too")
    with st.container(horizontal=True, vertical_alignment="center"):
        pickers.offer_samples(words=words)
        st.page_link("pages/collections.py", label="Or add your own photos")
    st.stop()

with pickers.unless_gone():
    collection = url_state.collection()
top, notices = st.container(horizontal=True, vertical_alignment="center", key="top"), st.container()
images, busy = len(collection), bool(jobs.running(collection.directory))
worded = bool(collection.with_words())
with notices:
    show_told()
    activity.show_progress(
        collection.directory,
        lambda: images < PAGE <= len(collection) or worded != bool(collection.with_words()),
    )

if images == 0 or (busy and images < PAGE):
    pickers.collection_box(collection)
    if not busy:
        activity.show_indexing_outcome(collection.directory)
        if workspace.is_samples(collection):
            pickers.offer_samples(collection.features, "Try again")
            pickers.offer_samples("classic", "Open the samples with classic features")
        st.page_link("pages/collections.py", label="This collection is empty. Add photos to it.")
    st.stop()

with pickers.unless_gone(collection):
    review = controls.current_review(collection, url_state.search(collection))
with top:
    pickers.where_menu(collection, review.search)
    query_field.words_field(review)
    controls.method_choice(review)
    controls.options(review)
    if st.button("Export"):
        export_dialog(review)
with notices:
    query_field.offer_words(collection)
    activity.show_failures(collection.directory)
    if workspace.is_samples(collection) and workspace.wants_example(collection):
        example = explained()(
            lambda: url_state.go(collection, workspace.example_search(collection))
        )
        st.button("Try an example search", type="primary", disabled=busy, on_click=example)


@st.fragment
def board(review: ReviewState) -> None:
    if review.controls_stale or review.is_gone_or_renamed():
        st.rerun()
    with explained():
        with st.spinner("Preparing the search") if review.needs_preparing() else nullcontext():
            data = review.data()
        components.board(data, review.act)
        if review.compared:
            show_learners(review.compared)


board(review)
