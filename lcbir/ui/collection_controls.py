"""The parts of the Collections page."""

import os
from contextlib import suppress

import streamlit as st

from lcbir import Collection
from lcbir._errors import LcbirError
from lcbir._util.paths import collection_directory, readable
from lcbir.ui import components
from lcbir.ui.errors import explained, plain
from lcbir.ui.pickers import choose, words_wanted
from lcbir.ui.server import jobs, uploads, workspace
from segmentation.extractors import EXTRACTORS


def new_collection_form() -> None:
    with st.form("new-collection", border=False):
        name = st.text_input("Name of the new collection")
        features = st.radio(
            "Features", list(EXTRACTORS), format_func=lambda name: EXTRACTORS[name].title
        )
        words = words_wanted("Words too, unless classic")
        if st.form_submit_button("Create", type="primary"):
            with explained():
                made = workspace.create(name, features)
                if words and EXTRACTORS[features].model:
                    workspace.index_words(made)
                choose(collection=collection_directory(name).name, search=None)
                st.rerun()


def add_photos(collection: Collection) -> None:
    if batch := components.uploader("photos", "Drop photos, folders or zips here", folders=True):
        workspace.add(collection, uploads.received(batch), uploads.folder(batch))
    with (
        st.form("folder", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = st.text_input(
            "Or name a folder on this computer; it is read in place and never changed",
            placeholder="~/Pictures",
        )
        asked = st.form_submit_button("Add folder")
    if asked:
        jobs.forget(collection.directory)
        with explained():
            workspace.add(collection, [workspace.readable_path(typed)])


def rescan_button(collection: Collection) -> None:
    sources = collection.sources
    hint = plain("Look for new, changed and moved files in: " + ", ".join(map(readable, sources)))
    if st.button("Rescan", disabled=not sources, help=hint if sources else None):
        workspace.add(collection, sources)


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
    st.text(f"{collection.directory.name}: {len(collection):,} photos")
    st.write(
        "Its index, searches and marks go, and so do its own copies of uploads and zips. "
        "**Your original files are untouched.**"
    )
    if st.button("Delete for good", type="primary"):
        with explained():
            workspace.delete(collection)
            choose(collection=None, search=None)
            st.rerun()


def list_collections() -> None:
    widths = (3, 2, 2, 2, 2)
    for column, title in zip(
        st.columns(widths), ("Name", "Photos", "Searches", "Features", "On disk"), strict=True
    ):
        column.caption(title)
    for name in Collection.names():
        try:
            opened = workspace.collection(name)
        except LcbirError as error:
            st.error(plain(error))
            continue
        size = _megabytes(str(opened.directory), len(opened))
        features = opened.features + ", words" * (opened.with_words() is not None)
        cells = name, f"{len(opened):,}", len(opened.searches()), features, f"{size:,.0f} MB"
        for column, cell in zip(st.columns(widths), cells, strict=True):
            column.text(cell)


@st.cache_data(ttl=60, show_spinner=False)
def _megabytes(directory: str, images: int) -> float:
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):  # indexing renames files meanwhile
                total += os.path.getsize(os.path.join(folder, name))
    return total / 1e6
