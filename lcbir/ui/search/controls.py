"""The controls above the grid: how to rank, and which photos to show."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from lcbir._api.validation import parse_threshold
from lcbir._core.filters import ORDERS
from lcbir._ranking.methods import METHODS
from lcbir._review.state import ReviewState
from lcbir.ui.common.widgets import bind_widget
from lcbir.ui.search import import_dialogs, label_dialogs
from segmentation.extractors.descriptors import DESCRIPTORS

# The fields of a `Filter` that hold a day, and their labels.
DAY_FIELDS = {"since": "Taken from", "until": "Taken up to", "added_since": "Added since"}
# Those that hold a count. A count of 0 clears one.
COUNT_FIELDS = {"min_count": "Objects, at least", "max_count": "At most"}
# Streamlit's own limits are ten years either way. The oldest photograph is from 1826.
EARLIEST_DAY = date(1826, 1, 1)
LATEST_DAY = date(2200, 1, 1)
# The width of a date field, in pixels.
DAY_WIDTH = 130

# Keys of the session's state.
OPTIONS_VERSION_KEY = "options version"
REQUESTED_DIALOG_KEY = "requested dialog"


def show_method_picker(review: ReviewState) -> None:
    """Draw the choice of ranking method."""
    method = review.settings.method
    st.segmented_control(
        "Method",
        list(METHODS),
        default=method,
        required=True,
        format_func=lambda name: METHODS[name].title,
        label_visibility="collapsed",
        **bind_widget("method", method, lambda name: review.change_settings(method=name)),
    )


def show_options(review: ReviewState) -> None:
    """Draw the Options menu, and any dialog that one of its buttons has asked for."""
    version = st.session_state.setdefault(OPTIONS_VERSION_KEY, 0)
    with st.popover("Options", key=f"options-{version}"):
        filter_tab, ranking_tab, advanced_tab = st.tabs(["Filter", "Ranking", "Advanced"])
        with filter_tab:
            _show_filter(review)
            _show_order(review)
        with ranking_tab:
            _show_words(review)
            _show_threshold(review)
            _show_descriptors(review)
        with advanced_tab:
            _show_parameters(review)
        with st.container(horizontal=True):
            _offer_dialog("Use an outside photo", import_dialogs.open_example_dialog)
            _offer_dialog("Import marks or a search", import_dialogs.open_import_dialog)
        with st.container(horizontal=True):
            _offer_dialog(
                "Import labels", lambda _: label_dialogs.open_labels_dialog(review.collection)
            )
            _offer_dialog("Likely mistakes", label_dialogs.open_mistakes_dialog)
    if open_dialog := st.session_state.pop(REQUESTED_DIALOG_KEY, None):
        open_dialog(review)


def _offer_dialog(label: str, open_dialog: Callable[[ReviewState], None]) -> None:
    def request_dialog() -> None:
        st.session_state[OPTIONS_VERSION_KEY] += 1  # a new key closes the menu, which would hide it
        st.session_state[REQUESTED_DIALOG_KEY] = open_dialog

    st.button(label, on_click=request_dialog)


def _show_filter(review: ReviewState) -> None:
    collection, where = review.collection, review.filter
    folders = collection.list_filter_folders()
    if where.folder:  # it may have lost its last photo
        folders = sorted({*folders, where.folder})
    choices = ["", *folders]  # Streamlit does not offer None as a choice
    st.selectbox(
        "Only this folder",
        choices,
        choices.index(where.folder or ""),
        format_func=lambda folder: folder or "All folders",
        **bind_widget(
            "folder", where.folder, lambda name: review.change_filter(folder=name or None)
        ),
    )
    st.text_input(
        "File name contains",
        where.name,
        **bind_widget("name", where.name, lambda text: review.change_filter(name=text.strip())),
    )
    with st.container(horizontal=True):
        for field, label in DAY_FIELDS.items():
            _show_day(review, field, label)
    with st.container(horizontal=True):
        for field, label in COUNT_FIELDS.items():
            _show_count(review, field, label)


def _show_count(review: ReviewState, field: str, label: str) -> None:
    count = getattr(review.filter, field)
    binding = bind_widget(field, count, lambda new: review.change_filter(**{field: new or None}))
    st.number_input(label, 0, value=count, placeholder="any", **binding)


def _show_threshold(review: ReviewState) -> None:
    def save(score: float | None) -> None:
        review.change_settings(threshold=parse_threshold(score))

    threshold = review.settings.threshold
    score = threshold.score if threshold else None
    st.number_input(
        "Threshold: the lowest score of a match",
        value=score,
        step=0.05,
        placeholder="automatic",
        **bind_widget("threshold", score, save),
    )
    if threshold:
        st.button("Make it automatic", type="tertiary", on_click=save, args=[None])


def _show_day(review: ReviewState, field: str, label: str) -> None:
    day = getattr(review.filter, field)
    binding = bind_widget(field, day, lambda new_day: review.change_filter(**{field: new_day}))
    with st.container(width=DAY_WIDTH, gap=None):
        st.date_input(label, day, EARLIEST_DAY, LATEST_DAY, format="YYYY-MM-DD", **binding)
        if day:
            clear = partial(review.change_filter, **{field: None})
            st.button("Clear this date", f"clear-{field}", type="tertiary", on_click=clear)


def _show_order(review: ReviewState) -> None:
    st.radio(
        "Order of the matches",
        list(ORDERS),
        list(ORDERS).index(review.order),
        format_func=ORDERS.__getitem__,
        horizontal=True,
        **bind_widget("order", review.order, review.change_order),
    )


def _show_words(review: ReviewState) -> None:
    if not review.collection.count_with_words():
        return
    words = review.settings.words
    st.text_input(
        "Words of this search",
        words or "",
        help="Changing the words here keeps the search's marks.",
        **bind_widget("words", words, lambda text: review.change_settings(words=text)),
    )


def _show_descriptors(review: ReviewState) -> None:
    names = review.collection.list_descriptors()
    if len(names) < 2:
        st.caption(f"These photos are matched by: {DESCRIPTORS[names[0]].title}.")
        return
    chosen = review.settings.match
    st.radio(
        "Match by",
        names,
        names.index(chosen) if chosen in names else 0,
        format_func=lambda name: DESCRIPTORS[name].title,
        **bind_widget("match", chosen, lambda name: review.change_settings(match=name)),
    )


def _show_parameters(review: ReviewState) -> None:
    method = METHODS[review.settings.method]
    if not method.parameters:
        st.caption("This method has no parameters.")
        return
    st.caption("These are the learner's own parameters. The defaults suit most searches.")
    overrides = review.settings.parameters.get(method.name, {})
    for parameter in method.parameters:
        value = overrides.get(parameter.name, parameter.default)
        save = partial(review.change_parameter, method.name, parameter)
        binding = bind_widget(f"{method.name}-{parameter.name}", value, save)
        st.number_input(parameter.title, parameter.low, parameter.high, value, **binding)
