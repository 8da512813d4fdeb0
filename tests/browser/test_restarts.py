"""A tab outlives its server, which comes back with a password. All requests go to loopback."""

from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.server import LCBIR, Server
from tests.helpers import paint_folder, painting, photos, stored, wait_until

ODD_NAME = "**a** <img src=x onerror=alert(1)> :smile: [b](c) & #1"
PASSWORD = "sésame ouvre-toi"


def test_working_on_through_restarts_and_behind_a_password(tab, open_window, tmp_path, monkeypatch):
    folder = paint_folder(tmp_path / "photos", 6, first=1)
    painting(0, disc=True).save(folder / f"{ODD_NAME}.png")
    collection = Collection.named("mine", "classic")
    collection.add(folder)
    stored(Collection.named("another", "classic"))

    server = Server(LCBIR, "--allow-folder", paint_folder(tmp_path / "open", 2, first=100))
    with server:
        tab.open(f"{server.url}/?collection=mine")
        link = name_a_search_oddly(tab)
        tab.filter_by_name("disc")
    with server:
        work_on_where_the_tab_was(tab)
        follow_a_link_from_before(tab, link)
    tab.mark("001.png")
    tab.page.get_by_text("Connection error").wait_for()

    monkeypatch.setenv("LCBIR_PASSWORD", PASSWORD)
    with server:
        enter_password(tab, PASSWORD)
        tab.expect_marks(2, 0)
        assert len(collection.search(ODD_NAME).marks()) == 2
        tab.delete_search()
        wait_until(lambda: collection.searches() == ["Search 1"], 30)
        colleague = open_window()
        sign_in(colleague, server, collection)
        add_only_allowed_folders(colleague, tmp_path)
    assert len(collection) == 9


def enter_password(tab, password):
    tab.page.get_by_label("Password").fill(password)
    tab.press_keys("Enter")


def name_a_search_oddly(tab):
    """Names show as they were typed. Return the search's link, and go on in another search."""
    tab.mark(f"{ODD_NAME}.png")
    expect(tab.tile(f"{ODD_NAME}.png").locator(".name")).to_have_text(f"{ODD_NAME}.png")
    tab.rename_search(ODD_NAME)
    link = tab.page.url
    tab.start_search()
    tab.mark("003-disc.png")
    tab.expect_marks(1, 0)
    tab.press("Find similar")
    return link


def work_on_where_the_tab_was(tab):
    expect(tab.page.locator(".filter")).to_have_count(0)  # the server has forgotten it
    tab.press("Re-rank")
    tab.follow_link("Collections")
    expect(tab.page.get_by_role("combobox", name="Collection")).to_have_value("mine")


def follow_a_link_from_before(tab, link):
    tab.open(link)
    tab.expect_marks(1, 0)
    tab.expect_search_name(ODD_NAME)


def sign_in(tab, server, collection):
    image = f"{server.url}/_lcbir/image?collection=mine&id={photos(collection)[0].id}"
    for url in (server.url, image, f"{server.url}/_lcbir/download", f"{server.url}/media/a.jpg"):
        assert tab.page.request.get(url).status == 401
    tab.page.goto(f"{server.url}/collections?collection=mine")
    enter_password(tab, "wrong")
    tab.expect_text("not the password")
    enter_password(tab, PASSWORD)
    tab.expect_text("Your collections")
    assert tab.page.request.get(image).status == 200


def add_only_allowed_folders(tab, parent):
    (parent / "open" / "way out").symlink_to(paint_folder(parent / "closed", 2, first=200))
    for path, answer in (
        ("open/../closed", "closed is outside the folders"),
        ("open/way out", "way out is outside the folders"),
        ("open", "2 added, 1 skipped."),
    ):
        tab.add_folder(f"{parent}/{path}")
        tab.expect_text(answer)

    odd_path = f"{parent}/open/{ODD_NAME} -> www.x.org"
    tab.add_folder(odd_path)
    alert = tab.page.get_by_test_id("stAlert").filter(has_text="There is no file")
    assert odd_path in alert.inner_text().replace("\u2060", "")
    expect(alert.locator("a, img, strong")).to_have_count(0)
