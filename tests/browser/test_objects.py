"""Objects on the grid, and correcting them in the large view."""

import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.board import Board, View, wait_for_routes
from tests.helpers import discs, shapes, windmills

FIRST, SECOND = (0.1, 0.2, 0.3, 0.5), (0.5, 0.4, 0.7, 0.7)


@pytest.fixture
def drawing(samples, server, page, tmp_path):
    """The large view of some painted shapes, and a way to read what is saved of them."""
    shapes().save(tmp_path / "shapes.png")
    samples.add(tmp_path / "shapes.png")
    page.goto(f"{server.url}/?collection=samples")
    (board := Board(page)).tiles.first.wait_for()
    board.filter("shapes")
    page.keyboard.press("o")
    return View(board), lambda: [one.box for one in samples.search("Search 1").marks()[0].objects]


def near(*boxes):
    return [pytest.approx(box, abs=0.015) for box in boxes]


def test_tiles_get_objects_and_one_key_accepts_them(samples, server, page):
    search, held = windmills(samples), []
    page.route("**/_lcbir/objects*", lambda route: held.append(route))
    page.goto(f"{server.url}/?collection=samples")
    board = Board(page)
    names, view = board.names(), View(board)
    expect(board.tiles.first.locator(".outline")).to_be_visible()  # the page has not waited
    board.tiles.nth(4).locator(".frame").click()
    page.keyboard.press("a")
    expect(view.node.get_by_text("Still outlining")).to_be_visible()
    wait_for_routes(page, held, 2)
    asked = [route.request.post_data_json for route in held]
    assert [
        (samples.photos([one["id"]])[0].location.path.name, one["urgent"]) for one in asked
    ] == [
        (names[0], False),
        (names[4], True),
    ]
    page.unroute_all(behavior="ignoreErrors")
    for name in names[4:6]:
        view.settle()
        assert view.name == name
        view.keys("Enter")
    board.expect_marks(5, 2)
    assert {one.source for mark in search.marks()[-2:] for one in mark.objects} == {"confirmed"}
    view.keys("z")
    expect(view.node.locator("header")).to_contain_text(names[5])
    expect(view.node.locator(".object.predicted").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(board.tiles.first).not_to_have_attribute("data-objects", "0")
    expect(board.tiles.nth(4).locator(".outline.saved")).to_be_visible()


def test_objects_wait_for_a_new_screen_and_then_go_on(paintings, painted, server, page):
    asked, screens = [], []
    discs(paintings, painted)
    page.route("**/_lcbir/objects*", lambda route: asked.append(route))
    page.route("**/_lcbir/screen*", lambda route: screens.append(route))
    page.goto(f"{server.url}/?collection={paintings.directory.name}")
    board = Board(page)
    wait_for_routes(page, asked)
    with board.redrawn():
        board.button("Re-rank").click()
        wait_for_routes(page, screens)
        asked[0].fulfill(json={"objects": None, "notice": ""})
        page.wait_for_timeout(1500)
        assert len(asked) == 1
        screens[0].continue_()
    wait_for_routes(page, asked, 2)
    before, after = (route.request.post_data_json for route in asked)
    assert before["id"] == after["id"]
    assert before["ranking"] != after["ranking"]


def test_the_mouse_makes_changes_and_removes_objects(drawing):
    view, saved = drawing
    view.click(0.2, 0.35)
    view.drag((0.48, 0.37, 0.705, 0.73))
    assert saved() == near(FIRST, SECOND)
    view.click(0.78, 0.55, "Shift")
    assert saved() == near(FIRST, (0.5, 0.4, 0.833, 0.7))
    view.click(0.78, 0.55, "Alt")
    assert saved() == near(FIRST, SECOND)
    view.click(0.2, 0.35)
    view.drag((0.3, 0.5, 0.4, 0.6))
    assert saved() == near((0.1, 0.2, 0.4, 0.6), SECOND)
    view.drag((0.2, 0.35, 0.25, 0.3))
    assert saved() == near((0.15, 0.15, 0.45, 0.55), SECOND)
    view.keys("Delete", "s")
    view.drag(loose := (0.05, 0.1, 0.33, 0.55))
    assert saved() == near(SECOND, loose)
    view.keys("z", "z")
    expect(view.node.locator(".object")).to_have_count(2)
    view.settle()
    assert saved() == near((0.15, 0.15, 0.45, 0.55), SECOND)


def test_the_keys_alone_zoom_pan_and_correct(drawing, page):
    view, saved = drawing
    view.keys("c", *"lllllkk", "c")
    assert saved()[0][:2] == pytest.approx(SECOND[:2], abs=0.015)
    before = saved()[0]
    view.keys("j", "Shift+K")
    assert np.subtract(saved()[0], before) == pytest.approx([-0.02, 0, -0.02, 0.02], abs=0.002)
    view.keys("Delete", "1")
    expect(view.node.locator(".zoom")).to_have_text("100%")
    page.wait_for_function(
        "image => image.naturalWidth === 3000",
        arg=view.node.locator(".stage img").last.element_handle(),
    )
    view.keys(*["Shift+ArrowRight", "Shift+ArrowUp"] * 5)
    view.click(0.904, 0.1545)
    assert saved() == [pytest.approx((0.9, 0.15, 0.9083, 0.1595), abs=0.001)]
    view.keys("0")
    assert 0 < view.at(0, 0)[0] < view.at(1, 1)[0] < 1366


def test_edits_that_outrun_the_server_still_change_one_object(drawing, page):
    view, saved = drawing
    view.click(0.2, 0.35)
    held = []
    page.route("**/_lcbir/point*", lambda route: held.append(route), times=1)
    page.keyboard.press("l")
    page.keyboard.down("l")
    wait_for_routes(page, held)
    held[0].continue_()
    view.settle()
    page.keyboard.up("l")
    view.settle()
    assert saved() == near((0.14, 0.2, 0.34, 0.5))
    view.keys("l", "Delete")
    expect(view.node.locator(".object")).to_have_count(0)


def test_overlapping_proposals_are_removed_one_by_one(paintings, painted, server, page):
    search, boxes = discs(paintings, painted), [(0.1, 0.1, 0.6, 0.6), (0.12, 0.12, 0.62, 0.62)]
    found = [{"box": box, "outline": "", "source": "predicted", "quick": False} for box in boxes]
    page.route("**/_lcbir/objects*", lambda r: r.fulfill(json={"objects": found, "notice": ""}))
    page.goto(f"{server.url}/?collection=paintings")
    (board := Board(page)).tiles.first.wait_for()
    View(board).keys("o")
    expect(page.locator(".stage .object")).to_have_count(2)
    View(board).keys("ArrowDown", "Delete")
    expect(page.locator(".stage .object")).to_have_count(1)
    View(board).keys("ArrowRight", "ArrowLeft", "z")
    expect(page.locator(".stage .object")).to_have_count(2)
    View(board).keys("ArrowDown", "Delete", "p")
    expect(page.locator(".stage .object")).to_have_count(2)
    View(board).keys("ArrowDown", "Delete")
    expect(page.locator(".stage .object")).to_have_count(1)
    page.keyboard.press("y")  # what was deleted must not be predicted again
    board.expect_marks(4, 1)
    assert search.marks()[-1].boxes == (boxes[1],)


def test_an_object_from_another_tab_is_kept_and_a_mark_turned_back_has_its_own(
    drawing, samples, tmp_path
):
    view, saved = drawing
    samples.search("Search 1").mark(tmp_path / "shapes.png", box=SECOND)
    view.click(0.2, 0.35)
    assert saved() == near(SECOND, FIRST)
    view.keys("n", "Escape", "o")
    view.node.get_by_role("button", name="Relevant", exact=True).click()
    expect(view.node.locator(".object.drawn")).to_have_count(2)


def test_a_box_is_saved_even_if_it_cannot_be_outlined(drawing, page):
    view, saved = drawing
    page.route("**/_lcbir/point*", lambda route: route.abort())
    view.drag(FIRST)
    assert saved() == near(FIRST)
    expect(view.node.get_by_text("does not answer")).to_be_visible()


def test_a_correction_confirms_nothing_else_and_another_tab_sees_it(
    paintings, painted, server, page
):
    search = discs(paintings, painted)
    page.goto(f"{server.url}/?collection=paintings")
    Board(page).names()
    other = Board(page).another_tab()
    page.bring_to_front()
    view = View(board := Board(page))
    name = board.names()[0]
    view.page.keyboard.press("o")
    view.settle()
    view.drag((0.05, 0.05, 0.2, 0.3))
    assert [one.source for one in search.marks()[-1].objects] == ["drawn"]
    view.keys("a")
    assert [one.source for one in search.marks()[-1].objects] == ["drawn", "confirmed"]
    other.mark(other.names()[5], relevant=False)
    expect(other.tile(name)).to_have_attribute("data-objects", "2")


def test_the_large_view_goes_on_to_the_next_page(samples, server, page):
    page.goto(f"{server.url}/?collection=samples")
    view = View(board := Board(page))
    last = board.names()[-1]
    board.tile(last).locator(".frame").click()
    for key, place in (("ArrowRight", 0), ("ArrowLeft", -1)):
        with board.redrawn():
            page.keyboard.press(key)
        assert view.name == board.names()[place]
    assert view.name == last


def test_the_dialog_exports_a_data_set(paintings, painted, server, page):
    paintings.search("blocks").mark(painted / "002.png", box=FIRST)
    discs(paintings, painted)
    page.goto(f"{server.url}/?collection=paintings")
    (board := Board(page)).tiles.first.wait_for()
    board.button("Export").click()
    page.get_by_text("A data set for training").click()
    page.get_by_role("combobox", name="Classes").click()
    page.get_by_role("option", name="blocks").click()
    page.get_by_text("Held out for validation").click()
    expect(page.get_by_text("4 photos of these classes")).to_be_visible()
    with zipfile.ZipFile(board.download()) as archive:
        document = json.loads(archive.read("annotations/instances_train.json"))
    assert [one["name"] for one in document["categories"]] == ["discs", "blocks"]
    expect(page.get_by_text("There is no 'blocks' in val")).to_be_visible()
