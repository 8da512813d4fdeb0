"""The app's browser components. Their sources are in web/."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from lcbir._core.errors import GoneError
from lcbir.ui.common.messages import explained

WEB = Path(__file__).parents[1] / "web"
# Streamlit takes a component's script as text, which cannot import its neighbours by itself.
LOADER = """
const module = await import(new URL("_lcbir/web/{}.js", document.baseURI));
export default module.default;
"""


@cache
def _component(name: str, *parts: str) -> Any:
    sheets = (WEB / f"{sheet}.css" for sheet in ("common", name, *parts))
    css = "\n".join(sheet.read_text("utf-8") for sheet in sheets if sheet.exists())
    return st.components.v2.component(f"lcbir_{name}", css=css, js=LOADER.format(name))


def board(data: dict[str, Any], on_action: Callable[[dict[str, Any]], None]) -> None:
    """Draw the grid of photos; `on_action` runs first whenever it asks for something new."""

    def changed() -> None:
        if action := st.session_state["board"].get("action"):
            with explained(), suppress(GoneError):  # the page will say that
                on_action(action)

    _component("board", "inspector")(key="board", data=data, on_action_change=changed)


def uploader(key: str, prompt: str, collection: str = "") -> str | None:
    """Draw a drop zone, and return the batch's id in the run after an upload ends.

    With a `collection`'s key, the batch is indexed there, wherever the tab has gone meanwhile.
    """
    data = {"prompt": prompt, "collection": collection}
    shown = _component("uploader")(key=key, data=data, on_batch_change=lambda: None)
    return str(shown.batch) if shown.batch else None


def page_frame() -> None:
    """Style the page, and let it follow a server that restarts."""
    st.html(WEB / "page.css")
    with st.container(key="unseen"):
        _component("connection")(key="connection", on_rerun_change=lambda: None)
