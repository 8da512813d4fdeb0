"""Finding every dome in the samples. Each number on the page is counted again from the marks."""

from playwright.sync_api import expect

from tests.helpers import photos, sample_boxes


def test_finding_every_dome_with_the_threshold_moved_and_a_filter_on(server, tab, worded):
    def list_unmarked(text=""):
        marked = {mark.image for mark in worded.search("dome").marks()}
        names = {photo.location.path.name for photo in photos(worded) if photo.id not in marked}
        return {name for name in names if text in name}

    def mark_domes():
        for name in domes.intersection(tab.list_names()) & list_unmarked():
            tab.mark(name)
        expect(tab.grid).to_have_attribute("data-saved", "true")

    domes = set(sample_boxes("dome"))
    statement = tab.page.locator(".audit-result")
    tab.open(server.url)
    tab.type_words("dome")
    tab.filter_by_name("photo_0")
    tab.tiles.nth(16).hover()
    with tab.redrawn():
        tab.tiles.nth(16).locator(".last-match").click()
    matches = set(tab.list_matches())
    expect(tab.page.locator(".rows").last.locator(".outline")).to_have_count(0)
    mark_domes()
    left, unmarked = len(matches - domes), len(list_unmarked("photo_0"))
    assert (len(matches), left < 17) == (17, True)
    expect(tab.hint).to_contain_text(f"{left} matches among {unmarked} unmarked photos.")
    expect(tab.page.locator(".threshold")).to_contain_text(f"{left} unmarked matches")

    tab.page.get_by_role("button", name="The rest of this page").dblclick()
    tab.expect_text(f"That would also mark {left} matches irrelevant.")
    tab.save_screenshot("reject the rest")
    tab.button("Cancel").click()
    assert len(list_unmarked("photo_0")) == unmarked
    tab.reject_rest("Only the")
    assert list_unmarked().intersection(tab.list_names()) == matches - domes
    tab.reject_rest("All")
    expect(tab.hint).to_contain_text(f"0 matches among {len(list_unmarked('photo_0'))} unmarked")

    with tab.redrawn():
        tab.page.locator(".filter").click()
    population = len(list_unmarked())
    tab.press("Check what is left")
    mark_domes()
    tab.reject_rest()
    expect(statement).to_contain_text("36 to go")
    expect(tab.hint).to_contain_text(f"{population - 36} unmarked photos.")
    tab.press("Next")
    mark_domes()
    tab.reject_rest()
    expect(statement).to_contain_text(f"of the {population - 72} other unmarked photos")
    tab.save_screenshot("a finished check")
    tab.press(f"Check the other {population - 72}")
    mark_domes()
    tab.reject_rest()
    expect(tab.hint).to_contain_text("Every photo is marked.")
    expect(tab.page.locator(".history")).to_contain_text(f"{len(domes)} found")
    tab.button("Undo").click()
    expect(tab.hint).not_to_contain_text("Every photo")
    expect(tab.hint).to_contain_text(f"{len(list_unmarked())} unmarked photos. Took back")
