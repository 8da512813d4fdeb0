"""The dialogs that bring something into a search: an external example, marks, or a whole search."""

import zipfile

import streamlit as st

from lcbir._core.errors import LcbirError
from lcbir._core.types import Upload
from lcbir._review.state import ReviewState
from lcbir.ui.common import components, url_state
from lcbir.ui.common.messages import queue_message
from lcbir.ui.search.transfer import UNUSED_WORDS, list_skip_reasons
from lcbir.ui.server.uploads import delete_batch_folder, list_received

MARK_NAMES = {True: "relevant", False: "irrelevant"}


@st.dialog("Search with a photo from elsewhere")
def open_example_dialog(review: ReviewState) -> None:
    """Take photos from outside the collection as relevant examples."""
    st.caption("It is marked relevant for this search, and is not added to the collection.")
    batch = components.show_uploader("example", "Drop photos of the thing here")
    if not batch:
        return
    with st.spinner("Looking at them"):
        for upload in list_received(batch):
            try:
                review.add_example(upload)
            except LcbirError as error:
                queue_message(str(error), is_error=True)
    delete_batch_folder(batch)
    st.rerun()


@st.dialog("Import marks or a search")
def open_import_dialog(review: ReviewState) -> None:
    """Take a saved search as a new one, or a list of photos as marks for this one."""
    st.caption(
        "A saved search (.lcbir) becomes a new one here. An exported CSV, or a list with one file "
        "name a line, marks photos in this search; Undo takes that back."
    )
    relevant = st.radio("A list's photos are", list(MARK_NAMES), format_func=MARK_NAMES.__getitem__)
    batch = components.show_uploader("import", "Drop the file here")
    if not batch:
        return
    for upload in list_received(batch):
        try:
            if upload.name.endswith(".lcbir") or zipfile.is_zipfile(upload.path):
                _load_search(review, upload)
            else:
                _import_marks(review, upload, relevant)
        except LcbirError as error:
            queue_message(f"{upload.name}: {error}", is_error=True)
    delete_batch_folder(batch)
    st.rerun()


def _load_search(review: ReviewState, upload: Upload) -> None:
    collection = review.collection
    with st.spinner("Looking at its photos"):
        name = collection.load_search(upload.path).name
    search = collection.search(name, create=False)
    url_state.go_to(collection, search)
    message = f"The search {name!r} is loaded."
    queue_message(f"{message} {UNUSED_WORDS}" if search.backend.has_unused_words() else message)


def _import_marks(review: ReviewState, upload: Upload, relevant: bool) -> None:
    report = review.search.import_marks(upload.path, relevant=relevant)
    sentences = [str(report), *list_skip_reasons(report.skipped)]
    queue_message(" ".join(sentences), is_error=bool(report.skipped))
    review.refresh("results")
