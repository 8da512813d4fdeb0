"""The controls above the board: how to rank, what to show, and outside examples."""

import shutil
from datetime import date

import streamlit as st

from lcbir import Collection, Search
from lcbir._api.filters import ORDERS
from lcbir._core.errors import LcbirError
from lcbir._core.types import Mark
from lcbir._ranking.methods import METHODS, Parameter
from lcbir._review.state import ReviewState
from lcbir.ui.common import components
from lcbir.ui.common.messages import tell
from lcbir.ui.common.widgets import showing
from lcbir.ui.search import transfer
from lcbir.ui.server import uploads, workspace
from segmentation.extractors.descriptors import DESCRIPTORS

DAYS = {"since": "Taken from", "until": "Taken up to", "added_since": "Added since"}


def current_review(collection: Collection, search: Search) -> ReviewState:
    held: ReviewState | None = st.session_state.get("review")
    if held is None or held.collection is not collection or held.search.id != search.id:
        held = st.session_state["review"] = ReviewState(collection, search)
    held.search, held.controls_stale = search, False  # it may have been renamed
    return held


def method_choice(review: ReviewState) -> None:
    st.segmented_control(
        "Method",
        list(METHODS),
        default=review.settings.method,
        required=True,
        format_func=lambda name: METHODS[name].title,
        label_visibility="collapsed",
        **showing("method", review.settings.method, lambda name: review.configure(method=name)),
    )


def options(review: ReviewState) -> None:
    saved, matches = review.settings, review.collection.matches()
    # A new key closes it, which it must for a dialog to be seen.
    opened = st.session_state.setdefault("examples", 0)
    with st.popover("Options", key=f"options-{opened}"):
        _filter(review)
        if review.collection.with_words():
            st.text_input(
                "Words of this search; its marks stay",
                saved.words or "",
                **showing("words", saved.words, lambda words: review.configure(words=words)),
            )
        if len(matches) > 1:
            st.radio(
                "Match by",
                matches,
                matches.index(saved.match) if saved.match in matches else 0,
                format_func=lambda name: DESCRIPTORS[name].title,
                **showing("match", saved.match, lambda match: review.configure(match=match)),
            )
        with st.container(horizontal=True):
            st.button("Use another photo", on_click=_ask_for, args=["example"])
            st.button("Import marks or a search", on_click=_ask_for, args=["import"])
        with st.expander("Advanced"):
            parameters = METHODS[saved.method].parameters
            own = "The learner's own parameters. The defaults suit most searches."
            st.caption(own if parameters else "This method has no parameters.")
            for parameter in parameters:
                _parameter(review, parameter)
    if wanted := st.session_state.pop("dialog wanted", None):
        {"example": _add_example, "import": transfer.import_dialog}[wanted](review)


def _ask_for(dialog: str) -> None:
    st.session_state["examples"] += 1
    st.session_state["dialog wanted"] = dialog


def _parameter(review: ReviewState, parameter: Parameter) -> None:
    method = review.settings.method

    def save(value: float) -> None:
        saved = review.search.settings.parameters
        own = {name: v for name, v in saved.get(method, {}).items() if name != parameter.name}
        own |= {} if value == parameter.default else {parameter.name: value}
        review.configure(parameters={**saved, method: own})

    value = review.settings.parameters.get(method, {}).get(parameter.name, parameter.default)
    shown = showing(f"{method}-{parameter.name}", value, save)
    st.number_input(parameter.title, parameter.low, parameter.high, value, **shown)


def _filter(review: ReviewState) -> None:
    collection, folder, name = review.collection, review.filter.folder, review.filter.name
    folders = _folders(workspace.key_of(collection), len(collection), collection)
    folders = sorted({*folders, folder}) if folder else folders
    st.selectbox(
        "Only this folder",
        [None, *folders],
        [None, *folders].index(folder),
        format_func=lambda one: one or "All folders",
        **showing("folder", folder, lambda one: review.narrow(folder=one)),
    )
    shown = showing("name", name, lambda text: review.narrow(name=text.strip()))
    st.text_input("File name contains", name, **shown)
    with st.container(horizontal=True):
        for field, label in DAYS.items():
            _day(review, field, label)
    st.radio(
        "Order of the matches",
        list(ORDERS),
        list(ORDERS).index(review.order),
        ORDERS.__getitem__,
        horizontal=True,
        **showing("order", review.order, review.sort),
    )


def _day(review: ReviewState, field: str, label: str) -> None:
    day = getattr(review.filter, field)
    shown = showing(field, day, lambda new: review.narrow(**{field: new}))
    st.date_input(
        label, day, date(1826, 1, 1), date(2200, 1, 1), format="YYYY-MM-DD", width=130, **shown
    )


@st.cache_data(ttl=30, max_entries=8, show_spinner=False)
def _folders(key: str, images: int, _collection: Collection) -> list[str]:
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
def _add_example(review: ReviewState) -> None:
    st.caption("It is marked relevant for this search, and is not added to the collection.")
    if batch := components.uploader("example", "Drop photos of the thing here"):
        with st.spinner("Looking at them"):
            for upload in uploads.received(batch):
                try:
                    review.search.update([(upload, Mark(True))])
                    review.refresh("results")
                    review.inspect(review.search.marks()[-1].image)
                except LcbirError as error:
                    tell(str(error), bad=True)
        shutil.rmtree(uploads.folder(batch), ignore_errors=True)
        st.rerun()
