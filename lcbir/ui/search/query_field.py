"""Starting from words: the field at the top of the Search page, and the offer to index them."""

import streamlit as st

from lcbir._core.progress import format_duration
from lcbir._core.threads import count_cores
from lcbir._review.collection import AppCollection
from lcbir._review.state import ReviewState
from lcbir.ui.common import url_state
from lcbir.ui.common.download_sizes import WORDS_DOWNLOAD
from lcbir.ui.common.messages import show_errors
from lcbir.ui.common.session import get_server
from segmentation.extractors import EXTRACTORS

PROMPT = "What are you looking for?"
# The time that one core takes to index words for one picture: a whole photo, or a tile of it.
SECONDS_PER_PICTURE = 0.3
# The time that the workers take to start the network.
START_SECONDS = 5

# Keys of the session's state: the field, and the search and words that it last agreed with.
FIELD_KEY = "words field"
SAVED_KEY = "saved words"


def show_words_field(review: ReviewState) -> None:
    """Draw the field. Enter starts a search, so that it never spoils the marks of this one."""
    collection = review.collection
    words = review.settings.words
    has_words = bool(collection.count_with_words())
    # The field is never made anew, which would take the focus from someone who goes on typing. It
    # is rewritten only if the words were changed elsewhere, as by undo or in another tab.
    saved = collection.id, review.search.id, words
    if st.session_state.get(SAVED_KEY) != saved or FIELD_KEY not in st.session_state:
        st.session_state[SAVED_KEY] = saved
        st.session_state[FIELD_KEY] = words or ""

    @show_errors()
    def submit() -> None:
        search = review.enter_words(st.session_state[FIELD_KEY])
        st.session_state[SAVED_KEY] = collection.id, search.id, search.words
        url_state.go_to(collection, search)

    with st.form("words", border=False), st.container(horizontal=True, gap=None, wrap=False):
        st.text_input(
            PROMPT,
            key=FIELD_KEY,
            placeholder=PROMPT if has_words else _explain_no_words(collection),
            disabled=not has_words,
            label_visibility="collapsed",
        )
        st.form_submit_button("Find", type="primary", disabled=not has_words, on_click=submit)


def offer_words(collection: AppCollection) -> None:
    """Draw a button that indexes words, if some photos lack them and no indexing is running."""
    server = get_server()
    covered_count = collection.count_with_words() or 0
    lacking_count = len(collection) - covered_count
    extractor = EXTRACTORS.get(collection.features)
    if not (lacking_count and extractor and extractor.model):
        return
    if server.jobs.list_running(collection.directory):
        return
    if covered_count:
        label = "Finish the words"
        photos = collection.describe_contents()
        cost = f"The words cover {covered_count:,} of {photos}. The rest take"
    else:
        label = "Turn on words"
        cost = f"It downloads a {WORDS_DOWNLOAD} model once, and then takes"
    duration = format_duration(_estimate_seconds(lacking_count, extractor.tiles))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(label, on_click=server.workspace.start_indexing_words, args=[collection])
        st.caption(f"{cost} about {duration}. Marks stay, and you can search meanwhile.")


def _estimate_seconds(photo_count: int, tiles_per_side: int) -> float:
    pictures_per_photo = 1 + tiles_per_side**2 if tiles_per_side > 1 else 1
    return START_SECONDS + photo_count * pictures_per_photo * SECONDS_PER_PICTURE / count_cores()


def _explain_no_words(collection: AppCollection) -> str:
    if collection.features == "classic":
        return "Words need deep features"
    if get_server().jobs.list_running(collection.directory):
        return "You can type here once words are indexed"
    return "To search by words, choose Turn on words"
