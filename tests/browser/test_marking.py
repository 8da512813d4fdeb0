"""Marking photos: no mark that nobody meant, and none lost."""

from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.helpers import find_centre
from tests.helpers import paint_folder, stored


def test_marking_with_the_mouse_and_the_keys_beside_another_tab(
    server, tab, paintings, painted, tmp_path
):
    tab.open(server.url)
    click_ten_times_quickly(tab, paintings)
    tab.start_search()
    flip_unmark_reject_the_rest_and_undo(tab)
    tab.start_search()
    click_twice_by_mistake(tab)
    tab.start_search()
    mark_and_undo_with_the_keys(tab)
    press_keys_that_must_mark_nothing(tab)
    tab.start_search()
    press_keys_after_using_the_controls(tab, paintings)
    tab.start_search()
    mark_while_the_server_does_not_answer(tab, paintings)
    tab.start_search()
    mark_in_two_tabs_through_a_rename(tab, paintings)
    tab.start_search()
    reject_the_rest_after_changes_elsewhere(tab, paintings, painted, tmp_path)
    mark_in_a_search_that_has_gone(tab, paintings)


def get_newest_search(collection):
    return collection.search(collection.searches()[0])


def click_ten_times_quickly(tab, collection):
    """They make ten marks, and move nothing."""

    def read_layout():
        places = "tiles => tiles.map(tile => [tile.ariaLabel, tile.offsetTop, tile.offsetLeft])"
        return tab.tiles.evaluate_all(places), tab.grid.get_attribute("data-screen")

    expect(tab.tiles).to_have_count(30)
    before = read_layout()
    for point in [find_centre(tab.tiles.nth(i).locator(".yes")) for i in range(10)]:
        tab.page.mouse.click(*point)
    tab.expect_marks(10, 0)
    assert read_layout() == before
    assert len(get_newest_search(collection).marks()) == 10
    tab.page.reload()
    tab.expect_marks(10, 0)


def flip_unmark_reject_the_rest_and_undo(tab):
    tab.mark("001.png")
    tab.mark("001.png", relevant=False)
    tab.expect_marks(0, 1)
    tab.mark("001.png", relevant=False)
    tab.expect_marks(0, 0)
    tab.mark("000-disc.png")
    tab.button("The rest of this page is irrelevant (29 photos)").click()
    tab.expect_marks(1, 29)
    for counts in [(1, 0), (0, 0), (0, 1), (1, 0)]:
        tab.button("Undo").click()
        tab.expect_marks(*counts)


def click_twice_by_mistake(tab):
    view = tab.large_view
    tab.click_twice(*find_centre(tab.tiles.nth(8)))  # the second lands on the large view
    view.settle()
    tab.expect_marks(0, 0)
    view.button("Irrelevant").click()
    view.node.locator("tr").nth(1).click()
    view.click(0.9, 0.9)
    tab.expect_text("This photo is marked irrelevant")
    tab.expect_marks(0, 1)
    view.close()

    tab.tiles.first.locator(".yes").dblclick()
    tab.expect_marks(1, 1)
    for position in (1, 2):  # a screen reader's clicks have no pointer, and are no double click
        tab.tiles.nth(position).locator(".no").evaluate("button => button.click()")
    tab.expect_marks(1, 3)

    tab.toggle_location_menu()
    tab.button("New search").hover()
    box = tab.button("New search").bounding_box()
    with tab.redrawn():
        tab.click_twice(box["x"] + 9, box["y"] + 9)  # the second lands on a tile
    expect(view.node).to_have_count(0)


def mark_and_undo_with_the_keys(tab):
    tab.press_keys("n")
    tab.expect_text("first click the grid or press Escape")
    tab.enter_grid()
    tab.press_keys(*"nnn")
    tab.expect_marks(0, 3)
    tab.press_keys(*"zzzy")  # the cursor follows each undo
    tab.expect_marks(1, 0)
    assert tab.list_marks(3) == ["yes", "", ""]
    tab.press_keys("z")
    tab.expect_text(f"Took back “relevant” on {tab.list_names()[0]}")

    tab.press_keys("y", "n", "ArrowRight", "y", "n", "z")
    tab.expect_marks(2, 1)
    assert tab.list_marks(5) == ["yes", "no", "", "yes", ""]
    with tab.redrawn():
        tab.press_keys("Enter")
    expect(tab.tiles).to_have_count(27)
    outline = tab.tiles.first.locator(".outline")
    expect(outline).to_be_visible()
    tab.press_keys("h")
    expect(outline).to_be_hidden()
    tab.press_keys("h")


def press_keys_that_must_mark_nothing(tab):
    window = tab.page.viewport_size
    tab.page.set_viewport_size(window | {"height": 500})
    tab.page.locator("footer").scroll_into_view_if_needed()
    tab.press_keys("n")  # the cursor is out of sight
    expect(tab.tiles.first).not_to_contain_class("current")
    tab.expect_marks(2, 1)
    tab.page.set_viewport_size(window)

    tab.filter_by_name("nyz")
    expect(tab.page.locator(".empty")).to_have_text("No photo passes the filter.")
    tab.expect_marks(2, 1)

    tab.filter_by_name("01")
    count = tab.tiles.count()
    tab.enter_grid()
    tab.press_keys(*"y" * count, "n")  # one key too many
    tab.expect_marks(2 + count, 1)


def press_keys_after_using_the_controls(tab, collection):
    tab.button("Undo").focus()
    while not tab.tiles.nth(3).evaluate("tile => tile.matches(':focus')"):
        tab.press_keys("Tab")
    tab.press_keys("y")
    tab.expect_marks(1, 0)
    assert tab.list_marks(4) == ["", "", "", "yes"]
    with tab.options():
        tab.page.get_by_label("File name contains").wait_for()
        tab.page.keyboard.type("sunny")
    tab.expect_marks(1, 0)
    tab.choose_method("RW-SVM")
    tab.press_keys("y", "Escape", "n")
    tab.expect_marks(1, 1)

    tab.start_search()
    searches = collection.searches()
    tab.press_keys("Escape", "y")
    with tab.redrawn():
        tab.press_keys("Enter")  # it re-ranks, and does not press New search again
    assert (collection.searches(), tab.tiles.count()) == (searches, 29)


def mark_while_the_server_does_not_answer(tab, collection):
    tab.enter_grid()
    with tab.failing_requests("marks"):
        tab.press_keys("n")
        tab.expect_text("Not saved yet")
    tab.expect_marks(0, 1)
    with tab.failing_requests("marks"):
        tab.press_keys("y")
        tab.expect_text("Not saved yet")
        tab.press_keys("z")
        expect(tab.tiles.nth(1)).to_have_attribute("data-mark", "")
    tab.expect_marks(0, 1)
    assert [mark.relevant for mark in get_newest_search(collection).marks()] == [False]

    with tab.failing_requests("marks"):
        tab.press_keys("z")  # it is not sent again, as it could then go two steps
        tab.expect_text("does not answer")
    tab.return_to_tab()
    tab.expect_text("may not have been saved")
    tab.expect_marks(0, 1)


def mark_in_two_tabs_through_a_rename(tab, collection):
    other = tab.duplicate()
    other.mark("000-disc.png")
    other.expect_marks(1, 0)
    tab.mark("001.png", relevant=False)
    tab.expect_marks(1, 1)
    other.press("Find similar")
    other.expect_marks(1, 1)
    names = other.list_names()
    assert "001.png" not in names

    tab.rename_search("discs")
    tab.start_search()  # it takes the name that the other tab still shows
    other.mark(names[0])
    other.expect_marks(2, 1)
    expect(other.page.get_by_test_id("stPopoverButton").first).to_contain_text("discs")
    assert other.list_names() == names
    assert len(collection.search("discs").marks()) == 3
    assert get_newest_search(collection).marks() == []
    other.page.reload()
    other.expect_marks(2, 1)
    other.page.close()


def reject_the_rest_after_changes_elsewhere(tab, collection, folder, tmp_path):
    """It spares a photo that was marked meanwhile, and a removed one holds up no other."""
    collection.add(paint_folder(tmp_path / "new", 1, first=31))  # no search has ever marked it
    tab.press("Browse")
    get_newest_search(collection).mark(folder / "001.png")
    collection.remove(tmp_path / "new" / "031.png")
    expect(tab.page.locator(".reject-rest")).to_contain_text("(31 photos)")
    tab.reject_rest()
    tab.expect_marks(1, 29)
    tab.expect_text("Not saved: the mark on 031.png. That photo has been removed")

    # The message outlasts replies that are about something else, until the user acts again.
    get_newest_search(collection).mark(folder / "002.png")
    tab.return_to_tab()
    tab.expect_marks(2, 28)
    expect(tab.hint).to_contain_text("has been removed")
    tab.choose_method("RW-SVM")
    expect(tab.hint).not_to_contain_text("has been removed")


def mark_in_a_search_that_has_gone(tab, collection):
    alert = tab.page.get_by_test_id("stAlert")
    get_newest_search(collection).delete()
    tab.mark("000-disc.png")
    expect(alert).to_contain_text("This search has been deleted")
    tab.button("New search").click()
    tab.expect_marks(0, 0)

    another = stored(Collection.named("another", "classic"))
    collection.delete()
    tab.toggle_location_menu()
    tab.button("New search").click()
    expect(alert).to_contain_text("not there any more")
    assert another.searches() == []
