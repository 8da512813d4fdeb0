"""Where a tab is: its collection and its search. They are in the URL, so a refresh keeps them.

The URL's `id` is the collection's, and then the search's. So a renamed search is still found, and
neither is mistaken for a later one of its name. A `search` by name is looked up once.
"""

import re
from itertools import count

import streamlit as st

from lcbir import Collection, Search
from lcbir._core.errors import GoneError, LcbirError
from lcbir.ui.server import workspace


def go(collection: Collection | None, search: Search | None = None) -> None:
    place = {}
    if collection is not None:
        own = f"{collection.id}-{search.id}" if search else collection.id
        place = {"collection": collection.directory.name, "id": own}
    st.session_state["place"] = place  # Streamlit clears the URL between pages
    if st.query_params.to_dict() != place:
        st.query_params.from_dict(place)


def collection() -> Collection:
    """Return the tab's collection, which is the first one only if it has never had one."""
    place = _place()
    name, own = place.get("collection") or Collection.names()[0], place.get("id", "")
    opened = workspace.collection(f"{own.partition('-')[0]}/{name}")
    if not (own or "search" in place):
        go(opened)
    elif not st.query_params:
        st.query_params.from_dict(place)
    return opened


def search(opened: Collection) -> Search:
    place = _place()
    number = place.get("id", "").partition("-")[2]
    if "search" in place:
        try:
            found = opened.search(place["search"], create=False)
        except LcbirError as error:
            raise GoneError(str(error)) from error
    elif re.fullmatch(r"[0-9]{1,18}", number):
        found = opened.search_by_id(int(number))
    else:
        found = opened.search(opened.searches()[0]) if opened.searches() else new_search(opened)
    go(opened, found)
    return found


def is_set() -> bool:
    return bool(_place().get("collection"))


def new_search(opened: Collection) -> Search:
    taken = set(opened.searches())
    return opened.search(next(name for n in count(1) if (name := f"Search {n}") not in taken))


def is_blank(one: Search) -> bool:
    """Tell whether a search is as `new_search` made it."""
    return bool(re.fullmatch(r"Search \d+", one.name)) and not (one.words or one.marks())


def _place() -> dict[str, str]:
    if st.query_params:
        st.session_state["place"] = st.query_params.to_dict()
    return dict(st.session_state.get("place", {}))
