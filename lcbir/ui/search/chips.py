"""The row under the words: a chip for each part that they were read as, or names to try."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lcbir._core.types import QueryPart, Reading
from lcbir._ranking.text.grammar import MAX_COUNT
from lcbir._review import reading as edits
from lcbir._review.collection import AppCollection
from lcbir._review.state import ReviewState
from lcbir.ui.common import url_state
from lcbir.ui.common.messages import escape_markdown, show_errors
from lcbir.ui.common.object_indexing import offer_objects
from lcbir.ui.common.session import get_server

# The parts take turns with this many colours, which are in web/page/page.css.
PART_COLOURS = 5
SUGGESTIONS = 8


def show_reading(review: ReviewState) -> None:
    """Draw how the search's words were read, unless there is only one way to read them."""
    words, reading = review.settings.words, review.search.reading
    if not (words and reading) or words != review.search.words:
        return
    save = show_errors()(lambda edit: review.change_settings(words=edit()))
    if reading.is_plain:
        if split := edits.split_again(words):
            with st.container(horizontal=True, vertical_alignment="center", key="chips"):
                st.caption("Read as one phrase.", width="content")
                st.button("Split into parts", on_click=save, args=[lambda: split])
        return

    with st.container(horizontal=True, vertical_alignment="center", key="chips"):
        st.caption("Read as", width="content")
        for position, part in enumerate(reading.parts):
            if position:
                st.caption("or" if part.is_alternative else "and", width="content")
            # New words make new chips, which closes the one that was open.
            key = f"chip-{review.search.id}-{words}-{position}"
            label = escape_markdown(f"{part.quantity} {part.text}".strip())
            frame = st.container(
                key=f"{_name_colour(reading, part)}-chip-{position}", width="content"
            )
            with frame, st.popover(label, key=key):
                _show_part_form(reading, position, key, save)
        whole = edits.keep_whole(words)
        st.button("Keep as one phrase", type="tertiary", on_click=save, args=[lambda: whole])
    if any(part.is_counted for part in reading.parts):
        offer_objects(review.collection)


def suggest_words(review: ReviewState) -> None:
    """Draw names of things that are in the collection, while the search is empty."""
    collection = review.collection
    covered = collection.count_with_words()
    is_indexing = get_server().jobs.list_running(collection.directory)
    if not covered or is_indexing or review.settings.words or review.view != "browse":
        return

    @show_errors()
    def start(name: str) -> None:
        url_state.go_to(collection, review.enter_words(name))

    with show_errors():
        if names := _suggest(collection.key, covered, collection):
            with st.container(horizontal=True, vertical_alignment="center", key="chips"):
                st.caption("Try", width="content")
                for name in names:
                    st.button(name, key=f"suggestion-{name}", on_click=start, args=[name])


def _name_colour(reading: Reading, part: QueryPart) -> str:
    """Return what the page's style sheet knows a chip's colour by. A ruled-out part has none."""
    if part.is_excluded:
        return "excluded"
    return f"part-{reading.wanted.index(part.text) % PART_COLOURS}"


def _show_part_form(
    reading: Reading, position: int, key: str, save: Callable[[Callable[[], str]], None]
) -> None:
    part = reading.parts[position]

    def change() -> str:
        def read(field: str) -> Any:
            return st.session_state.get(f"{key}-{field}")

        least, most = (0, 0) if read("excluded") else (read("least"), read("most"))
        least = least or int(most is None)
        changed = QueryPart(read("text"), least, most, read("link") == "or")
        return edits.change_part(reading, position, changed)

    with st.form(f"{key}-form", border=False):
        st.text_input("Look for", part.text, key=f"{key}-text")
        st.checkbox("Leave out the photos that have it", part.is_excluded, key=f"{key}-excluded")
        least, most = (1, None) if part.is_excluded else (part.least, part.most)
        with st.container(horizontal=True):
            st.number_input("At least", 0, MAX_COUNT, min(least, MAX_COUNT), key=f"{key}-least")
            st.number_input("At most", 1, MAX_COUNT, most, placeholder="any", key=f"{key}-most")
        if position:
            label = "Joined to the part before by"
            st.radio(label, ["and", "or"], int(part.is_alternative), key=f"{key}-link")
        with st.container(horizontal=True):
            st.form_submit_button("Apply", type="primary", on_click=save, args=[change])
            if len(reading.parts) > 1:
                remove = [lambda: edits.remove_part(reading, position)]
                st.form_submit_button("Remove", on_click=save, args=remove)
            if position:
                merge = [lambda: edits.merge_with_previous(reading, position)]
                st.form_submit_button("Merge with the part before", on_click=save, args=merge)


@st.cache_data(max_entries=8, show_spinner="Looking at what the photos show")
def _suggest(key: str, covered: int, _collection: AppCollection) -> list[str]:
    """Return names to try. Streamlit caches by the arguments without an underscore."""
    return _collection.suggest_words(SUGGESTIONS)
