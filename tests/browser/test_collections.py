"""No action on the wrong collection, and no upload or warning lost."""

import pytest
from playwright.sync_api import expect

from lcbir import Collection
from lcbir.ui.server.uploads import SILENT_SECONDS
from tests.browser.board import Board, wait_for_routes
from tests.browser.server import Server
from tests.helpers import paint_folder, wait_until


@pytest.fixture
def two(server, page):
    """The Collections page, on the second of two collections."""
    for name in ("first", "second"):
        Collection.named(name, "classic")
    page.goto(f"{server.url}/collections?collection=second")
    (board := Board(page)).button("Add folder").wait_for()
    return board


def sizes():
    return {name: len(Collection.named(name)) for name in Collection.names()}


def upload(page, folder, held=0):
    """Start an upload, and return the route of the file after so many, which waits."""
    routes = []

    def arrived(route):
        routes.append(route)
        if len(routes) != held + 1:
            route.continue_()

    page.route("**/_lcbir/upload*", arrived)
    page.locator("input[multiple]").set_input_files(sorted(folder.iterdir()))
    wait_for_routes(page, routes, held + 1)
    return routes[held]


@pytest.mark.parametrize("action", ["Add folder", "Delete collection", "upload"])
def test_a_tab_whose_collection_is_gone_does_nothing_else(two, page, painted, action):
    Collection.named("second").delete()
    Collection.named("second", "classic")  # another one, whatever it is called
    page.get_by_placeholder("~/Pictures").fill(str(painted))
    if action == "upload":
        page.locator("input[multiple]").set_input_files(painted / "001.png")
    else:
        two.button(action).click()
    expect(page.get_by_text("'second' is not there any more")).to_be_visible()
    expect(two.button("Delete for good")).to_have_count(0)
    assert sizes() == {"first": 0, "second": 0}


def test_the_search_page_says_what_is_gone(board, page, paintings):
    paintings.search("Search 1").delete()
    board.mark("001.png")
    expect(page.get_by_test_id("stAlert")).to_contain_text("This search has been deleted")
    board.button("New search").click()
    board.expect_marks(0, 0)
    Collection.named("another", "classic")
    paintings.delete()
    board.menu()
    board.button("New search").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("not there any more")
    assert Collection.named("another").searches() == []


@pytest.mark.parametrize("way", ["another collection", "another page"])
def test_an_upload_belongs_to_where_it_began(two, page, tmp_path, way):
    route = upload(page, paint_folder(tmp_path / "sent", 3), held=1)
    if way == "another page":
        page.get_by_role("link", name="Benchmark").click()
        page.get_by_text("Experiment").first.wait_for()
    else:
        two.select("Collection", "first")
        page.wait_for_url("**collection=first*")
    route.continue_()
    wait_until(lambda: page.wait_for_timeout(50) or sizes() == {"first": 0, "second": 3})


def test_an_upload_shows_on_every_page_and_can_be_stopped(two, page, tmp_path):
    page.on("dialog", lambda message: message.accept())
    upload(page, paint_folder(tmp_path / "sent", 4), held=2)
    two.button("Search it").click()
    page.get_by_text("This collection is empty").wait_for()
    expect(page.get_by_text("Uploading 3 of 4 to second")).to_be_visible()
    with page.expect_event("dialog") as told:
        two.button("Stop").click()
    assert told.value.message == "Stopped, with 2 of 4 uploaded."
    wait_until(lambda: sizes() == {"first": 0, "second": 2})
    expect(two.tiles).to_have_count(2)


def test_the_form_forgets_the_name_that_it_has_used(two, page):
    (name := page.get_by_label("Name of the new collection")).fill("third")
    page.get_by_text("Words too").click()
    two.button("Create").click()
    page.wait_for_url("**collection=third*")
    expect(name.first).to_have_value("")  # the old field may still be fading
    expect(name).to_have_count(1)


def test_a_rename_reaches_another_tab_and_moves_nothing(board, page, paintings):
    shown = board.names()
    paintings.search("Search 1").rename("discs")
    board.mark(shown[0])
    expect(page.get_by_test_id("stPopoverButton").first).to_contain_text("discs")
    assert board.names() == shown


def test_what_a_closed_tab_had_uploaded_is_offered(two, page, tmp_path):
    page.on("dialog", lambda warning: warning.accept())
    upload(page, paint_folder(tmp_path / "sent", 3), held=2)
    other = Board(page.context.new_page())
    url = page.url
    page.goto("about:blank")
    other.page.wait_for_timeout(1000 * SILENT_SECONDS)
    other.page.goto(url)
    expect(other.page.get_by_text("not yet indexed: 2 files")).to_be_visible()
    other.button("Index them").click()
    other.page.get_by_text("2 added.").wait_for()
    expect(other.button("Index them")).to_have_count(0)


def test_a_cancelled_upload_can_be_finished(two, page, tmp_path):
    with Collection.named("second")._backend.store.lock_for_indexing(lambda *_: None):
        page.locator("input[webkitdirectory]").set_input_files(paint_folder(tmp_path / "sent", 3))
        two.button("Cancel").click()
        two.button("Index them").wait_for()
    two.button("Index them").click()
    page.get_by_text("3 added.").wait_for()


def test_skipped_files_are_kept_by_source_and_a_moved_folder_can_be_removed(page, tmp_path):
    (collection := Collection.named("c", "classic")).add(old := paint_folder(tmp_path / "old", 2))
    for name in ("kept", "mended"):
        (paint_folder(tmp_path / name, 1, first=5) / "broken.jpg").write_text("no photo")
        collection.add(tmp_path / name)
    (tmp_path / "mended" / "broken.jpg").unlink()
    collection.add(old.rename(tmp_path / "new"))
    board = Board(page)
    page.set_viewport_size({"width": 390, "height": 850})
    with Server() as restarted:
        page.goto(f"{restarted.url}/collections")
        expect(page.get_by_text("1 file skipped in")).to_have_count(2)
        board.button("Rescan").click()
        expect(page.get_by_text("0 added, 4 already there, 1 skipped.")).to_be_visible()
        expect(page.get_by_text("1 file skipped in")).to_have_count(1)
        expect(page.get_by_text("3 photos, 0 searches, classic")).to_be_visible()
        gone = page.get_by_test_id("stHorizontalBlock").filter(has_text="is not there").last
        gone.get_by_role("button", name="Remove").click()
        board.button("Remove the folder").click()
        page.get_by_text("and with it 0 photos").wait_for()
    assert (len(collection), old in collection.sources) == (3, False)
