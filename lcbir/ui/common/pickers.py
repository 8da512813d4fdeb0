"""Choosing, naming and deleting the tab's collection and search."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from lcbir import Collection
from lcbir._core.errors import GoneError, LcbirError
from lcbir._review.collection import AppCollection
from lcbir._review.search import AppSearch
from lcbir.ui.common import url_state
from lcbir.ui.common.download_sizes import WORDS_DOWNLOAD
from lcbir.ui.common.messages import escape_markdown, queue_message, show_errors
from lcbir.ui.common.session import get_server
from lcbir.ui.common.widgets import bind_widget
from lcbir.ui.server import samples

# The location menu's button shows this many characters of each name.
MAX_LABEL_LENGTH = 22
# The width of a picker, and so of that menu, in pixels.
PICKER_WIDTH = 280


def show_collection_picker(collection: AppCollection | None) -> None:
    """Draw the list of collections, with the tab's own chosen if it has one."""

    def choose(name: str) -> None:
        url_state.go_to(get_server().workspace.open(name))

    chosen = None if collection is None else collection.name
    _show_picker("Collection", Collection.names(), chosen, choose)


def show_location_menu(collection: AppCollection, search: AppSearch) -> None:
    """Draw a menu whose button names the tab's collection and search. It closes if they change."""
    label = f"{_shorten(collection.name)} / {_shorten(search.name)}"
    key = f"location-{collection.id}-{search.id}-{search.name}"
    with st.popover(escape_markdown(label), icon=":material/photo_library:", key=key):
        show_collection_picker(collection)
        _show_search_picker(collection, search)
        _offer_new_search(collection)
        with st.expander("Rename or delete", width=PICKER_WIDTH), show_errors():
            _offer_renaming(search)
            _offer_deletion(collection, search)


@contextmanager
def stop_if_gone(collection: AppCollection | None = None) -> Iterator[None]:
    """End the page with ways out, if the block cannot open a collection, or a search of one."""
    try:
        yield
    except LcbirError as error:
        st.error(escape_markdown(error))
        if collection is not None and isinstance(error, GoneError):
            _show_search_picker(collection, None)
            _offer_new_search(collection)
        elif Collection.names():
            show_collection_picker(None)
        else:
            st.button("Start again", on_click=url_state.go_to, args=[None])
        st.stop()


def ask_for_words(label: str) -> bool:
    """Draw a checkbox that says what words cost, and return whether they are wanted."""
    cost = f"a further {WORDS_DOWNLOAD} download, once, and twice the time to index"
    return st.checkbox(f"{label}: {cost}", True)


def offer_samples(
    features: str = "deep", label: str = "Open the sample photos", *, with_words: bool = False
) -> None:
    """Draw a button that indexes the sample photos, and shows them on the Search page."""
    if st.button(label, type="primary"):
        url_state.go_to(samples.open_samples(get_server().workspace, features, with_words))
        st.switch_page("pages/search.py")


def _show_picker(
    label: str, names: Sequence[str], chosen: str | None, choose: Callable[[str], None]
) -> None:
    st.selectbox(
        label,
        names,
        names.index(chosen) if chosen in names else None,
        width=PICKER_WIDTH,
        filter_mode=None,  # it must not look like a place to type
        **bind_widget(label, chosen, choose),
    )


def _show_search_picker(collection: AppCollection, search: AppSearch | None) -> None:
    ids = collection.map_search_ids()  # a name may mean another search by the time it is chosen

    def choose(name: str) -> None:
        url_state.go_to(collection, collection.open_search_by_id(ids[name]))

    _show_picker("Saved searches", list(ids), search.name if search else None, choose)


def _offer_new_search(collection: AppCollection) -> None:
    @show_errors()
    def start_search() -> None:
        url_state.go_to(collection, collection.start_search())

    st.button("New search", on_click=start_search)


def _offer_renaming(search: AppSearch) -> None:
    with st.form(f"rename-{search.id}", border=False):
        name = st.text_input("Name", search.name)
        if st.form_submit_button("Rename"):
            search.rename(name)
            st.rerun()


def _offer_deletion(collection: AppCollection, search: AppSearch) -> None:
    warning = "Delete it, with all its marks. No photo is touched."
    is_confirmed = st.checkbox(warning, key=f"confirm-deletion-{collection.id}-{search.id}")
    if st.button("Delete search", disabled=not is_confirmed):
        search.delete()
        url_state.go_to(collection)
        queue_message(f"The search {search.name!r} is deleted.")
        st.rerun()


def _shorten(name: str) -> str:
    return name if len(name) <= MAX_LABEL_LENGTH else f"{name[:MAX_LABEL_LENGTH]}…"
