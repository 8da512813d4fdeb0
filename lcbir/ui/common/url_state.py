"""Which collection and search a tab shows. They are in the URL, so that a reload keeps them.

The URL's `collection` is a name. Its `id` is the collection's id, a dash, and the search's id. So a
renamed search is still found, and neither is mistaken for a later one of its name.
"""

import re

import streamlit as st

from lcbir import Collection
from lcbir._review.collection import AppCollection
from lcbir._review.search import AppSearch
from lcbir.ui.common.session import get_server

# Streamlit clears the URL between pages, so the session holds a copy under this key.
SESSION_KEY = "url parameters"
# A longer number would not fit in the database's integers.
SEARCH_ID = re.compile(r"[0-9]{1,18}")


def go_to(collection: AppCollection | None, search: AppSearch | None = None) -> None:
    """Make the tab show a collection and a search, from its next run on."""
    parameters = {}
    if collection is not None:
        ids = f"{collection.id}-{search.id}" if search else collection.id
        parameters = {"collection": collection.name, "id": ids}
    st.session_state[SESSION_KEY] = parameters
    if st.query_params.to_dict() != parameters:
        st.query_params.from_dict(parameters)


def has_collection() -> bool:
    """Tell whether the tab names a collection, though that may have gone."""
    return bool(_read_parameters().get("collection"))


def open_collection() -> AppCollection:
    """Return the tab's collection, which is the first one only if the tab has never had one."""
    parameters = _read_parameters()
    name = parameters.get("collection") or Collection.names()[0]
    ids = parameters.get("id", "")
    collection_id = ids.partition("-")[0]
    collection = get_server().workspace.open(f"{collection_id}/{name}")
    if not ids:
        go_to(collection)
    elif not st.query_params:
        st.query_params.from_dict(parameters)
    return collection


def open_search(collection: AppCollection) -> AppSearch:
    """Return the tab's search. If it names none, that is the newest, or else a new one."""
    search_id = _read_parameters().get("id", "").partition("-")[2]
    if SEARCH_ID.fullmatch(search_id):
        search = collection.open_search_by_id(int(search_id))
    elif names := collection.searches():
        search = collection.search(names[0])
    else:
        search = collection.start_search()
    go_to(collection, search)
    return search


def _read_parameters() -> dict[str, str]:
    if st.query_params:
        st.session_state[SESSION_KEY] = st.query_params.to_dict()
    return dict(st.session_state.get(SESSION_KEY, {}))
