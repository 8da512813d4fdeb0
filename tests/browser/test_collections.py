"""Keeping collections: no upload is lost, and none goes to the wrong one."""

from playwright.sync_api import expect

from lcbir import Collection
from tests.helpers import paint_folder, stored


def test_making_filling_pruning_and_deleting_collections(server, tab, tmp_path):
    folder = paint_folder(tmp_path / "photos", 40)
    tab.page.goto(f"{server.url}/collections")
    create_collection(tab, "other")
    create_collection(tab, "mine")
    stop_an_upload_from_another_page(tab, tmp_path)
    leave_while_uploading(tab, tmp_path)
    add_and_rescan_a_folder(tab, folder)
    browse_filter_and_remove_a_photo(tab)
    remove_photos_on_a_narrow_screen(tab, folder, tmp_path)
    delete_the_collection(tab, folder)
    upload_to_a_collection_that_has_gone(tab, folder)


def count_photos():
    return {name: len(Collection.named(name)) for name in Collection.names()}


def create_collection(tab, name):
    field = tab.page.get_by_label("Name of the new collection")
    field.fill(name)
    tab.page.get_by_text("Classic: colour").click()
    tab.button("Create").click()
    tab.page.wait_for_url(f"**collection={name}*")
    expect(field.first).to_have_value("")  # the old field may still be fading
    expect(field).to_have_count(1)


def start_upload(tab, folder, sent_count):
    """Upload a folder's files, and return the held request of the one after so many."""
    routes = []

    def hold_one(route):
        routes.append(route)
        if len(routes) != sent_count + 1:
            route.continue_()

    tab.intercept("**/_lcbir/upload*", hold_one)
    tab.page.locator("input[multiple]").set_input_files(sorted(folder.iterdir()))
    tab.wait_until(lambda: len(routes) > sent_count)
    return routes[sent_count]


def stop_an_upload_from_another_page(tab, parent):
    start_upload(tab, paint_folder(parent / "stopped", 4, first=100), sent_count=2)
    tab.button("Search it").click()
    tab.expect_text("This collection is empty")
    tab.expect_text("Uploading 3 of 4 to mine")
    tab.page.once("dialog", lambda alert: alert.accept())
    with tab.page.expect_event("dialog") as alert:
        tab.button("Stop").click()
    assert alert.value.message == "Stopped, with 2 of 4 uploaded."
    tab.wait_until(lambda: count_photos() == {"mine": 2, "other": 0})
    expect(tab.tiles).to_have_count(2)
    tab.follow_link("Collections")


def leave_while_uploading(tab, parent):
    """An upload belongs to the collection that it began in."""
    held = start_upload(tab, paint_folder(parent / "first", 3, first=110), sent_count=1)
    tab.follow_link("Benchmark")
    tab.page.get_by_text("Experiment").first.wait_for()
    held.continue_()
    tab.wait_until(lambda: count_photos() == {"mine": 5, "other": 0})

    tab.follow_link("Collections")
    held = start_upload(tab, paint_folder(parent / "second", 3, first=120), sent_count=1)
    tab.select("Collection", "other")
    tab.page.wait_for_url("**collection=other*")
    held.continue_()
    tab.wait_until(lambda: count_photos() == {"mine": 8, "other": 0})
    tab.select("Collection", "mine")
    tab.page.wait_for_url("**collection=mine*")
    tab.expect_text("3 added.")

    sent = paint_folder(parent / "sent", 2, first=130)
    tab.page.locator("input[webkitdirectory]").set_input_files(sent)
    tab.expect_text("2 added.")


def add_and_rescan_a_folder(tab, folder):
    tab.add_folder(f'"{folder}" ')
    tab.expect_text("40 added.")
    paint_folder(folder / "old", 3, first=40)
    tab.button("Rescan").click()
    tab.expect_text("3 added, 40 already there.")


def browse_filter_and_remove_a_photo(tab):
    tab.button("Search it").click()
    tab.tiles.first.wait_for()
    tab.press("Browse")
    first_page = tab.list_names()
    tab.press("Next")
    assert len({*first_page, *tab.list_names()}) == 53
    with tab.options(), tab.redrawn():
        tab.select("Only this folder", "sent")
    assert sorted(tab.list_names()) == ["130.png", "131.png"]
    tab.large_view.open(tab.tile("130.png"))
    tab.page.once("dialog", lambda question: question.accept())
    tab.press("Remove from the collection")
    assert tab.list_names() == ["131.png"]
    tab.follow_link("Collections")


def remove_photos_on_a_narrow_screen(tab, folder, parent):
    window = tab.page.viewport_size
    tab.button("Rescan").wait_for()
    tab.page.set_viewport_size(window | {"width": 390})
    (folder / "002.png").rename(parent / "002.png")
    tab.page.get_by_text("Remove photos", exact=True).click()
    tab.button("Look for missing photos").click()
    tab.expect_text("The files of 1 photo")
    (folder / "001.png").rename(parent / "001.png")
    tab.button("Remove them").click()
    tab.expect_text("More files have gone meanwhile")
    (parent / "001.png").rename(folder / "001.png")
    tab.button("Remove them").click()
    tab.expect_text("Removed 1 photo")
    tab.select("A folder, upload or zip", str(folder / "old"))
    tab.button("Remove its photos").click()
    tab.button("Remove the folder").click()
    tab.expect_text("and with it 3 photos")
    tab.button("Remove").click()
    tab.button("Remove the folder").click()
    tab.expect_text("and with it 39 photos")
    assert count_photos() == {"mine": 9, "other": 0}
    tab.page.set_viewport_size(window)


def delete_the_collection(tab, folder):
    tab.button("Delete collection").click()
    tab.expect_text("Your original files are untouched.")
    tab.button("Delete for good").click()
    tab.expect_text("'mine' is deleted")
    tab.page.wait_for_url("**collection=other*")
    assert len(list(folder.rglob("*.png"))) == 42


def upload_to_a_collection_that_has_gone(tab, folder):
    expect(tab.button("Rescan")).to_have_count(0)
    expect(tab.page.get_by_role("combobox", name="Collection")).to_have_value("other")
    Collection.named("other").delete()
    stored(Collection.named("other", "classic"))  # another one, whatever it is called
    tab.page.locator("input[multiple]").set_input_files(folder / "001.png")
    tab.expect_text("'other' is not there any more")
    assert count_photos() == {"other": 0}
