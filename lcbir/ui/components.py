"""The app's two browser components. Their sources are in web/."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from lcbir.ui.errors import explained

SCRIPTS = {
    "board": ("dom.js", "marks.js", "tiles.js", "inspector.js", "board.js"),
    "uploader": ("dom.js", "uploader.js"),
}


@cache
def _component(name: str) -> Any:
    def read(*files: str) -> str:
        return "\n".join((Path(__file__).parent / "web" / f).read_text("utf-8") for f in files)

    css, js = read("common.css", f"{name}.css"), read(*SCRIPTS[name])
    return st.components.v2.component(f"lcbir_{name}", css=css, js=js)


def board(data: dict[str, Any], on_action: Callable[[dict[str, Any]], None]) -> None:
    """Draw the grid of photos; `on_action` runs first whenever it asks for something new."""

    def changed() -> None:
        if action := st.session_state["board"].get("action"):
            with explained():
                on_action(action)

    _component("board")(key="board", data=data, on_action_change=changed)


def uploader(key: str, prompt: str, *, folders: bool) -> str | None:
    """Draw a drop zone, and return the batch's id in the run after an upload ends."""
    data = {"prompt": prompt, "folders": folders}
    batch: str | None = _component("uploader")(
        key=key, data=data, on_batch_change=lambda: None
    ).batch
    return batch
