"""Widgets that show something saved."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lcbir.ui.common.messages import explained


def showing(name: str, value: object, save: Callable[[Any], None]) -> dict[str, Any]:
    """Return the arguments that make a widget save a change to the value that it starts with.

    It is made anew whenever that value changes. Setting a widget's state would miss one that is in
    a closed menu.
    """
    shown, times = st.session_state.get(f"{name}-shown", (value, 0))
    st.session_state[f"{name}-shown"] = value, (times := times + (shown != value))
    key = f"{name}-{times}"

    def changed() -> None:
        st.session_state[f"{name}-shown"] = value, times + 1  # in case it is refused
        with explained():
            save(st.session_state[key])

    return {"key": key, "on_change": changed}
