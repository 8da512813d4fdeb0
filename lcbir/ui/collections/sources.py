"""Where a collection's photos come from: uploads and folders, and what could not be read."""

import os

import streamlit as st

from lcbir import Collection
from lcbir._core.paths import PathLike, display_path
from lcbir._core.reports import pluralize
from lcbir.ui.common import components
from lcbir.ui.common.messages import explained, plain, tell
from lcbir.ui.server import jobs, uploads, workspace

LISTED = 1_000


def add_photos(collection: Collection) -> None:
    components.uploader("photos", "Drop photos, folders or zips here", workspace.key_of(collection))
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


def offer_waiting(collection: Collection) -> None:
    """Offer the uploads whose tab was closed, or whose indexing was stopped."""
    waiting = uploads.waiting(workspace.key_of(collection))
    if waiting and not jobs.running(collection.directory):
        st.warning(f"Uploaded, and perhaps not yet indexed: {pluralize(len(waiting), 'file')}.")
        with st.container(horizontal=True):
            st.button("Index them", on_click=workspace.add, args=[collection, waiting])
            st.button("Discard them", on_click=uploads.discard, args=[waiting])


def list_folders(collection: Collection) -> None:
    if not (folders := collection.sources):
        return
    st.subheader("Folders", anchor=False)
    there = list(filter(os.path.isdir, folders))
    for folder in folders:
        with st.container(horizontal=True, vertical_alignment="center"):
            moved = " is not there. If it has moved, add it again and then remove this."
            st.text(display_path(folder) + moved * (folder not in there), width="stretch")
            if st.button("Remove", key=f"remove-{collection.id}-{display_path(folder)}"):
                _confirm_removal(collection, folder)
    hint = "Look for new, changed and moved files."
    st.button(
        "Rescan", disabled=not there, help=hint, on_click=workspace.add, args=[collection, there]
    )


@st.dialog("Remove this folder?")
def _confirm_removal(collection: Collection, folder: PathLike) -> None:
    st.text(display_path(folder))
    st.write(
        "Its photos leave the collection, unless they are in another of its folders too. Their "
        "marks go on teaching. **No file is touched.**"
    )
    if st.button("Remove the folder", type="primary"):
        with explained():
            left = collection.remove(folder=folder)
            tell(f"The folder is removed, and with it {pluralize(left, 'photo')}.")
            st.rerun()


def offer_removal(collection: Collection) -> None:
    if not len(collection) or not st.toggle("Remove photos", key=f"removing-{collection.id}"):
        return
    st.caption("To remove one photo, open it on the Search page.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.selectbox("A folder, upload or zip", collection.folders(), None)
        if st.button("Remove its photos", disabled=not folder) and folder:
            _confirm_removal(collection, folder)
    missing = collection.missing()
    if st.button(f"Remove {pluralize(missing, 'missing photo')}", disabled=not missing):
        _confirm_missing(collection, missing)


@st.dialog("Remove the missing photos?")
def _confirm_missing(collection: Collection, count: int) -> None:
    st.write(
        f"The files of {pluralize(count, 'photo')} are not where they were. If a drive is not "
        "connected, or a folder has moved, see to that first. Their marks go on teaching."
    )
    if st.button("Remove them", type="primary"):
        with explained():
            tell(f"Removed {pluralize(collection.remove(missing=True), 'photo')}.")
            st.rerun()


def list_skipped(collection: Collection) -> None:
    for warnings, what in ((False, "skipped"), (True, "with a warning")):
        for source, files in collection.skipped.by_source(warnings=warnings).items():
            title = f"{pluralize(len(files), 'file')} {what} in {source}"
            with st.expander(plain(title), len(files) < 4):
                lines = [f"{name}: {reason}." for name, reason in files[:LISTED]]
                lines += [f"and {len(files) - LISTED:,} more"] * (len(files) > LISTED)
                with st.container(height=240 if len(lines) > 6 else "content"):
                    st.text("\n".join(lines))
                clear = explained()(collection.skipped.clear)
                st.button(
                    "Clear", f"clear-{what}-{source}", on_click=clear, args=[source, warnings]
                )
