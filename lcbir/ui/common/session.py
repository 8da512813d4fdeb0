"""How a page reaches the server's state. `app.py` hands it to each tab's session."""

import streamlit as st

from lcbir.ui.server.state import ServerState

SESSION_KEY = "server"


def attach_server(server: ServerState) -> None:
    """Give the server's state to this tab, before any of its pages runs."""
    st.session_state[SESSION_KEY] = server


def get_server() -> ServerState:
    """Return the server's state. Call it from a page or a callback, and not from a job's thread."""
    server: ServerState = st.session_state[SESSION_KEY]
    return server
