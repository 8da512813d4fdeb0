"""The Collections page: make collections and add photos to them."""

import streamlit as st

from lcbir import Collection
from lcbir._errors import NoModelError
from lcbir.ui import activity, collection_controls, pickers, words_controls
from lcbir.ui.errors import explained
from lcbir.ui.server import jobs, workspace
from segmentation.models import DINOV2

names = Collection.names()
main, side = st.columns([3, 2], gap="large")

with side:
    st.subheader("New collection", anchor=False)
    collection_controls.new_collection_form()
    if workspace.SAMPLES not in names:
        st.caption("Or start with 126 sample photos.")
        pickers.offer_samples(words=pickers.words_wanted("With words"))

with main:
    st.subheader("Add photos", anchor=False)
    if not names:
        st.info("Photos live in a collection. Name your first one, and then add photos to it here.")
        st.stop()
    with explained():
        controls = st.container(horizontal=True, vertical_alignment="bottom")
        with controls:
            collection = pickers.pick_collection()
        collection_controls.add_photos(collection)
        with controls:
            if st.button("Search it", type="primary"):
                st.switch_page("pages/search.py")
            collection_controls.rescan_button(collection)
            if st.button("Change features"):
                collection_controls.change_features(collection)
            if st.button("Delete collection"):
                collection_controls.confirm_deletion(collection)
        words_controls.offer_words(collection)
        activity.show_progress(collection.directory)
        activity.show_indexing_outcome(collection.directory)
        failed = any(isinstance(job.error, NoModelError) for job in jobs.of(collection.directory))
        if failed and not len(collection) and not DINOV2.folder.exists():
            st.info("Without the model, create a collection with classic features instead.")

    st.subheader("Your collections", anchor=False)
    collection_controls.list_collections()
