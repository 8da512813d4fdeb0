"""The app's own browser components. Their scripts and style sheets are in `ui/web/`."""

from functools import cache
from typing import Any

import streamlit as st

from lcbir._review.state import GridUpdate
from lcbir.ui.server.routes import WEB_FOLDER

# Streamlit takes a component's script as text, which cannot import its neighbours by itself.
LOADER_SCRIPT = """
const module = await import(new URL("_lcbir/web/{script}", document.baseURI));
export default module.default;
"""


def show_grid(update: GridUpdate) -> None:
    """Draw the grid of photos. It acts through the routes, and may ask for nothing but a rerun."""
    component = _register(
        "grid", "grid/grid.js", "grid/grid.css", "editor/editor.css", "editor/clip_panel.css"
    )
    component(key="grid", data=update.to_json_data(), on_rerun_change=_do_nothing)


def show_uploader(key: str, prompt: str, collection_key: str = "") -> str | None:
    """Draw a drop zone, and return the batch's id in the run after an upload ends.

    With a collection's key, the batch is indexed there, wherever the tab has gone meanwhile.
    """
    component = _register("uploader", "uploader/uploader.js", "uploader/uploader.css")
    data = {"prompt": prompt, "collection": collection_key}
    result = component(key=key, data=data, on_batch_change=_do_nothing)
    return str(result.batch) if result.batch else None


def show_page_frame() -> None:
    """Style the page, and let it follow a server that restarts."""
    st.html(WEB_FOLDER / "page" / "page.css")
    with st.container(key="hidden"):
        component = _register("connection", "page/connection.js")
        component(key="connection", on_rerun_change=_do_nothing)


@cache
def _register(name: str, script: str, *style_sheets: str) -> Any:
    """Register a component with Streamlit, once, and return the function that draws it."""
    sheets = (WEB_FOLDER / sheet for sheet in ("common/common.css", *style_sheets))
    css = "\n".join(sheet.read_text("utf-8") for sheet in sheets)
    js = LOADER_SCRIPT.format(script=script)
    return st.components.v2.component(f"lcbir_{name}", css=css, js=js)


def _do_nothing() -> None:
    """Stand in for a callback, without which Streamlit would not listen for a trigger."""
