"""A long review: pages, bursts, and learning when to stop."""

from playwright.sync_api import expect

from lcbir import Collection
from tests.helpers import discs, paint_folder, painting, photos


def test_paging_through_a_collection_until_an_audit_bounds_what_is_left(
    server, tab, trap, trap_folder, tmp_path
):
    folder = paint_folder(tmp_path / "rare", 15)
    for seed in range(100, 300):
        painting(seed).save(folder / f"{seed}.png")
    rare = index_with_discs(folder)
    tab.open(f"{server.url}/?collection=rare")
    review_until_the_finds_run_out(tab)
    mark_an_audit_sample(tab, rare.search("discs"))

    common = index_with_discs(paint_folder(tmp_path / "common", 120))
    tab.open(f"{server.url}/?collection=common")
    page_past_the_matches(tab)
    step_to_the_next_page_in_the_large_view(tab)
    rerank_without_running_the_page(tab)
    page_through_many_marks(tab, common, server)

    discs(trap, trap_folder)
    tab.open(f"{server.url}/?collection=trap")
    mark_and_open_a_burst(tab)


def index_with_discs(folder):
    collection = Collection.named(folder.name, "classic")
    collection.add(folder)
    discs(collection, folder)
    return collection


def finish_page(tab):
    for name in tab.list_names():
        if "disc" in name:
            tab.mark(name)
    tab.reject_rest()


def review_until_the_finds_run_out(tab):
    """The page never says that the review is done."""
    history = tab.page.locator(".history")
    finish_page(tab)
    expect(history).to_contain_text("5 foundfinds per page: 2")
    for advice in ("Keep reviewing: the last page had 2 new finds", "36 photos had no new finds"):
        tab.press("Re-rank")
        expect(tab.hint).to_contain_text(advice)
        finish_page(tab)
    expect(tab.hint).to_contain_text("but some may remain")
    tab.page.reload()
    expect(history).to_contain_text("finds per page: 2, 0, 0")


def mark_an_audit_sample(tab, search):
    result = tab.page.locator(".audit-result")
    tab.press("Check what is left")
    expect(result).to_contain_text("a random sample of 72 photos")
    expect(tab.hint).to_contain_text("103 unmarked photos")
    finish_page(tab)
    expect(result).to_contain_text("36 to go")
    tab.press("Next")
    tab.mark(tab.list_names()[0])
    finish_page(tab)
    expect(result).to_contain_text("You found 1 in a random sample of 72")
    expect(result).to_be_in_viewport()
    expect(result).to_contain_text("at most 3 of the 31 other")
    assert sum(mark.relevant for mark in search.marks()) == 6
    tab.press("Re-rank")
    expect(tab.page.locator(".history")).to_contain_text("finds per page: 2, 0, 0, 0, 1")


def page_past_the_matches(tab):
    """Their count stays in sight."""
    expect(tab.hint).to_contain_text("matches among")
    counts = tab.hint.text_content().split(".")[0]
    tab.press("Next")
    tab.press("Next")
    expect(tab.hint).to_contain_text(f"{counts}.")
    expect(tab.page.locator(".history")).to_contain_text("finds per page: 0, 0")


def step_to_the_next_page_in_the_large_view(tab):
    view, last = tab.large_view, tab.list_names()[-1]
    view.open(tab.tile(last))
    for key, position in (("ArrowRight", 0), ("ArrowLeft", -1)):
        with tab.redrawn():
            tab.press_keys(key)
        assert view.name == tab.list_names()[position]
    assert view.name == last
    view.close()


def rerank_without_running_the_page(tab):
    """A re-rank goes by its route alone. If that fails the grid says so, and can try again."""
    frames = []
    tab.page.on("websocket", lambda ws: ws.on("framesent", lambda frame: frames.append(frame)))
    tab.page.reload()
    first = tab.list_names()[0]
    tab.mark(first, relevant=False)
    frames.clear()
    with tab.failing_requests("screen"):
        tab.button("Re-rank").click()
        expect(tab.hint).to_contain_text("does not answer")
    tab.press("Re-rank")
    assert (first in tab.list_names(), frames) == (False, [])


def page_through_many_marks(tab, collection, server):
    """The counts and the pages stay true as the marks change."""
    search = collection.search("many")
    for position, photo in enumerate(photos(collection)[:59]):
        search.mark(photo.id, position < 3)
    tab.open(f"{server.url}/?collection=common")
    tab.mark(tab.list_names()[-1], relevant=False)
    expect(tab.hint).to_contain_text("among 60 unmarked")
    more = tab.page.get_by_title("See all the marks")
    assert int(more.inner_text()) + tab.page.locator(".strip .frame").count() == 60
    with tab.redrawn():
        more.click()
    first_page = tab.list_names()
    for name in first_page[5:8]:
        tab.mark(name, relevant=False)
    with tab.redrawn():
        tab.press_keys(".")
    assert len({*first_page, *tab.list_names()}) == 60


def mark_and_open_a_burst(tab):
    expect(tab.tiles).to_have_count(28)
    expect(tab.tile("animal.jpg")).to_be_visible()
    tab.page.locator(".stacked .no").click()
    tab.expect_marks(3, 200)
    tab.button("Undo").click()
    tab.expect_marks(3, 1)
    tab.button("199 similar").click()
    expect(tab.tiles).to_have_count(226)
    tab.press_keys("y")
    tab.expect_marks(4, 1)
    tab.press_keys("b")
    expect(tab.button("199 similar, 1 marked")).to_be_visible()
