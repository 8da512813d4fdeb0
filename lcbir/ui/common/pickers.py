"""Choosing, naming and deleting the tab's collection and search."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from lcbir import Collection, Search
from lcbir._core.errors import GoneError, LcbirError
from lcbir.ui.common import url_state
from lcbir.ui.common.messages import explained, plain, tell
from lcbir.ui.common.widgets import showing
from lcbir.ui.server import workspace

SHOWN_LETTERS = 22


def _box(label: str, names: Sequence[str], name: str | None, choose: Callable[[str], None]) -> None:
    st.selectbox(
        label,
        names,
        names.index(name) if name in names else None,
        width=280,
        filter_mode=None,  # it must not look like a place to type
        **showing(label, name, choose),
    )


def collection_box(collection: Collection | None) -> None:
    name = None if collection is None else collection.directory.name
    _box(
        "Collection", Collection.names(), name, lambda new: url_state.go(workspace.collection(new))
    )


def search_box(collection: Collection, search: Search | None) -> None:
    # The names may mean other searches by the time that one is chosen.
    ids = {name: collection.search(name, create=False).id for name in collection.searches()}

    def choose(name: str) -> None:
        url_state.go(collection, collection.search_by_id(ids[name]))

    _box("Saved searches", list(ids), search.name if search else None, choose)


def new_search_button(collection: Collection) -> None:
    start = explained()(lambda: url_state.go(collection, url_state.new_search(collection)))
    st.button("New search", on_click=start)


def where_menu(collection: Collection, search: Search) -> None:
    """Draw a button that says where the tab is. It closes when that changes."""
    names = (collection.directory.name, search.name)
    label = " / ".join(one[:SHOWN_LETTERS] + "…" * (len(one) > SHOWN_LETTERS) for one in names)
    key = f"where-{collection.id}-{search.id}-{search.name}"
    with st.popover(plain(label), icon=":material/photo_library:", key=key):
        collection_box(collection)
        search_box(collection, search)
        new_search_button(collection)
        _edit(collection, search)


def _edit(collection: Collection, search: Search) -> None:
    with st.expander("Rename or delete", width=280), explained():
        with st.form(f"rename-{search.id}", border=False):
            name = st.text_input("Name", search.name)
            if st.form_submit_button("Rename"):
                search.rename(name)
                st.rerun()
        warning = "Delete it, with all its marks. No photo is touched."
        sure = st.checkbox(warning, key=f"sure-{collection.id}-{search.id}")
        if st.button("Delete search", disabled=not sure):
            search.delete()
            url_state.go(collection)
            tell(f"The search {search.name!r} is deleted.")
            st.rerun()


@contextmanager
def unless_gone(collection: Collection | None = None) -> Iterator[None]:
    """If the tab's collection, or else its search, is not there, offer only ways out."""
    try:
        yield
    except LcbirError as error:
        st.error(plain(error))
        if collection is not None and isinstance(error, GoneError):
            search_box(collection, None)
            new_search_button(collection)
        elif Collection.names():
            collection_box(None)
        else:
            st.button("Start again", on_click=url_state.go, args=[None])
        st.stop()


def words_wanted(label: str) -> bool:
    return st.checkbox(f"{label}: a 1.5 GB download, once, and three times the time to index", True)


def offer_samples(
    features: str = "deep", label: str = "Open the sample photos", *, words: bool = False
) -> None:
    if st.button(label, type="primary"):
        url_state.go(workspace.open_samples(features, words))
        st.switch_page("pages/search.py")
