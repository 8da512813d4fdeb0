"""The app's pages, as the journeys drive them."""

import csv
import os
import re
import time
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.helpers import ROOT, wait_until

SCREENSHOTS = ROOT / "screenshots"
WORDS_FIELD = "What are you looking for?"
WAIT_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
FETCH_PROBE = "fetch('probe', {cache: 'no-store'}).then(reply => reply.status, () => null)"
LIST_NAMES = "tiles => tiles.map(tile => tile.ariaLabel)"


class Tab:
    """A browser tab on the app. `page` is Playwright's."""

    def __init__(self, page):
        self.page = page
        self.grid = page.locator(".grid")
        self.tiles = page.locator(".tile")
        self.hint = page.locator(".hint")
        self.large_view = LargeView(self)

    # Any page.

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def expect_text(self, text):
        expect(self.page.get_by_text(text)).to_be_visible()

    def follow_link(self, name):
        self.page.get_by_role("link", name=name).click()

    def select(self, label, option):
        self.page.bring_to_front()
        field = self.page.get_by_role("combobox", name=label)
        field.scroll_into_view_if_needed()
        self.page.evaluate(WAIT_TWO_FRAMES)  # the event of a scroll comes late, and closes the list
        field.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click_twice(self, x, y):
        """Click at a point twice. The clicks are stamped 0.4 s apart, however busy the machine."""
        mouse, first = self.page.context.new_cdp_session(self.page), time.time()
        for stamp in (first, first + 0.4):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
                mouse.send("Input.dispatchMouseEvent", event | {"timestamp": stamp})
            self.page.wait_for_timeout(400)

    def intercept(self, pattern, handler, times=None):
        """Have a handler take the requests that match a pattern, from the very next one on.

        Chromium starts to intercept a page's requests only some time after it is told to, so this
        waits until one of its own is caught.
        """
        if self.page.url != "about:blank":  # a page that loads later is intercepted from its start
            self.page.route("**/probe", lambda route: route.fulfill(status=204))
            wait_until(lambda: self.page.evaluate(FETCH_PROBE) == 204)
        self.page.route(pattern, handler, times=times)

    def hold_requests(self, route_name, times=None):
        """Return a list that gathers the requests to a route, which wait until they are let go."""
        held = []
        self.intercept(f"**/_lcbir/{route_name}*", lambda route: held.append(route), times)
        return held

    @contextmanager
    def failing_requests(self, route_name):
        self.intercept(f"**/_lcbir/{route_name}*", lambda route: route.abort())
        yield
        self.page.unroute(f"**/_lcbir/{route_name}*")

    def return_to_tab(self):
        """Act as a user who comes back to the tab, which then fetches what others have marked."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def wait_until(self, condition):
        """Wait for a condition. Playwright calls handlers only while it is itself waited on."""
        wait_until(lambda: self.page.wait_for_timeout(1) or condition())

    def save_screenshot(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png")

    # The grid.

    def open(self, url):
        """Go to a Search page, and wait for its tiles."""
        self.page.goto(url)
        self.tiles.first.wait_for()

    def duplicate(self):
        """Return another tab on the same search."""
        other = Tab(self.page.context.new_page())
        other.open(self.page.url)
        self.page.bring_to_front()
        return other

    def tile(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def list_names(self):
        self.tiles.first.wait_for()
        return self.tiles.evaluate_all(LIST_NAMES)

    def list_matches(self):
        """Return the names above the threshold."""
        return self.page.locator(".rows").first.locator(".tile").evaluate_all(LIST_NAMES)

    def list_marks(self, count):
        """Return "yes", "no" or "" for each of the first tiles."""
        return self.tiles.evaluate_all("tiles => tiles.map(tile => tile.dataset.mark)")[:count]

    def read_outline(self, name):
        """Return which of 50 x 50 points of a tile's photo lie within its drawn outline."""
        script = """path => [...Array(50).keys()].map(y => [...Array(50).keys()].map(
            x => path.isPointInFill(new DOMPoint(20 * x + 10, 20 * y + 10))))"""
        return self.tile(name).locator(".outline").evaluate(script)

    def mark(self, name, relevant=True):
        self.tile(name).locator(".yes" if relevant else ".no").click()

    def expect_marks(self, relevant, irrelevant):
        counts = f"{relevant} relevant{irrelevant} irrelevant"
        expect(self.page.locator(".counts")).to_have_text(counts)
        expect(self.grid).to_have_attribute("data-saved", "true")

    @contextmanager
    def redrawn(self):
        """Wait, after the block, for the grid to show a new screen."""
        before = self.grid.get_attribute("data-screen")
        yield
        expect(self.grid).not_to_have_attribute("data-screen", before)
        expect(self.grid).to_have_attribute("aria-busy", "false")

    def press(self, name):
        """Click a button that leads to a new screen."""
        with self.redrawn():
            self.button(name).click()

    def reject_rest(self, answer="All|Mark it"):
        """Reject the rest of the page. The answer is for the question about its matches, if any."""
        self.page.get_by_role("button", name="The rest of this page").click()
        if self.button("Cancel").is_visible():
            self.page.locator(".reject-rest").get_by_text(re.compile(answer)).click()
        expect(self.grid).to_have_attribute("data-saved", "true")

    def enter_grid(self):
        self.press_keys("Escape")
        expect(self.grid).to_contain_class("has-keys")

    def rank_discs(self):
        """Mark three paintings with the disc and one without, and rank the rest."""
        for name in ("000-disc.png", "003-disc.png", "006-disc.png"):
            self.mark(name)
        self.mark("001.png", relevant=False)
        self.press("Find similar")

    # The controls above the grid.

    def toggle_location_menu(self):
        self.page.get_by_test_id("stPopoverButton").first.click()

    def start_search(self):
        self.toggle_location_menu()
        self.press("New search")
        self._wait_for_menu_to_close()

    def rename_search(self, name):
        self.toggle_location_menu()
        self.page.get_by_text("Rename or delete").click()
        field = self.page.get_by_label("Name", exact=True)
        field.fill(name)
        field.press("Enter")  # the button moves while its section unfolds
        self._wait_for_menu_to_close()

    def delete_search(self):
        self.toggle_location_menu()
        self.page.get_by_text("Rename or delete").click()
        self.page.get_by_text("No photo is touched").click()
        self.press("Delete search")

    def expect_search_name(self, name):
        self.toggle_location_menu()
        expect(self.page.get_by_role("combobox", name="Saved searches")).to_have_value(name)
        self.toggle_location_menu()
        self._wait_for_menu_to_close()

    def choose_method(self, title):
        with self.redrawn():
            self.page.get_by_role("radio", name=title).click()

    @contextmanager
    def options(self, title="Filter"):
        """Keep one tab of the Options menu open during the block."""
        self.button("Options").click()
        self.page.get_by_role("tab", name=title).click()
        yield
        self.press_keys("Escape")
        self._wait_for_menu_to_close()

    def enter(self, label, text):
        """Fill a field and press Enter, which leads to a new screen."""
        self.page.get_by_label(label, exact=True).fill(text)
        with self.redrawn():
            self.press_keys("Enter")

    def type_words(self, words):
        self.enter(WORDS_FIELD, words)

    def filter_by_name(self, text):
        with self.options():
            self.enter("File name contains", text)

    # The Export dialog.

    @contextmanager
    def export_dialog(self, *choices):
        """Keep the dialog open during the block, with the options of some titles chosen."""
        self.button("Export").click()
        dialog = self.page.get_by_role("dialog")
        for choice in choices:
            dialog.get_by_text(choice).first.click()
        yield
        dialog.get_by_role("button", name="Close").click()
        expect(dialog).to_be_hidden()

    def download(self):
        """Finish the export that the dialog is set up for, and return its file."""
        self.button("Prepare the download").click()
        with self.page.expect_download() as download:
            self.follow_link("Download")
        return download.value.path()

    def download_names(self):
        rows = csv.DictReader(self.download().read_text("utf-8-sig").splitlines())
        return [os.path.basename(row["path"]) for row in rows]

    # The Collections page.

    def add_folder(self, path):
        self.page.get_by_placeholder("~/Pictures").fill(str(path))
        self.button("Add folder").click()

    def _wait_for_menu_to_close(self):
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()


class LargeView:
    """A tab's large view. Points and boxes are in fractions of its photo."""

    def __init__(self, tab):
        self.tab = tab
        self.page = tab.page
        self.node = tab.page.locator("dialog[open]")
        self.objects = self.node.locator(".stage .object")
        self.advice = self.node.get_by_role("status")

    @property
    def name(self):
        return self.node.locator("header .name").inner_text().rpartition("/")[2]

    def button(self, name):
        return self.node.get_by_role("button", name=name, exact=True)

    def open(self, tile):
        tile.locator(".frame").click()
        self.settle()

    def close(self):
        self.button("Close").click()
        expect(self.node).to_have_count(0)

    def rerank(self):
        with self.tab.redrawn():
            self.button("Re-rank").click()

    def list_boxes(self):
        """Return the box of each object on show.

        One script both finds and measures them, as an outline that arrives replaces their elements.
        """
        script = """view => [...view.querySelectorAll(".stage .object rect")]
            .map(rect => rect.getBBox())
            .map(({ x, y, width, height }) => [x, y, x + width, y + height].map(n => n / 1000))"""
        return self.node.evaluate(script)

    def to_pixels(self, x, y):
        frame = self.node.locator(".stage .photo").bounding_box()
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    def click(self, x, y, holding=None):
        if holding:
            self.page.keyboard.down(holding)
        self.page.mouse.click(*self.to_pixels(x, y))
        if holding:
            self.page.keyboard.up(holding)
        self.settle()

    def drag(self, box):
        self.page.mouse.move(*self.to_pixels(*box[:2]))
        self.page.mouse.down()
        self.page.mouse.move(*self.to_pixels(*box[2:]), steps=3)
        self.page.mouse.up()
        self.settle()

    def press_keys(self, *keys):
        self.tab.press_keys(*keys)
        self.settle()

    def settle(self):
        """Wait until nothing is being outlined or saved."""
        expect(self.node).to_have_attribute("aria-busy", "false")
        expect(self.tab.grid).to_have_attribute("data-saved", "true")


def find_centre(locator):
    """Return the middle of an element, in pixels."""
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
