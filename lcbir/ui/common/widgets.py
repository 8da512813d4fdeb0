"""Binding a widget to a value that is saved elsewhere, and that other tabs may change."""

from collections.abc import Callable
from typing import Any, TypedDict

import streamlit as st

from lcbir.ui.common.messages import show_errors


class WidgetBinding(TypedDict):
    """Keyword arguments for a Streamlit widget."""

    key: str
    on_change: Callable[[], None]


def bind_widget(name: str, value: object, save: Callable[[Any], None]) -> WidgetBinding:
    """Return the arguments that make a widget, which starts with `value`, `save` any change.

    The widget gets a new key, and so is made anew, whenever the value changes. Setting a widget's
    state instead would miss one that is in a closed menu.
    """
    state_key = f"{name}-binding"
    last_value, version = st.session_state.get(state_key, (value, 0))
    if last_value != value:
        version += 1
    st.session_state[state_key] = value, version
    widget_key = f"{name}-{version}"

    def on_change() -> None:
        st.session_state[state_key] = value, version + 1  # so it reverts if the change is refused
        with show_errors():
            save(st.session_state[widget_key])

    return {"key": widget_key, "on_change": on_change}
