"""Choosing the collection and the search. Both live in the URL, so a refresh keeps them."""

import re
from collections.abc import Sequence
from itertools import count

import streamlit as st

from lcbir import Collection, Search
from lcbir.ui.errors import explained, plain
from lcbir.ui.server import workspace


def choose(**chosen: str | None) -> None:
    """Set, or with None drop, the collection or search of this tab."""
    for kind, name in chosen.items():
        st.session_state[f"chosen-{kind}"] = name  # Streamlit clears the URL between pages
        if name is None:
            st.query_params.pop(kind, None)
        elif st.query_params.get(kind) != name:
            st.query_params[kind] = name


def _pick(kind: str, label: str, names: Sequence[str], **also: None) -> str:
    linked = st.query_params.get(kind)
    if linked is not None and linked not in names:
        st.toast(plain(f"There is no {kind} {linked!r} here; showing {names[0]!r}."))
    wanted = linked or st.session_state.get(f"chosen-{kind}")
    name = wanted if wanted in names else names[0]
    choose(**{kind: name})
    st.session_state[kind] = name
    st.selectbox(
        label,
        names,
        key=kind,
        width=190,
        filter_mode=None,  # it must not look like a place to type
        on_change=lambda: choose(**{kind: st.session_state[kind]}, **also),
    )
    return str(name)


def pick_collection() -> Collection:
    return workspace.collection(_pick("collection", "Collection", Collection.names(), search=None))


def pick_search(collection: Collection) -> Search:
    names = collection.searches() or [collection.search(_fresh_name(collection)).name]
    search = collection.search(_pick("search", "Saved searches", names), create=False)
    st.button(
        "New search",
        on_click=lambda: choose(search=collection.search(_fresh_name(collection)).name),
    )
    if st.button("Rename or delete"):
        _edit(search)
    return search


def is_blank(search: Search) -> bool:
    """Tell whether a search is as `New search` made it."""
    return bool(re.fullmatch(r"Search \d+", search.name)) and not (search.words or search.marks())


def _fresh_name(collection: Collection) -> str:
    taken = set(collection.searches())
    return next(name for n in count(1) if (name := f"Search {n}") not in taken)


@st.dialog("Rename or delete this search")
def _edit(search: Search) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", search.name)
        if st.form_submit_button("Rename", type="primary"):
            with explained():
                search.rename(name)
                choose(search=search.name)
                st.rerun()
    st.divider()
    sure = st.checkbox(f"Delete its {len(search.marks()):,} marks. No photo is touched.")
    if st.button("Delete search", disabled=not sure):
        search.delete()
        choose(search=None)
        st.rerun()


def words_wanted(label: str) -> bool:
    return st.checkbox(f"{label}: a 1.5 GB download, once, and three times the time to index", True)


def offer_samples(
    features: str = "deep", label: str = "Open the sample photos", *, words: bool = False
) -> None:
    if st.button(label, type="primary"):
        choose(collection=workspace.open_samples(features, words), search=None)
        st.switch_page("pages/search.py")
