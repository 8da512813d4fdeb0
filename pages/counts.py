"""The Counts page: how many of each thing there are, by class, place and time."""

import streamlit as st

from lcbir import Collection
from lcbir.ui.common import activity, pickers, url_state
from lcbir.ui.common.messages import show_errors
from lcbir.ui.common.object_indexing import offer_objects
from lcbir.ui.counts import results

st.subheader("Counts", anchor=False)
if not (Collection.names() or url_state.has_collection()):
    st.page_link("pages/collections.py", label="There is nothing to count yet. Add some photos.")
    st.stop()

with pickers.stop_if_gone():
    collection = url_state.open_collection()
with show_errors():
    pickers.show_collection_picker(collection)
    results.show_form(collection)
    results.show_result(collection)
    offer_objects(collection)
    activity.show_progress(collection.directory)
