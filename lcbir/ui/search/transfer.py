"""The exports that are no download: keywords for a photo manager, and a copy of the search."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import streamlit as st

from lcbir import Collection
from lcbir._core.progress import Progress
from lcbir._core.reports import TagReport, pluralize
from lcbir._review.collection import AppCollection
from lcbir._review.exporting import select_for_tagging
from lcbir._review.search import AppSearch
from lcbir._review.state import ReviewState
from lcbir.ui.common import url_state
from lcbir.ui.common.messages import escape_markdown
from lcbir.ui.common.session import get_server
from lcbir.ui.server.access import list_allowed_folders

# What a background job does, given its progress callback.
Work = Callable[[Progress], object]

TAGGED_PHOTOS = {"marked": "Photos marked relevant", "matches": "Those, and the matches"}
# For each value of `short_names`: what a sidecar is then called, and who reads it.
SIDECAR_NAMES = {False: "photo.jpg.xmp: digiKam, darktable", True: "photo.xmp: Lightroom"}
UNUSED_WORDS = "The words are kept, but count only once the collection has words: index them."
# A report gives the reasons for at most this many skipped files.
MAX_LISTED_REASONS = 10


class CopiedSearch(NamedTuple):
    """A new copy of a search, and the collection that it is in."""

    collection: AppCollection
    search: AppSearch


def ask_for_keywords(review: ReviewState) -> Work | None:
    """Draw the form for keywords, and return the work in the run in which the user confirms it."""
    which = st.radio("What", list(TAGGED_PHOTOS), format_func=TAGGED_PHOTOS.__getitem__)
    short_names = st.radio(
        "Name of a new sidecar", list(SIDECAR_NAMES), format_func=SIDECAR_NAMES.__getitem__
    )
    hierarchies = st.checkbox(
        "Add it to a sidecar's keyword hierarchy too, which darktable needs", True
    )
    photos = select_for_tagging(review, which)
    if not photos:
        st.info("There are no such photos: mark some first.")
        return None
    search = review.search.backend
    keyword = escape_markdown(search.saved.read_name())
    st.warning(
        f"This writes the keyword “{keyword}” into an XMP file beside "
        f"each of {pluralize(len(photos), 'photo')}{describe_scope(review)}, in your own folders. "
        "Sidecars keep all else, and no photo is touched. Undo does not take it back."
    )
    if not st.button("Write the keywords", type="primary"):
        return None
    allowed = list_allowed_folders()
    return lambda progress: search.tag(
        photos, short_names=short_names, hierarchies=hierarchies, progress=progress, allowed=allowed
    )


def ask_for_copy(review: ReviewState) -> Work | None:
    """Draw the form for a copy, and return the work in the run in which the user confirms it."""
    st.caption("A new search there gets these words, marks and boxes, with the photos as examples.")
    others = [name for name in Collection.names() if name != review.collection.name]
    name = st.selectbox("Copy to", others or [review.collection.name])
    if not st.button("Copy the search", type="primary"):
        return None
    target = get_server().workspace.open(name)

    def copy(progress: Progress) -> CopiedSearch:
        new_name = review.search.copy_to(target, progress=progress).name
        return CopiedSearch(target, target.search(new_name, create=False))

    return copy


def show_tag_report(report: TagReport) -> None:
    """Say how many photos got the keyword, and which could not."""
    show = st.warning if report.skipped else st.success
    show(str(report))
    for line in [*report.notes, *list_skip_reasons(report.skipped)]:
        st.text(line)


def show_copied_search(copied: CopiedSearch) -> None:
    """Say where the copy is, and offer to open it."""
    collection, search = copied
    st.success(escape_markdown(f"{collection.name} now has the search {search.name!r}."))
    if search.backend.has_unused_words():
        st.warning(UNUSED_WORDS)
    if st.button("Open it", type="primary"):
        url_state.go_to(collection, search)
        st.rerun()


def describe_scope(review: ReviewState) -> str:
    """Return what follows a count of photos to say that a filter limits it, if one does."""
    return " under the filter" if review.filter else ""


def list_skip_reasons(skipped: Sequence[tuple[str, str]]) -> list[str]:
    """Return a sentence for each of the first few skipped files, and one for the rest."""
    sentences = [f"{name}: {reason}." for name, reason in skipped[:MAX_LISTED_REASONS]]
    if len(skipped) > MAX_LISTED_REASONS:
        sentences.append(f"And {len(skipped) - MAX_LISTED_REASONS:,} more.")
    return sentences
