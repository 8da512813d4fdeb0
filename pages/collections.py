"""The Collections page: make collections and add photos to them."""

import streamlit as st

from lcbir import Collection
from lcbir.ui.collections import manage, sources
from lcbir.ui.common import activity, pickers, url_state
from lcbir.ui.common.messages import show_errors, show_queued_messages
from lcbir.ui.common.object_indexing import offer_objects
from lcbir.ui.search import label_dialogs, query_field
from lcbir.ui.server import samples

names = Collection.names()
main, side = st.columns([3, 2], gap="large")

with side:
    st.subheader("New collection", anchor=False)
    manage.show_new_collection_form()
    if samples.COLLECTION_NAME not in names:
        st.caption(f"Or start with {samples.PHOTO_COUNT} sample photos.")
        pickers.offer_samples(with_words=pickers.ask_for_words("With words"))
    if names:
        st.subheader("Your collections", anchor=False)
        manage.show_collections()

with main:
    st.subheader("Add photos and clips", anchor=False)
    show_queued_messages()
    if not (names or url_state.has_collection()):
        st.info("Photos live in a collection. Name your first one, and then add photos to it here.")
        st.stop()
    with pickers.stop_if_gone():
        collection = url_state.open_collection()
    with show_errors():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            pickers.show_collection_picker(collection)
            if st.button("Search it", type="primary"):
                st.switch_page("pages/search.py")
            if st.button("Rename collection"):
                manage.open_renaming_dialog(collection)
            if st.button("Change features"):
                manage.open_features_dialog(collection)
            if st.button("Delete collection"):
                manage.open_deletion_dialog(collection)
        sources.show_add_forms(collection)
        if len(collection) and st.button("Import labels"):
            label_dialogs.open_labels_dialog(collection)
        query_field.offer_words(collection)
        offer_objects(collection)
        activity.show_progress(collection.directory)
        activity.show_indexing_outcome(collection.directory)
        manage.suggest_classic_features(collection)
        sources.offer_waiting_uploads(collection)
        sources.show_folders(collection)
        sources.offer_removal(collection)
        sources.show_skipped_files(collection)
