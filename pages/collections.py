"""The Collections page: make collections and add photos to them."""

import streamlit as st

from lcbir import Collection
from lcbir._core.errors import ModelError
from lcbir.ui.collections import manage, sources
from lcbir.ui.common import activity, pickers, url_state
from lcbir.ui.common.messages import explained, show_told
from lcbir.ui.search import query_field
from lcbir.ui.server import jobs, workspace
from segmentation.models import DINOV2

names = Collection.names()
main, side = st.columns([3, 2], gap="large")

with side:
    st.subheader("New collection", anchor=False)
    manage.new_collection_form()
    if workspace.SAMPLES not in names:
        st.caption("Or start with 126 sample photos.")
        pickers.offer_samples(words=pickers.words_wanted("With words"))
    if names:
        st.subheader("Your collections", anchor=False)
        manage.list_collections()

with main:
    st.subheader("Add photos", anchor=False)
    show_told()
    if not (names or url_state.is_set()):
        st.info("Photos live in a collection. Name your first one, and then add photos to it here.")
        st.stop()
    with pickers.unless_gone():
        collection = url_state.collection()
    with explained():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            pickers.collection_box(collection)
            if st.button("Search it", type="primary"):
                st.switch_page("pages/search.py")
            if st.button("Change features"):
                manage.change_features(collection)
            if st.button("Delete collection"):
                manage.confirm_deletion(collection)
        sources.add_photos(collection)
        query_field.offer_words(collection)
        activity.show_progress(collection.directory)
        activity.show_indexing_outcome(collection.directory)
        failed = any(isinstance(job.error, ModelError) for job in jobs.of(collection.directory))
        if failed and not len(collection) and not DINOV2.folder.exists():
            st.info("Without the model, create a collection with classic features instead.")
        sources.offer_waiting(collection)
        sources.list_folders(collection)
        sources.offer_removal(collection)
        sources.list_skipped(collection)
