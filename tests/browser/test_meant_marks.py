"""No mark that nobody meant, and a page that is true to its marks."""

import time

import pytest
from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.board import Board, View
from tests.browser.server import Server
from tests.helpers import configure, discs, photos


def states(board, count):
    return [board.tiles.nth(i).get_attribute("data-mark") for i in range(count)]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click_twice(page, x, y):
    """The clicks are stamped 0.4 s apart, however busy the machine is."""
    mouse, first = page.context.new_cdp_session(page), time.time()
    for stamp in (first, first + 0.4):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
            mouse.send("Input.dispatchMouseEvent", event | {"timestamp": stamp})
        page.wait_for_timeout(400)


def test_a_second_click_on_a_tile_or_one_on_an_irrelevant_photo_marks_nothing(board, page):
    view, box = View(board), board.tiles.nth(8).bounding_box()
    click_twice(page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    view.settle()
    board.expect_marks(0, 0)
    view.node.get_by_role("button", name="Irrelevant").click()
    view.node.locator("tr").nth(1).click()
    view.click(0.9, 0.9)
    expect(view.node.get_by_text("This photo is marked irrelevant")).to_be_visible()
    board.expect_marks(0, 1)


def test_marks_follow_their_search_through_a_rename_and_old_links_work(
    board, page, paintings, server
):
    board.new_search()
    other = board.another_tab()
    board.rename("discs")
    board.new_search()
    other.mark("000-disc.png")
    other.expect_marks(1, 0)
    assert [len(paintings.search(name).marks()) for name in ("discs", "Search 2")] == [1, 0]
    other.page.reload()
    other.expect_marks(1, 0)
    page.goto(f"{server.url}/?collection=paintings&search=discs")
    board.expect_marks(1, 0)


def test_a_refused_mark_holds_up_no_other(board, paintings, painted):
    paintings.remove(painted / "001.png")
    board.button("The rest of this page is irrelevant (30 photos)").click()
    board.expect_marks(0, 29)


def test_rejecting_the_rest_spares_what_was_marked_elsewhere(board, paintings, painted):
    paintings.search("Search 1").mark(painted / "001.png")
    board.button("The rest of this page is irrelevant (30 photos)").click()
    board.expect_marks(1, 29)


def test_keys_go_where_the_user_is(board, page, paintings):
    board.button("Undo").focus()
    while not board.tiles.nth(3).evaluate("tile => tile.matches(':focus')"):
        press(page, "Tab")
    press(page, "y")
    board.expect_marks(1, 0)
    assert states(board, 4) == ["", "", "", "yes"]
    with board.options():
        page.get_by_label("File name contains").wait_for()
        page.keyboard.type("sunny")
    board.expect_marks(1, 0)
    board.method("RW-SVM")
    press(page, "n")
    board.expect_marks(1, 1)
    board.new_search()
    press(page, "y")
    with board.redrawn():
        press(page, "Enter")
    assert (paintings.searches(), board.tiles.count()) == (["Search 2", "Search 1"], 29)


def test_the_cursor_follows_undo_which_says_what_it_took_back(board, page):
    press(page, *"nnn")
    board.expect_marks(0, 3)
    press(page, *"zzzy")
    board.expect_marks(1, 0)
    assert states(board, 3) == ["yes", "", ""]
    press(page, "z")
    expect(page.get_by_text(f"Took back “relevant” on {board.names()[0]}")).to_be_visible()


def test_undo_takes_back_a_mark_that_is_not_saved_yet(board, page, paintings):
    press(page, "n")
    board.expect_marks(0, 1)
    page.route("**/_lcbir/marks*", lambda route: route.abort())
    press(page, "y")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    press(page, "z")
    expect(board.tiles.nth(1)).to_have_attribute("data-mark", "")
    page.unroute_all()
    board.expect_marks(0, 1)
    assert [mark.relevant for mark in paintings.search("Search 1").marks()] == [False]


def test_one_key_too_many_marks_nothing(board, page):
    board.filter("01")
    count = board.tiles.count()
    press(page, *"y" * count, "n")
    board.expect_marks(count, 0)


def test_a_key_marks_no_photo_that_is_out_of_sight(board, page):
    page.set_viewport_size({"width": 1366, "height": 500})
    page.locator("footer").scroll_into_view_if_needed()
    press(page, "n")
    expect(board.tiles.first).to_have_class("tile")
    board.expect_marks(0, 0)


def test_a_double_click_marks_once_and_does_not_fall_through_a_menu(board, page):
    board.tile("001.png").locator(".yes").dblclick()
    board.expect_marks(1, 0)
    board.menu()
    board.button("New search").hover()
    box = board.button("New search").bounding_box()
    click_twice(page, box["x"] + 9, box["y"] + 9)
    expect(View(board).node).to_have_count(0)


def test_clicks_without_a_pointer_are_no_double_click(board):
    for name in ("001.png", "002.png"):
        board.tile(name).locator(".no").evaluate("button => button.click()")
    board.expect_marks(0, 2)


def test_a_placed_divider_takes_in_nothing_that_was_left_below(board, page):
    board.rank_discs()
    for key in ["ArrowRight"] * 9:
        page.keyboard.press(key)
    for _ in range(3):
        board.press("Fewer")
    expect(board.tiles.nth(9)).to_have_class("tile current")
    first, *above = board.matches()
    board.mark(first)
    board.mark(board.names()[-1])
    board.press("Re-rank")
    assert set(board.matches()) <= set(above)
    board.press("Reset")
    assert len(board.matches()) > len(above)


def test_counts_and_pages_stay_true_as_marks_change(samples, server, page):
    search = samples.search("many")
    for i, photo in enumerate(photos(samples)[:59]):
        search.mark(photo.id, i < 3)
    page.goto(f"{server.url}/?collection=samples")
    board = Board(page)
    board.mark(board.names()[-1], relevant=False)
    expect(page.locator(".hint")).to_contain_text("among 66 unmarked")
    more = page.get_by_title("See all the marks")
    assert int(more.inner_text()) + page.locator(".strip .frame").count() == 60
    with board.redrawn():
        more.click()
    first = board.names()
    for name in first[5:8]:
        board.mark(name, relevant=False)
    with board.redrawn():
        press(page, ".")
    assert len({*first, *board.names()}) == 60


def test_compare_counts_a_photo_once(board):
    board.rank_discs()
    board.press("Compare")
    distinct = len(set(board.names()))
    assert distinct < board.tiles.count()
    expect(board.page.locator("footer")).to_contain_text(f"({distinct} photos)")


def test_a_filter_shows_holds_for_marked_and_outlives_a_rename(board, page):
    board.rank_discs()
    board.filter("003")
    board.rename("discs")
    board.press("Marked")
    assert board.names() == ["003-disc.png"]
    board.button("Export").click()
    page.get_by_text("Marked photos", exact=True).click()
    expect(page.get_by_text("1 photo under the filter")).to_be_visible()
    assert board.downloaded_names() == ["003-disc.png"]
    press(page, "Escape")
    with board.redrawn():
        page.get_by_role("button", name="Only photos named “003”").click()
    assert len(board.names()) == 4
    with board.options():
        expect(page.get_by_label("File name contains")).to_have_value("")


def test_options_show_what_is_in_use(samples, server, page):
    search = samples.search("s")
    search.mark(photos(samples)[0].id)
    configure(search, method="rw-svm", match="appearance", parameters={"rw-svm": {"restart": 0.3}})
    page.goto(server.url)
    (board := Board(page)).tiles.first.wait_for()
    board.method("Whole image")
    expect(page.locator(".hint")).not_to_contain_text("click it")
    configure(search, match="content")
    board.method("RW-SVM")
    with board.options():
        expect(page.get_by_role("radio", name="What it is")).to_be_checked()
        page.get_by_text("Advanced").click()
        expect(page.get_by_label("Restart probability")).to_have_value("0.30")


@pytest.mark.parametrize("page", [{"has_touch": True}], indirect=True)
def test_a_finger_drags_the_divider_and_a_box(paintings, painted, server, page):
    def slide(start, end):
        for kind, points in (("Start", [start]), ("Move", [end]), ("Move", [end]), ("End", [])):
            page.wait_for_timeout(200)  # or it is a flick, which the next tap only stops
            touches = [{"x": x, "y": y} for x, y in points]
            finger.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
            )

    def middle(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    search, finger = discs(paintings, painted), page.context.new_cdp_session(page)
    page.goto(server.url)
    view = View(board := Board(page))
    with board.redrawn():
        slide(middle(page.locator(".divider b")), middle(board.tiles.nth(2)))
    assert len(board.matches()) == 3
    board.tiles.first.tap()
    view.settle()
    slide(view.at(0.1, 0.5), view.at(0.4, 0.9))
    board.expect_marks(4, 1)
    assert search.marks()[-1].boxes[0] == pytest.approx((0.1, 0.5, 0.4, 0.9), abs=0.01)


def test_undo_takes_back_a_move_of_the_divider_and_no_mark(paintings, painted, server, page):
    discs(paintings, painted)
    page.goto(server.url)
    board = Board(page)
    for _ in range(2):
        board.press("Fewer")
    for matches in (6, 7):
        with board.redrawn():
            page.keyboard.press("z")
        assert len(board.matches()) == matches
    board.expect_marks(3, 1)


def test_words_typed_into_a_new_search_mark_nothing(worded, server, page):
    page.goto(server.url)
    (board := Board(page)).tiles.first.wait_for()
    board.new_search()
    page.keyboard.type("pony")
    with board.redrawn():
        page.keyboard.press("Enter")
    assert (worded.search("pony").words, worded.search("pony").marks()) == ("pony", [])


def test_after_a_restart_a_tab_works_on_where_it_was(paintings, painted, page):
    discs(paintings, painted)
    Collection.named("another", "classic")
    with Server() as server:
        page.goto(f"{server.url}/?collection=paintings")
        (board := Board(page)).filter("disc")
    with server:
        expect(page.locator(".filter")).to_have_count(0)
        board.press("Re-rank")
        page.get_by_role("link", name="Collections").click()
        expect(page.get_by_role("combobox", name="Collection")).to_have_value("paintings")
