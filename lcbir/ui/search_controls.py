"""The controls above the board: how to rank, what to show, and outside examples."""

import shutil
from typing import Any

import streamlit as st

from lcbir._collection import Collection
from lcbir._search import Search, Settings, image_number
from lcbir._storage.searches import Mark
from lcbir.ui import components
from lcbir.ui.errors import explained
from lcbir.ui.review import Review
from lcbir.ui.server import uploads

METHOD_NAMES = {
    "auto": "Automatic",
    "il-smil": "IL-SMIL",
    "rw-svm": "RW-SVM",
    "whole-image": "Whole image",
}
MATCH_NAMES = {None: "What it is", "appearance": "Colour, texture, shape"}
PARAMETER_LABELS = {
    "gamma_a": "Weight of the norm (gamma_a)",
    "gamma_i": "Weight of the graph (gamma_i)",
    "temperature": "Softness of the witnesses",
    "n_neighbors": "Neighbours",
    "restart": "Restart probability",
    "classifier__C": "The SVM's C",
}


def current_review(collection: Collection, search: Search) -> Review:
    held: Review | None = st.session_state.get("review")
    if (
        held is None
        or held.collection is not collection
        or (held.search._number, held.search.name) != (search._number, search.name)
    ):
        held = st.session_state["review"] = Review(collection, search)
    return held


def ranking_controls(review: Review) -> None:
    saved, key = review.settings, id(review)
    methods = list(METHOD_NAMES)
    method = st.selectbox(
        "Method",
        methods,
        methods.index(saved.method),
        METHOD_NAMES.__getitem__,
        key=f"method-{key}",
        width=150,
    )
    match = None
    with st.popover("Options"):
        folder, name = _filter(review)
        if review.collection.features == "deep":
            matches = list(MATCH_NAMES)
            match = st.radio(
                "Match by",
                matches,
                matches.index(saved.match),
                MATCH_NAMES.__getitem__,
                key=f"match-{key}",
            )
        with st.expander("Advanced"):
            parameters = _parameters(
                method, saved.parameters if method == saved.method else {}, key
            )
    review.narrow(folder, name)
    review.configure(Settings(method, match, parameters))


def _filter(review: Review) -> tuple[str | None, str]:
    folders = _folders(str(review.collection.directory), len(review.collection), review)
    folder = st.selectbox(
        "Only this folder", folders, None, placeholder="All folders", key=f"folder-{id(review)}"
    )
    return folder, st.text_input("File name contains", key=f"name-{id(review)}").strip()


@st.cache_data(ttl=30, max_entries=8, show_spinner=False)
def _folders(directory: str, images: int, _review: Review) -> list[str]:
    """Return the folders that hold files, and their parents as far as that narrows anything."""
    holding = _review.collection._store.folders()
    parents = {folder[:i] for folder in holding for i, char in enumerate(folder) if char == "/"}
    narrowing = {
        p
        for p in parents
        if not all(f"{f}/".startswith(f"{p}/") for f in holding[:1] + holding[-1:])
    }
    return sorted({*holding, *narrowing} - {""})


def _parameters(method: str, saved: dict[str, Any], key: int) -> dict[str, Any]:
    from lcbir._retrieval.methods.base import LEARNERS

    if method not in LEARNERS:
        st.caption("This method has no parameters.")
        return {}
    st.caption("The learner's own parameters. The defaults suit most searches.")
    defaults, chosen = LEARNERS[method].get_params(), {}
    # IL-SMIL's graph is the collection's, built once, so its neighbours cannot be set here.
    fixed = () if method == "rw-svm" else ("n_neighbors",)
    for name in (name for name in PARAMETER_LABELS if name in defaults and name not in fixed):
        default = defaults[name]
        whole = isinstance(default, int)
        low = 1 if whole else 0.0 if name == "gamma_i" else 0.01
        high = 100 if whole else 1.0 if name in ("restart", "temperature") else 10_000.0
        value = st.number_input(
            PARAMETER_LABELS[name],
            low,
            high,
            saved.get(name, default),
            key=f"{name}-{method}-{key}",
        )
        if value != default:
            chosen[name] = value
    return chosen


@st.dialog("Search with a photo from elsewhere")
def add_example(review: Review) -> None:
    st.caption("It is marked relevant for this search, and is not added to the collection.")
    if batch := components.uploader("example", "Drop a photo of the thing here", folders=False):
        with explained(), st.spinner("Looking at it"):
            try:
                for path, name in uploads.received(batch):
                    number = image_number(review.collection, path, name)
                    review.search._marks.change({number: Mark(True)})
                    review.refresh("results")
                    review.inspect(number)
            finally:
                shutil.rmtree(uploads.folder(batch), ignore_errors=True)
            st.rerun()
