"""What the Search page shows before there is anything to review."""

import streamlit as st

from lcbir._review.collection import AppCollection
from lcbir.ui.common import activity, pickers, url_state
from lcbir.ui.common.download_sizes import FIRST_DOWNLOAD
from lcbir.ui.common.messages import show_errors, show_queued_messages
from lcbir.ui.server import samples


def show_welcome() -> None:
    """Say what lcbir does, and offer the sample photos, to someone who has no collection."""
    show_queued_messages()
    st.title("Which of my photos contain this, and where?")
    st.write(
        "Type a few words, or mark a few photos that show a thing. lcbir ranks the rest, and "
        f"outlines it in each. Try it on the {samples.PHOTO_COUNT} sample photos, which downloads "
        f"{FIRST_DOWNLOAD} of models once."
    )
    with_words = pickers.ask_for_words("Search by words too")
    with st.container(horizontal=True, vertical_alignment="center"):
        pickers.offer_samples(with_words=with_words)
        st.page_link("pages/collections.py", label="Or add your own photos")


def show_empty_collection(collection: AppCollection) -> None:
    """Say why a collection is empty, if its indexing failed, and what to do about it."""
    activity.show_indexing_outcome(collection.directory)
    if samples.has_samples(collection):
        pickers.offer_samples(collection.features, "Try again")
        pickers.offer_samples("classic", "Open the samples with classic features")
    st.page_link("pages/collections.py", label="This collection is empty. Add photos to it.")


def offer_example(collection: AppCollection, *, disabled: bool) -> None:
    """Draw a button that starts an example search, if these are the samples and have none."""

    @show_errors()
    def start_example() -> None:
        url_state.go_to(collection, samples.start_example(collection))

    if samples.needs_example(collection):
        st.button(
            "Try an example search", type="primary", disabled=disabled, on_click=start_example
        )
