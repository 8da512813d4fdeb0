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
UNUSED_WORDS = "The words are kept, but count only once the collection has words: index them."
# A report gives the reasons for at most this many skipped files.
MAX_LISTED_REASONS = 10


class CopiedSearches(NamedTuple):
    """New copies of some searches, and the collection that they are in."""

    collection: AppCollection
    searches: list[AppSearch]


class PhotoManager(NamedTuple):
    """A photo manager: whether it needs photo.xmp, and what makes it read a new keyword."""

    short_names: bool
    steps: str


# docs/guide/sharing.md gives the same steps.
PHOTO_MANAGERS = {
    "darktable": PhotoManager(
        False,
        "**First** turn on *look for updated XMP files on startup* in darktable's preferences, "
        "under *storage*, and close darktable. At its next start, keep the XMP files' changes. "
        "Otherwise it ignores the keyword, and later overwrites it.",
    ),
    "digiKam": PhotoManager(
        False,
        "Turn on *Read from sidecar files* under *Settings, Configure digiKam, Metadata, "
        "Sidecars*. Afterwards select the photos, and choose *Item, Reread Metadata From File*.",
    ),
    "Immich": PhotoManager(
        False,
        "Afterwards run the *Sidecar metadata* job on Immich's page of jobs: *Discover* finds new "
        "sidecars, and *Sync* reads those that have changed.",
    ),
    "Lightroom Classic": PhotoManager(
        True,
        "**First** select the photos and choose *Metadata, Save Metadata to File*, or reading will "
        "replace your edits. Afterwards choose *Metadata, Read Metadata From File*. Lightroom "
        "reads no sidecar of a JPEG, TIFF or DNG.",
    ),
}


def ask_for_keywords(review: ReviewState) -> Work | None:
    """Draw the form for keywords, and return the work in the run in which the user confirms it."""
    search = review.search.backend
    which = st.radio("What", list(TAGGED_PHOTOS), format_func=TAGGED_PHOTOS.__getitem__)
    keyword = st.text_input("Keyword", search.saved.read_name())
    manager = PHOTO_MANAGERS[st.radio("For", list(PHOTO_MANAGERS), horizontal=True)]
    st.markdown(manager.steps)
    selection = select_for_tagging(review, which)
    if not (selection.relevant or selection.irrelevant):
        st.info("There are no such photos: mark some first.")
        return None
    st.warning(
        f"This writes the keyword “{escape_markdown(keyword)}” into an XMP file beside each of "
        f"{pluralize(len(selection.relevant), 'photo')}{describe_scope(review)}, in your own "
        "folders, and takes it off those marked irrelevant. Sidecars keep all else, and no photo "
        "is touched."
    )
    if not st.button("Write the keywords", type="primary"):
        return None
    allowed = list_allowed_folders()
    return lambda progress: search.tag(
        selection,
        keyword=keyword,
        short_names=manager.short_names,
        progress=progress,
        allowed=allowed,
    )


def ask_for_copy(review: ReviewState) -> Work | None:
    """Draw the form for a copy, and return the work in the run in which the user confirms it."""
    st.caption("Each gets its words, marks and boxes there, with the photos as examples.")
    collection = review.collection
    chosen = st.multiselect(
        "Searches", collection.searches(), review.search.backend.saved.read_name()
    )
    others = [name for name in Collection.names() if name != collection.name]
    name = st.selectbox("Copy to", others or [collection.name])
    label = "Copy the searches" if len(chosen) > 1 else "Copy the search"
    if not st.button(label, type="primary", disabled=not chosen):
        return None
    target = get_server().workspace.open(name)

    def copy(progress: Progress) -> CopiedSearches:
        copies = collection.copy_searches(target, chosen, progress=progress)
        return CopiedSearches(target, [target.search(each.name, create=False) for each in copies])

    return copy


def show_tag_report(report: TagReport) -> None:
    """Say how many photos got the keyword, and which could not."""
    show = st.warning if report.skipped or report.not_for_lightroom else st.success
    show(str(report))
    for line in [*report.notes, *list_skip_reasons(report.skipped)]:
        st.text(line)


def show_copied_searches(copied: CopiedSearches) -> None:
    """Say where the copies are, and offer to open the first."""
    collection, searches = copied
    names = ", ".join(repr(search.name) for search in searches)
    st.success(escape_markdown(f"{collection.name} now has {names}."))
    if any(search.backend.has_unused_words() for search in searches):
        st.warning(UNUSED_WORDS)
    if st.button("Open it", type="primary"):
        url_state.go_to(collection, searches[0])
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
