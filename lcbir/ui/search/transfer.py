"""Taking a search elsewhere, or into the photos' keywords, and bringing one in."""

import shutil
import zipfile
from collections.abc import Callable, Sequence

import streamlit as st

from lcbir import Collection, Search
from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.reports import TagReport, pluralize
from lcbir._core.types import Upload
from lcbir._exchange.archive import NO_WORDS
from lcbir._review.state import ReviewState
from lcbir.ui.common import components, url_state
from lcbir.ui.common.messages import plain, tell
from lcbir.ui.server import uploads, workspace
from lcbir.ui.server.access import allowed_folders

Run = Callable[[Callable[[Progress], object]], None]
TAGGED = {"marked": "Photos marked relevant", "matches": "Those, and the matches"}
NAMES = {False: "photo.jpg.xmp: digiKam, darktable", True: "photo.xmp: Lightroom"}
LISTED = 10


def tag(review: ReviewState, run: Run) -> None:
    which = st.radio("What", list(TAGGED), format_func=TAGGED.__getitem__)
    short = st.radio("Name of a new sidecar", list(NAMES), format_func=NAMES.__getitem__)
    every = st.checkbox("Add it to a sidecar's keyword hierarchy too, which darktable needs", True)
    if not (photos := review.search.found(which, review.filter, review.results)):
        st.info("There are no such photos: mark some first.")
        return
    tagging = review.search.tagging(short, every, allowed_folders())
    st.warning(
        f"This writes the keyword “{plain(tagging.keyword)}” into an XMP file beside each of "
        f"{pluralize(len(photos), 'photo')}{' under the filter' * bool(review.filter)}, in your own "
        "folders. Sidecars keep all else, and no photo is touched. Undo does not take it back."
    )
    if st.button("Write the keywords", type="primary"):
        run(lambda progress: tagging.run(photos, progress))


def copy(review: ReviewState, run: Run) -> None:
    st.caption("A new search there gets these words, marks and boxes, with the photos as examples.")
    names = [name for name in Collection.names() if name != review.collection.directory.name]
    name = st.selectbox("Copy to", names or [review.collection.directory.name])
    if st.button("Copy the search", type="primary"):
        target = workspace.collection(name)
        run(lambda progress: (target, review.search.copy_to(target, progress=progress)))


def outcome(result: TagReport | tuple[Collection, Search]) -> None:
    if isinstance(result, TagReport):
        (st.warning if result.skipped else st.success)(str(result))
        for line in [*result.notes, *_reasons(result.skipped)]:
            st.text(line)
        return
    target, search = result
    st.success(plain(f"{target.directory.name} now has the search {search.name!r}."))
    if search.lacks_words():
        st.warning(NO_WORDS)
    if st.button("Open it", type="primary"):
        url_state.go(target, search)
        st.rerun()


@st.dialog("Import marks or a search")
def import_dialog(review: ReviewState) -> None:
    st.caption(
        "A saved search (.lcbir) becomes a new one here. An exported CSV, or a list with one file "
        "name a line, marks photos in this search; Undo takes that back."
    )
    sides = {True: "relevant", False: "irrelevant"}
    relevant = st.radio("A list's photos are", list(sides), format_func=sides.__getitem__)
    if batch := components.uploader("import", "Drop the file here"):
        for upload in uploads.received(batch):
            try:
                _import(review, upload, relevant)
            except LcbirError as error:
                tell(f"{upload.name}: {error}", bad=True)
        shutil.rmtree(uploads.folder(batch), ignore_errors=True)
        st.rerun()


def _import(review: ReviewState, upload: Upload, relevant: bool) -> None:
    if upload.name.endswith(".lcbir") or zipfile.is_zipfile(upload.path):
        with st.spinner("Looking at its photos"):
            search = review.collection.load_search(upload.path)
        url_state.go(review.collection, search)
        tell(f"The search {search.name!r} is loaded. {NO_WORDS * search.lacks_words()}")
        return
    report = review.search.import_marks(upload.path, relevant=relevant)
    tell(" ".join([str(report), *_reasons(report.skipped)]), bad=bool(report.skipped))
    review.refresh("results")


def _reasons(skipped: Sequence[tuple[str, str]]) -> list[str]:
    more = [f"And {len(skipped) - LISTED:,} more."] * (len(skipped) > LISTED)
    return [f"{name}: {reason}." for name, reason in skipped[:LISTED]] + more
