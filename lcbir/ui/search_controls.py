"""The controls above the board: how to rank, what to show, and outside examples."""

import shutil
from collections.abc import Callable
from typing import Any

import streamlit as st

from lcbir import Collection, Search
from lcbir._retrieval.methods import METHODS, Parameter
from lcbir._values import Filter, Mark
from lcbir.ui import components
from lcbir.ui.errors import explained
from lcbir.ui.review import Review
from lcbir.ui.server import uploads
from segmentation.extractors.descriptors import DESCRIPTORS


def current_review(collection: Collection, search: Search) -> Review:
    held: Review | None = st.session_state.get("review")
    if (
        held is None
        or held.collection is not collection
        or (held.search.id, held.search.name) != (search.id, search.name)
    ):
        held = st.session_state["review"] = Review(collection, search)
    held.follow_settings()
    return held


def ranking_controls(review: Review) -> None:
    saved, search, matches = review.settings, review.search, review.collection.matches()
    st.selectbox(
        "Method",
        list(METHODS),
        format_func=lambda name: METHODS[name].title,
        width=150,
        **_showing("method", saved.method, lambda name: search.configure(method=name)),
    )
    with st.popover("Options"):
        review.narrow(_filter(review))
        if len(matches) > 1:
            st.radio(
                "Match by",
                matches,
                format_func=lambda name: DESCRIPTORS[name].title,
                **_showing("match", saved.match or matches[0], lambda m: search.configure(match=m)),
            )
        with st.expander("Advanced"):
            parameters = METHODS[saved.method].parameters
            own = "The learner's own parameters. The defaults suit most searches."
            st.caption(own if parameters else "This method has no parameters.")
            for parameter in parameters:
                _parameter(review, parameter)


def _showing(key: str, value: object, save: Callable[[Any], None]) -> dict[str, Any]:
    """Return the arguments that make a widget show a saved value, and save a change to it."""

    def changed() -> None:
        with explained():
            save(st.session_state[key])

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def _parameter(review: Review, parameter: Parameter) -> None:
    method = review.settings.method

    def save(value: float) -> None:
        saved = review.search.settings.parameters
        own = {name: v for name, v in saved.get(method, {}).items() if name != parameter.name}
        own |= {} if value == parameter.default else {parameter.name: value}
        review.search.configure(parameters={**saved, method: own})

    value = review.settings.parameters.get(method, {}).get(parameter.name, parameter.default)
    shown = _showing(f"{method}-{parameter.name}", value, save)
    st.number_input(parameter.title, parameter.low, parameter.high, **shown)


def _filter(review: Review) -> Filter:
    collection = review.collection
    folders = _folders(str(collection.directory), len(collection), collection)
    folder = st.selectbox(
        "Only this folder", folders, None, placeholder="All folders", key=f"folder-{id(review)}"
    )
    return Filter(folder, st.text_input("File name contains", key=f"name-{id(review)}").strip())


@st.cache_data(ttl=30, max_entries=8, show_spinner=False)
def _folders(directory: str, images: int, _collection: Collection) -> list[str]:
    """Return the folders that hold files, and their parents as far as that narrows anything."""
    holding = _collection.folders()
    parents = {folder[:i] for folder in holding for i, char in enumerate(folder) if char == "/"}
    narrowing = {
        p
        for p in parents
        if not all(f"{f}/".startswith(f"{p}/") for f in holding[:1] + holding[-1:])
    }
    return sorted({*holding, *narrowing} - {""})


@st.dialog("Search with a photo from elsewhere")
def add_example(review: Review) -> None:
    st.caption("It is marked relevant for this search, and is not added to the collection.")
    if batch := components.uploader("example", "Drop a photo of the thing here", folders=False):
        with explained(), st.spinner("Looking at it"):
            try:
                for upload in uploads.received(batch):
                    review.search.update([(upload, Mark(True))])
                    review.refresh("results")
                    review.inspect(review.search.marks()[-1].image)
            finally:
                shutil.rmtree(uploads.folder(batch), ignore_errors=True)
            st.rerun()
