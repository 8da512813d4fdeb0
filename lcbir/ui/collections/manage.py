"""Making, changing, deleting and listing collections."""

import os
from contextlib import suppress

import streamlit as st

from lcbir import Collection
from lcbir._core.errors import LcbirError
from lcbir._core.paths import collection_directory
from lcbir._core.reports import pluralize
from lcbir.ui.common import url_state
from lcbir.ui.common.messages import explained, plain, tell
from lcbir.ui.common.pickers import words_wanted
from lcbir.ui.server import jobs, workspace
from segmentation.extractors import EXTRACTORS


def new_collection_form() -> None:
    with st.form("new-collection", border=False):
        name = st.text_input(
            "Name of the new collection", key=f"new-{st.session_state.get('made')}"
        )
        features = st.radio(
            "Features", list(EXTRACTORS), format_func=lambda name: EXTRACTORS[name].title
        )
        words = words_wanted("Words too, unless classic")
        if st.form_submit_button("Create", type="primary"):
            with explained():
                made = workspace.create(name, features)
                if words and EXTRACTORS[features].model:
                    workspace.index_words(made)
                st.session_state["made"] = made.id  # which empties the field
                url_state.go(made)
                st.rerun()


@st.dialog("Change features")
def change_features(collection: Collection) -> None:
    st.write("Every photo is cut into regions anew. Marks stay, and you can search meanwhile.")
    others = [name for name in EXTRACTORS if name != collection.features]
    label = plain(f"From {collection.features} to")
    features = st.radio(label, others, format_func=lambda name: EXTRACTORS[name].title)
    if collection.with_words() is not None and not EXTRACTORS[features].model:
        st.warning("These features have no words, so searches by words will rank by marks alone.")
    if st.button("Change", type="primary"):
        workspace.redescribe(collection, features)
        st.rerun()


@st.dialog("Delete this collection?")
def confirm_deletion(collection: Collection) -> None:
    st.text(f"{collection.directory.name}: {pluralize(len(collection), 'photo')}")
    st.write(
        "Its index, searches and marks go, and so do its own copies of uploads and zips. "
        "**Your original files are untouched.**"
    )
    if st.button("Delete for good", type="primary"):
        with explained():
            workspace.delete(collection)
            tell(f"The collection {collection.directory.name!r} is deleted.")
            for name in Collection.names():  # or old news would read as news of this
                jobs.forget(collection_directory(name))
            url_state.go(None)
            st.rerun()


def list_collections() -> None:
    for name in Collection.names():
        try:
            opened = workspace.collection(name)
        except LcbirError as error:
            st.error(plain(error))
            continue
        size = _megabytes(str(opened.directory), len(opened))
        features = opened.features + " with words" * (opened.with_words() is not None)
        searches = len(opened.searches())
        facts = (
            pluralize(len(opened), "photo"),
            f"{searches:,} search{'es' * (searches != 1)}",
            features,
        )
        st.markdown(f"**{plain(name)}**  \n{', '.join(facts)}, {size:,.0f} MB")


@st.cache_data(ttl=60, show_spinner=False)
def _megabytes(directory: str, images: int) -> float:
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):  # indexing renames files meanwhile
                total += os.path.getsize(os.path.join(folder, name))
    return total / 1e6
