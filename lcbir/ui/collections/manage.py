"""Making, changing, deleting and listing collections."""

import os
from contextlib import suppress

import streamlit as st

from lcbir import Collection
from lcbir._core.errors import LcbirError, ModelError
from lcbir._core.paths import get_collection_directory
from lcbir._core.reports import pluralize
from lcbir._review.collection import AppCollection
from lcbir.ui.common import url_state
from lcbir.ui.common.download_sizes import FIRST_DOWNLOAD
from lcbir.ui.common.messages import escape_markdown, queue_message, show_errors
from lcbir.ui.common.pickers import ask_for_words
from lcbir.ui.common.session import get_server
from segmentation.extractors import EXTRACTORS
from segmentation.models import DINOV2

# The name field's key holds the id of the last collection made, so that making one empties it.
LAST_CREATED_KEY = "last created collection"
# A collection's size on disk is measured again after this long, or when its photos change.
SIZE_CACHE_SECONDS = 60


def show_new_collection_form() -> None:
    """Draw the form that makes an empty collection."""
    workspace = get_server().workspace
    with st.form("new-collection", border=False):
        name_key = f"name-after-{st.session_state.get(LAST_CREATED_KEY)}"
        name = st.text_input("Name of the new collection", key=name_key)
        features = _ask_for_features("Features", list(EXTRACTORS))
        with_words = ask_for_words("Words too, unless the features are classic")
        if st.form_submit_button("Create", type="primary"):
            with show_errors():
                collection = workspace.create(name, features)
                if with_words and EXTRACTORS[features].model:
                    workspace.start_indexing_words(collection)
                st.session_state[LAST_CREATED_KEY] = collection.id
                url_state.go_to(collection)
                st.rerun()


@st.dialog("Change features")
def open_features_dialog(collection: AppCollection) -> None:
    """Ask which other features a collection should have, and start extracting them."""
    st.write("Every photo is split into regions again. Marks stay, and you can search meanwhile.")
    others = [name for name in EXTRACTORS if name != collection.features]
    label = escape_markdown(f"From {collection.features} to")
    features = _ask_for_features(label, others)
    if collection.count_with_words() is not None and not EXTRACTORS[features].model:
        st.warning("These features have no words, so searches by words will rank by marks alone.")
    if st.button("Change", type="primary"):
        get_server().workspace.start_changing_features(collection, features)
        st.rerun()


@st.dialog("Rename this collection")
def open_renaming_dialog(collection: AppCollection) -> None:
    """Ask for a collection's new name, and rename it."""
    with st.form("rename-collection", border=False):
        name = st.text_input("New name", collection.name)
        if st.form_submit_button("Rename", type="primary"):
            with show_errors():
                url_state.go_to(get_server().workspace.rename(collection, name))
                st.rerun()


@st.dialog("Delete this collection?")
def open_deletion_dialog(collection: AppCollection) -> None:
    """Say what deleting a collection does, and delete it if the user confirms."""
    server = get_server()
    st.text(f"{collection.name}: {pluralize(len(collection), 'photo')}")
    st.write(
        "Its index, searches and marks go, and so do its own copies of uploads and zips. "
        "**Your original files are untouched.**"
    )
    if st.button("Delete for good", type="primary"):
        with show_errors():
            server.workspace.delete(collection)
            queue_message(f"The collection {collection.name!r} is deleted.")
            # The page now shows another collection, whose old reports would seem to be about this.
            for name in Collection.names():
                server.jobs.forget_finished(get_collection_directory(name))
            url_state.go_to(None)
            st.rerun()


def show_collections() -> None:
    """List the collections, each with its counts, its features and its size."""
    for name in Collection.names():
        try:
            collection = get_server().workspace.open(name)
        except LcbirError as error:
            st.error(escape_markdown(error))
        else:
            st.markdown(f"**{escape_markdown(name)}**  \n{_describe(collection)}")


def suggest_classic_features(collection: AppCollection) -> None:
    """Show the way out, if a collection is still empty because its model cannot be had."""
    jobs = get_server().jobs.list_all(collection.directory)
    lacks_model = any(isinstance(job.error, ModelError) for job in jobs)
    if lacks_model and not len(collection) and not DINOV2.folder.exists():
        st.info("Without the model, create a collection with classic features instead.")


def _ask_for_features(label: str, names: list[str]) -> str:
    features = st.radio(label, names, format_func=lambda name: EXTRACTORS[name].title)
    st.caption(f"Deep and fine features download {FIRST_DOWNLOAD} of models once.")
    return features


def _describe(collection: AppCollection) -> str:
    photos = collection.describe_contents()
    searches = pluralize(len(collection.searches()), "search", "searches")
    features = collection.features
    if collection.count_with_words() is not None:
        features += " with words"
    megabytes = _measure_megabytes(str(collection.directory), len(collection))
    return f"{photos}, {searches}, {features}, {megabytes:,.0f} MB"


@st.cache_data(ttl=SIZE_CACHE_SECONDS, show_spinner=False)
def _measure_megabytes(directory: str, photo_count: int) -> float:
    """Return a directory's size. `photo_count` is only part of the cache's key."""
    total_bytes = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):  # indexing renames files meanwhile
                total_bytes += os.path.getsize(os.path.join(folder, name))
    return total_bytes / 1e6
