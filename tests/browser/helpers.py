"""The Search page, as the tests drive it."""

import csv
import os
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.helpers import wait_until


def wait_for_routes(page, routes, count=1):
    """Playwright calls a route's handler only while it is itself being waited on."""
    wait_until(lambda: page.wait_for_timeout(1) or len(routes) >= count)


class Board:
    def __init__(self, page):
        self.page, self.node, self.tiles = page, page.locator(".board"), page.locator(".tile")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tile(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def names(self):
        self.tiles.first.wait_for()
        return self.tiles.evaluate_all("tiles => tiles.map(tile => tile.ariaLabel)")

    def mark(self, name, relevant=True):
        self.tile(name).locator(".yes" if relevant else ".no").click()

    def expect_marks(self, relevant, irrelevant):
        counts = f"{relevant} relevant{irrelevant} irrelevant"
        expect(self.page.locator(".counts")).to_have_text(counts)
        expect(self.node).to_have_attribute("data-saved", "true")

    @contextmanager
    def redrawn(self):
        before = self.node.get_attribute("data-screen")
        yield
        expect(self.node).not_to_have_attribute("data-screen", before)
        expect(self.node).to_have_attribute("aria-busy", "false")

    def press(self, name):
        with self.redrawn():
            self.button(name).click()

    def menu(self):
        """Open the menu that says where the tab is."""
        self.page.get_by_test_id("stPopoverButton").first.click()

    def select(self, label, option):
        self.page.bring_to_front()
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def method(self, title):
        with self.redrawn():
            self.page.get_by_role("radio", name=title).click()

    def new_search(self):
        self.menu()
        self.press("New search")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()

    def rename(self, name):
        self.menu()
        self.page.get_by_text("Rename or delete").click()
        (field := self.page.get_by_label("Name", exact=True)).fill(name)
        field.press("Enter")  # the button moves while its section unfolds
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()

    def delete_search(self):
        self.menu()
        self.page.get_by_text("Rename or delete").click()
        self.page.get_by_text("No photo is touched").click()
        self.press("Delete search")

    @contextmanager
    def options(self):
        self.button("Options").click()
        yield
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()

    def type_words(self, words):
        self._enter("What are you looking for?", words)

    def reword(self, words):
        with self.options():
            self._enter("Words of this search", words)

    def filter(self, text):
        with self.options():
            self._enter("File name contains", text)

    def type_date(self, label, text):
        self.page.get_by_role("spinbutton", name=f"year, {label}").click()
        self.page.keyboard.type(text.replace("-", ""))
        self.page.keyboard.press("Enter")

    def _enter(self, label, text):
        self.page.get_by_label(label).fill(text)
        with self.redrawn():
            self.page.keyboard.press("Enter")

    def another_tab(self):
        other = Board(self.page.context.new_page())
        other.page.goto(self.page.url)
        other.tiles.first.wait_for()
        return other

    def matches(self):
        """Return the names above the divider."""
        above = self.page.locator(".grid").first.locator(".tile")
        return above.evaluate_all("tiles => tiles.map(tile => tile.ariaLabel)")

    def download(self):
        """Finish an export that the dialog is set up for, and return the file."""
        self.button("Prepare the download").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name="Download").click()
        return download.value.path()

    def downloaded_names(self):
        rows = csv.DictReader(self.download().read_text("utf-8-sig").splitlines())
        return [os.path.basename(row["path"]) for row in rows]

    def rank_discs(self):
        for name in ("000-disc.png", "003-disc.png", "006-disc.png"):
            self.mark(name)
        self.mark("001.png", relevant=False)
        self.press("Find similar")

    def outlined(self, name):
        """Return which of 50 x 50 points of a tile's photo lie within its drawn outline."""
        script = """path => [...Array(50).keys()].map(y => [...Array(50).keys()].map(
            x => path.isPointInFill(new DOMPoint(20 * x + 10, 20 * y + 10))))"""
        return self.tile(name).locator(".outline").evaluate(script)


class View:
    """The large view."""

    def __init__(self, board):
        self.board, self.page, self.node = board, board.page, board.page.locator("dialog[open]")

    def at(self, x, y):
        frame = self.node.locator(".stage .photo").bounding_box()
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    def click(self, x, y, holding=None):
        if holding:
            self.page.keyboard.down(holding)
        self.page.mouse.click(*self.at(x, y))
        if holding:
            self.page.keyboard.up(holding)
        self.settle()

    def drag(self, box):
        self.page.mouse.move(*self.at(*box[:2]))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*box[2:]), steps=3)
        self.page.mouse.up()
        self.settle()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def settle(self):
        expect(self.node).to_have_attribute("aria-busy", "false")
        expect(self.board.node).to_have_attribute("data-saved", "true")

    @property
    def name(self):
        return self.node.locator("header .name").inner_text().rpartition("/")[2]
