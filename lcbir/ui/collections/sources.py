"""Where a collection's photos come from: uploads and folders, and what could not be read."""

import os
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from lcbir._core.errors import LcbirError
from lcbir._core.paths import PathLike, display_path
from lcbir._core.reports import pluralize
from lcbir._review.collection import AppCollection
from lcbir.ui.common import components
from lcbir.ui.common.messages import escape_markdown, queue_message, show_errors
from lcbir.ui.common.session import get_server
from lcbir.ui.server.access import parse_readable_path
from lcbir.ui.server.uploads import discard_uploads

# A list of files names at most this many.
MAX_LISTED_FILES = 1_000
# A list of up to this many files starts unfolded.
MAX_UNFOLDED_FILES = 3
# A list of more lines than this scrolls, in a box of this height in pixels.
MAX_UNSCROLLED_LINES = 6
SCROLL_HEIGHT = 240


def show_add_forms(collection: AppCollection) -> None:
    """Draw the drop zone for uploads, and the field for a folder on the server's machine."""
    components.show_uploader("photos", "Drop photos, clips, folders or zips here", collection.key)
    with (
        st.form("folder", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        path = st.text_input(
            "Or name a folder on this computer; it is read in place and never changed",
            placeholder="~/Pictures",
        )
        is_submitted = st.form_submit_button("Add folder")
    if is_submitted:
        server = get_server()
        server.jobs.forget_finished(collection.directory)
        with show_errors():
            server.workspace.start_adding(collection, [parse_readable_path(path)])


def offer_waiting_uploads(collection: AppCollection) -> None:
    """Offer the uploads whose tab was closed, or whose indexing was stopped."""
    server = get_server()
    waiting = server.uploads.list_waiting(collection.key)
    if not waiting or server.jobs.list_running(collection.directory):
        return
    st.warning(f"Uploaded, and perhaps not yet indexed: {pluralize(len(waiting), 'file')}.")
    with st.container(horizontal=True):
        st.button("Index them", on_click=server.workspace.start_adding, args=[collection, waiting])
        st.button("Discard them", on_click=discard_uploads, args=[waiting])


def show_folders(collection: AppCollection) -> None:
    """List the folders that were added, with buttons that remove and rescan them."""
    folders = collection.sources
    if not folders:
        return
    st.subheader("Folders", anchor=False)
    existing = [folder for folder in folders if os.path.isdir(folder)]
    for folder in folders:
        text = display_path(folder)
        if folder not in existing:
            text += " is not there. If it has moved, add it again and then remove this."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(text, width="stretch")
            if st.button("Remove", key=f"remove-{collection.id}-{display_path(folder)}"):
                _confirm_removing_folder(collection, folder)
    st.button(
        "Rescan",
        disabled=not existing,
        help="Look for new, changed and moved files.",
        on_click=get_server().workspace.start_adding,
        args=[collection, existing],
    )


def offer_removal(collection: AppCollection) -> None:
    """Draw a switch that reveals the ways to remove many photos at once."""
    if not len(collection) or not st.toggle("Remove photos", key=f"removing-{collection.id}"):
        return
    st.caption("To remove one photo, open it on the Search page.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.selectbox("A folder, upload or zip", collection.list_folders(), None)
        if st.button("Remove its photos", disabled=not folder) and folder:
            _confirm_removing_folder(collection, folder)
    if st.button("Look for missing photos", help="Checks that each photo's file is still there."):
        with st.spinner("Checking the files"):
            missing = collection.missing()
        if missing:
            _confirm_removing_missing(collection, missing)
        else:
            st.success("No photo is missing.")


def show_skipped_files(collection: AppCollection) -> None:
    """List, by their source, the files that were skipped and those that came with a warning."""
    clear = show_errors()(collection.clear_skipped)
    for warnings, outcome in ((False, "skipped"), (True, "with a warning")):
        for source, files in collection.list_skipped(warnings=warnings).items():
            title = f"{pluralize(len(files), 'file')} {outcome} in {source}"
            with st.expander(escape_markdown(title), len(files) <= MAX_UNFOLDED_FILES):
                _show_lines([f"{name}: {reason}." for name, reason in files])
                key = f"clear-{outcome}-{source}"
                st.button("Clear", key, on_click=clear, args=[source, warnings])


def _show_lines(files: list[str]) -> None:
    lines = files[:MAX_LISTED_FILES]
    if len(files) > MAX_LISTED_FILES:
        lines.append(f"and {len(files) - MAX_LISTED_FILES:,} more")
    with st.container(height=SCROLL_HEIGHT if len(lines) > MAX_UNSCROLLED_LINES else "content"):
        st.text("\n".join(lines))


@st.dialog("Remove this folder?")
def _confirm_removing_folder(collection: AppCollection, folder: PathLike) -> None:
    st.text(display_path(folder))
    st.write(
        "Its photos leave the collection, unless they are in another of its folders too. Their "
        "marks still count. **No file is touched.**"
    )
    if st.button("Remove the folder", type="primary"):
        with show_errors():
            removed = pluralize(collection.remove(folder=folder), "photo")
            _report_removal(collection, f"The folder is removed, and with it {removed}.")


@st.dialog("Remove the missing photos?")
def _confirm_removing_missing(collection: AppCollection, missing: Sequence[Path]) -> None:
    photos = pluralize(len(missing), "photo")
    st.write(
        f"The files of {photos} are not where they were. If a drive is not "
        "connected, or a folder has moved, see to that first. Their marks will still count."
    )
    _show_lines([display_path(path) for path in missing])
    if st.button("Remove them", type="primary"):
        with show_errors():
            if not set(collection.missing()) <= set(missing):
                raise LcbirError("More files have gone meanwhile: close this, and look again.")
            removed = pluralize(collection.remove(missing=True), "photo")
            _report_removal(collection, f"Removed {removed}.")


def _report_removal(collection: AppCollection, message: str) -> None:
    get_server().jobs.forget_finished(collection.directory)  # what they report is no longer true
    queue_message(message)
    st.rerun()
