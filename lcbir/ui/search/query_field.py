"""Starting from words: the field at the top of the Search page, and the offer to index them."""

import math
from itertools import count

import streamlit as st

from lcbir import Collection, Search
from lcbir._api.validation import normalize_words
from lcbir._core.reports import pluralize
from lcbir._core.threads import count_cores
from lcbir._review.state import ReviewState
from lcbir.ui.common import url_state
from lcbir.ui.common.messages import explained
from lcbir.ui.server import jobs, workspace
from segmentation.extractors import EXTRACTORS

NAME_LETTERS = 60
# One core's time for one view of a photo.
VIEW_SECONDS = 0.3


def words_field(review: ReviewState) -> None:
    """Draw the field. Enter starts a search, so that it never spoils the marks of this one."""
    collection, search, words = review.collection, review.search, review.settings.words
    covered = collection.with_words()
    # Its key changes with what is saved, so that it follows undo and other tabs.
    key = f"words-{collection.id}-{search.id}-{words}"

    @explained()
    def enter() -> None:
        typed = normalize_words(st.session_state[key])
        target = search if typed in (None, words) else _search_for(review, typed)
        if (target.words or "").casefold() != (typed or "").casefold():
            target.words = typed
        url_state.go(collection, target)
        if target.id == search.id:
            review.refresh("results")

    hint = "What are you looking for?"
    with st.form("words", border=False), st.container(horizontal=True, gap=None, wrap=False):
        st.text_input(
            hint,
            words or "",
            key=key,
            placeholder=hint if covered else _why_not(collection),
            disabled=not covered,
            label_visibility="collapsed",
        )
        st.form_submit_button("Find", type="primary", disabled=not covered, on_click=enter)


def offer_words(collection: Collection) -> None:
    """Draw a button that indexes the words, if some are lacking and nothing is at work."""
    lacking = len(collection) - (covered := collection.with_words() or 0)
    extractor = EXTRACTORS.get(collection.features)
    if not (lacking and extractor and extractor.model) or jobs.running(collection.directory):
        return
    views = 1 + extractor.tiles**2 * (extractor.tiles > 1)
    minutes = math.ceil(lacking * views * VIEW_SECONDS / count_cores() / 60)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Finish the words" if covered else "Turn on words"
        st.button(label, on_click=workspace.index_words, args=[collection])
        first = (
            f"The words cover {covered:,} of {pluralize(len(collection), 'photo')}. The rest take"
            if covered
            else "It downloads a 1.5 GB model once, and then takes"
        )
        st.caption(f"{first} about {minutes:,} min. Marks stay, and you can search meanwhile.")


def _why_not(collection: Collection) -> str:
    if collection.features == "classic":
        return "Words need deep features"
    if jobs.running(collection.directory):
        return "You can type here once words are indexed"
    return "To search by words, choose Turn on words"


def _search_for(review: ReviewState, words: str) -> Search:
    """Return the search that is named after the words, which may be the present, blank one."""
    collection, stem = review.collection, words[:NAME_LETTERS] + "…" * (len(words) > NAME_LETTERS)
    taken = {name.casefold(): name for name in collection.searches()}
    for n in count(1):
        name = stem if n == 1 else f"{stem} ({n})"
        if name.casefold() not in taken:
            break
        same = collection.search(taken[name.casefold()])
        if (same.words or "").casefold() == words.casefold() or not (same.words or same.marks()):
            return same
    if url_state.is_blank(review.search):
        review.search.rename(name)
    return collection.search(name)
