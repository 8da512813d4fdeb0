"""How quickly the app answers a click in Chromium, beside a Streamlit page with one button."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Locator, Page

from benchmarks.rounds import make_marked_search
from benchmarks.synthetic import BenchmarkData, Figures
from segmentation.models import DETECTOR, SAM, Inference
from tests.browser.server import Server, launch_chromium

# The size of the collection that is reviewed.
N_PHOTOS = 1000
# With this threshold every tile is a match, so objects are being found during every click.
LOW_THRESHOLD = -1.0
# Each time is the median of this many clicks.
N_CLICKS = 15
# The page comes to rest for this long before each click.
PAUSE_MILLISECONDS = 400

ONE_BUTTON_PAGE = """
import streamlit as st
st.session_state.n = st.session_state.get("n", 0) + st.button("Press")
st.text(f"pressed {st.session_state.n}")
"""

# Clicks a button, and returns the milliseconds until the frame that shows its effect is painted.
TIME_CLICK = """async (button, condition) => {
  const isDone = eval(condition)(button.getRootNode());
  const started = performance.now();
  button.click();
  do await new Promise(requestAnimationFrame); while (!isDone());
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - started;
}"""

# Intercepting the requests with Playwright would turn the browser's cache off.
NEVER_ASK_FOR_OBJECTS = """
  const send = fetch;
  window.fetch = (url, options) =>
    `${url}`.includes("_lcbir/objects") ? new Promise(() => {}) : send(url, options);
"""

# The conditions. Each is given the button's root before the click, and returns an `isDone`.
COUNT_HAS_CHANGED = """root => {
  const readCount = () => root.querySelector("[data-testid=stText]").textContent;
  const before = readCount();
  return () => readCount() !== before;
}"""
MARK_IS_SHOWN = "root => () => root.querySelector('.tile').dataset.mark === 'no'"
MARK_IS_SAVED = "root => () => root.querySelector('.grid').dataset.saved === 'true'"
NEW_PHOTOS_ARE_SHOWN = """root => {
  const grid = root.querySelector(".grid");
  const before = grid.dataset.screen;
  return () => grid.dataset.screen !== before &&
    [...root.querySelectorAll(".tile img")].every((image) => image.complete);
}"""


class ClickTimes(NamedTuple):
    """The median milliseconds to show a mark, to save one, and to show a new ranking."""

    mark: float
    saved_mark: float
    rerank: float


def measure(data: BenchmarkData) -> Figures:
    """Yield the time of the one button, and those of the app's clicks as multiples of it."""
    search = make_marked_search(data.index_real("thousand", data.photos[:N_PHOTOS]), seed=0)
    search.threshold = LOW_THRESHOLD
    Inference("cpu").download([DETECTOR, SAM])
    environment = os.environ | {"LCBIR_HOME": str(data.home)}
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 850})
        one_button = _time_one_button(page)
        with Server(env=environment, stdout=subprocess.DEVNULL) as server:
            page.goto(f"{server.url}/?collection=thousand")  # it opens the newest search
            page.locator(".tile[data-objects]:not([data-objects='0'])").first.wait_for()
            times = _time_review(page)
            page.add_init_script(NEVER_ASK_FOR_OBJECTS)
            page.reload()
            without_objects = _time_review(page)
    yield "one_button_milliseconds", one_button
    yield "mark_vs_one_button", times.mark / one_button
    yield "saved_mark_vs_one_button", times.saved_mark / one_button
    yield "rerank_vs_one_button", times.rerank / one_button
    yield "rerank_vs_one_button_without_objects", without_objects.rerank / one_button


def _time_one_button(page: Page) -> float:
    """Return the median milliseconds that the simplest Streamlit page takes to answer a click."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "one_button.py"
        script.write_text(ONE_BUTTON_PAGE)
        command = f"-m streamlit run {script} --server.headless true --server.port"
        # From the project's root, so that the baseline has the app's own Streamlit settings.
        with Server(command, cwd=Path(__file__).parents[1], stdout=subprocess.DEVNULL) as server:
            page.goto(server.url)
            page.get_by_text("pressed 0").wait_for()
            button = page.get_by_role("button", name="Press")
            times = [_time_click(button, COUNT_HAS_CHANGED) for _ in range(N_CLICKS)]
    return statistics.median(times)


def _time_review(page: Page) -> ClickTimes:
    """Time some rounds, each of which marks the two best photos irrelevant and re-ranks."""
    irrelevant_buttons = page.locator(".tile .no")
    rerank_button = page.get_by_role("button", name="Re-rank")
    marks, saved_marks, reranks = [], [], []
    for _ in range(N_CLICKS):
        marks.append(_time_click(irrelevant_buttons.nth(0), MARK_IS_SHOWN))
        saved_marks.append(_time_click(irrelevant_buttons.nth(1), MARK_IS_SAVED))
        reranks.append(_time_click(rerank_button, NEW_PHOTOS_ARE_SHOWN))
    return ClickTimes(*map(statistics.median, (marks, saved_marks, reranks)))


def _time_click(button: Locator, condition: str) -> float:
    button.page.wait_for_timeout(PAUSE_MILLISECONDS)
    return float(button.evaluate(TIME_CLICK, condition))
