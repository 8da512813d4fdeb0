"""The large view, where objects are accepted, corrected and drawn."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.helpers import find_centre
from tests.helpers import DISC, discs, find_photo, painting, shapes, stored, windmills

# The boxes of the two discs in `shapes()`.
FIRST = (0.1, 0.2, 0.3, 0.5)
SECOND = (0.5, 0.4, 0.7, 0.7)
# A sample photo with several fish.
SHOAL = "photo_091.jpg"


def test_accepting_and_correcting_the_real_models_outlines(server, tab, samples, tmp_path):
    accept_proposals_with_one_key(tab, server, samples)

    photo = tmp_path / "shapes.png"
    shapes().save(photo)
    samples.add(photo)
    for step in (
        correct_with_the_mouse,
        correct_with_the_keys_alone,
        edit_faster_than_the_server,
        keep_an_object_from_another_tab,
        draw_a_box_that_cannot_be_outlined,
    ):
        search = stored(samples.search(step.__name__))  # a tab opens the newest search
        search.object_threshold = 1  # so that a click meets no proposal
        tab.open(server.url)
        tab.filter_by_name("shapes")
        tab.large_view.press_keys("Escape", "o")
        step(tab.large_view, search)


def read_boxes(search):
    """Return the boxes of the latest mark."""
    return list(search.marks()[-1].boxes)


def near(*boxes, tolerance=0.015):
    return [pytest.approx(box, abs=tolerance) for box in boxes]


def accept_proposals_with_one_key(tab, server, collection):
    search, view = windmills(collection), tab.large_view
    held = tab.hold_requests("objects")
    tab.open(server.url)
    names = tab.list_names()
    expect(tab.tiles.first.locator(".outline")).to_be_visible()  # the page has not waited
    tab.wait_until(lambda: held)
    tab.tiles.nth(4).locator(".frame").click()
    tab.press_keys("a")
    tab.expect_text("Still looking")
    tab.wait_until(lambda: len(held) >= 2)
    asked = [route.request.post_data_json for route in held]
    assert [
        (find_photo(collection, body["id"]).location.path.name, body["isUrgent"]) for body in asked
    ] == [(names[0], False), (names[4], True)]

    tab.page.unroute_all(behavior="ignoreErrors")
    for name in names[4:6]:
        view.settle()
        assert view.name == name
        view.press_keys("Enter")
    tab.expect_marks(5, 2)
    assert {thing.source for mark in search.marks()[-2:] for thing in mark.objects} == {"confirmed"}
    view.press_keys("z")
    expect(view.node.locator("header")).to_contain_text(names[5])
    expect(view.node.locator(".object.predicted").first).to_be_visible()
    tab.save_screenshot("large view")
    tab.press_keys("Escape")
    expect(tab.tiles.first).not_to_have_attribute("data-objects", "0")
    expect(tab.tiles.nth(4).locator(".outline.saved")).to_be_visible()


def test_edits_are_one_history_and_the_export_has_what_the_page_shows(server, tab, worded):
    search, view = worded.search("fish"), tab.large_view
    search.words = "fish"
    tab.open(server.url)
    other = next(name for name in tab.list_matches() if name != SHOAL)
    view.open(tab.tile(other))
    view.press_keys("a")
    view.close()
    view.open(tab.tile(SHOAL))
    proposed = view.list_boxes()
    assert len(proposed) >= 3

    view.press_keys("ArrowDown", "Delete")
    view.press_keys("ArrowDown", "Delete")
    for _ in range(2):
        view.press_keys("z")
        expect(view.advice).to_have_text(f"Took back removing an object from {SHOAL}.")
    view.settle()
    assert (view.list_boxes(), len(search.marks())) == (proposed, 1)
    view.press_keys("Shift+Z")
    expect(view.advice).to_have_text(f"Redid removing an object from {SHOAL}.")
    view.press_keys("z")

    view.settle()

    tab.press_keys("ArrowDown", "l", "z", "ArrowUp", "j", "a")  # faster than the server
    expect(view.node.locator("header")).not_to_contain_text(SHOAL)
    tab.wait_until(lambda: [mark.complete for mark in search.marks()] == [True, True])
    tab.expect_marks(2, 0)
    x0, y0, x1, y1 = proposed[-1]
    moved = (x0 - 0.02, y0, x1 - 0.02, y1)
    assert read_boxes(search) == near(moved, *proposed[:-1], tolerance=0.003)
    view.press_keys("z")
    expect(view.advice).to_have_text(f"Took back accepting {len(proposed)} objects in {SHOAL}.")
    view.press_keys("z")
    expect(view.advice).to_contain_text("Took back drawing or changing an object")
    view.settle()
    assert view.list_boxes() == proposed

    nudge_two_objects_faster_than_the_server(view, search, proposed)
    abandon_a_box_and_nudge_an_object(view, search)
    remove_the_picked_object_while_another_is_outlined(view, search)
    show_fewer_objects_and_ask_for_more_like_one(view, search)
    shown = view.list_boxes()
    tab.save_screenshot("objects of a shoal")
    view.close()
    expect(tab.tile(SHOAL)).to_have_attribute("data-objects", str(len(shown)))
    with tab.export_dialog("Marked photos", "Table (JSON)"):
        (row,) = (row for row in json.loads(tab.download().read_text()) if SHOAL in row["name"])
    exported = np.divide(row["boxes"], [row["width"], row["height"]] * 2)
    assert sorted(exported.tolist()) == near(*sorted(shown), tolerance=0.003)
    assert row["complete"] is False


def nudge_two_objects_faster_than_the_server(view, search, proposed):
    held = view.tab.hold_requests("edit", times=1)
    view.tab.press_keys("ArrowDown", "i", "ArrowDown", "i")
    view.tab.wait_until(lambda: held)
    held[0].continue_()
    view.tab.wait_until(lambda: len(search.marks()) == len(read_boxes(search)) == 2)
    assert [box[0] for box in read_boxes(search)] == near(*(box[0] for box in proposed[:2]))
    for _ in range(2):
        view.press_keys("z")
    view.tab.wait_until(lambda: len(search.marks()) == 1)
    view.settle()


def abandon_a_box_and_nudge_an_object(view, search):
    view.press_keys("b", "l", "k", "Escape")
    expect(view.node.locator(".draft, .crosshair")).to_have_count(0)
    x0, y0, x1, y1 = view.list_boxes()[0]
    view.press_keys("b", "l", "k", "ArrowDown", "k")
    assert read_boxes(search) == near((x0, y0 + 0.02, x1, y1 + 0.02), tolerance=0.003)
    assert len(view.list_boxes()) >= 3  # the others are still proposed


def remove_the_picked_object_while_another_is_outlined(view, search):
    view.node.locator(".object-row.drawn button").first.click()
    held = view.tab.hold_requests("edit", times=1)
    view.page.mouse.click(*view.to_pixels(0.02, 0.03))
    view.tab.wait_until(lambda: held)
    view.page.keyboard.press("Delete")
    held[0].continue_()
    view.tab.wait_until(lambda: [box[1] < 0.04 for box in read_boxes(search)] == [True])
    view.settle()
    view.press_keys("z")
    view.press_keys("z")
    view.tab.wait_until(lambda: [box[1] < 0.04 for box in read_boxes(search)] == [False])


def show_fewer_objects_and_ask_for_more_like_one(view, search):
    slider = view.node.get_by_role("slider")
    with view.tab.failing_requests("object-threshold"):
        slider.fill("0.1")
        expect(view.advice).to_contain_text("was not saved")
        expect(slider).not_to_have_value("0.1")
    view.tab.return_to_tab()
    expect(view.advice).to_contain_text("was not saved")

    slider.fill("0.05")
    expect(view.objects).to_have_count(1)
    assert search.object_threshold == 0.95
    view.button("More like this").click()
    expect(view.advice).to_contain_text("more like it")
    view.settle()
    assert len(view.list_boxes()) > 1
    view.button("Automatic").click()
    view.tab.wait_until(lambda: search.object_threshold is None)
    expect(slider).not_to_have_value("0.05")
    view.settle()


def correct_with_the_mouse(view, search):
    view.click(0.2, 0.35)
    view.drag((0.48, 0.37, 0.705, 0.73))
    assert read_boxes(search) == near(FIRST, SECOND)
    view.click(0.78, 0.55, "Shift")
    assert read_boxes(search) == near(FIRST, (0.5, 0.4, 0.833, 0.7))
    view.click(0.78, 0.55, "Alt")
    assert read_boxes(search) == near(FIRST, SECOND)

    view.click(0.2, 0.35)
    view.drag((0.3, 0.5, 0.4, 0.6))  # by its corner
    assert read_boxes(search) == near((0.1, 0.2, 0.4, 0.6), SECOND)
    view.drag((0.2, 0.35, 0.25, 0.3))
    moved = (0.15, 0.15, 0.45, 0.55)
    assert read_boxes(search) == near(moved, SECOND)

    view.press_keys("Delete", "s")
    unsnapped = (0.05, 0.1, 0.33, 0.55)
    view.drag(unsnapped)
    assert read_boxes(search) == near(SECOND, unsnapped)
    view.press_keys("z", "z")
    expect(view.node.locator(".object.drawn")).to_have_count(2)
    view.settle()
    assert read_boxes(search) == near(moved, SECOND)


def correct_with_the_keys_alone(view, search):
    view.press_keys("c", *"lllllkk", "c")
    (before,) = read_boxes(search)
    assert before[:2] == pytest.approx(SECOND[:2], abs=0.015)
    view.press_keys("j", "Shift+K")
    (after,) = read_boxes(search)
    assert np.subtract(after, before) == pytest.approx([-0.02, 0, -0.02, 0.02], abs=0.002)

    view.press_keys("Delete", "1")
    expect(view.node.locator(".zoom")).to_have_text("100%")
    expect(view.node.locator(".stage img").last).to_have_js_property("naturalWidth", 3000)
    view.press_keys(*["Shift+ArrowRight", "Shift+ArrowUp"] * 5)
    view.click(0.904, 0.1545)  # the speck
    assert read_boxes(search) == near((0.9, 0.15, 0.9083, 0.1595), tolerance=0.001)
    view.press_keys("0")
    assert 0 < view.to_pixels(0, 0)[0] < view.to_pixels(1, 1)[0] < view.page.viewport_size["width"]


def edit_faster_than_the_server(view, search):
    """The edits still change one object."""
    view.click(0.2, 0.35)
    held = view.tab.hold_requests("edit", times=1)
    view.page.keyboard.press("l")
    view.page.keyboard.down("l")
    view.tab.wait_until(lambda: held)
    held[0].continue_()
    view.settle()
    view.page.keyboard.up("l")
    view.settle()
    assert read_boxes(search) == near((0.14, 0.2, 0.34, 0.5))
    view.press_keys("l", "Delete")
    expect(view.node.locator(".object.drawn")).to_have_count(0)


def keep_an_object_from_another_tab(view, search):
    search.mark(view.tab.tiles.first.evaluate("node => node.tile.id"), box=SECOND)
    view.click(0.2, 0.35)
    assert read_boxes(search) == near(SECOND, FIRST)
    view.press_keys("n", "Escape", "o")
    view.button("Relevant").click()  # a mark that is flipped back has its objects again
    expect(view.node.locator(".object.drawn")).to_have_count(2)


def draw_a_box_that_cannot_be_outlined(view, search):
    with view.tab.failing_requests("edit"):
        view.drag(FIRST)
    assert read_boxes(search) == near(FIRST)
    expect(view.node.get_by_text("does not answer")).to_be_visible()


def test_teaching_a_search_with_boxes_by_mouse_and_by_finger(
    server, tab, open_window, paintings, painted, tmp_path
):
    tab.open(server.url)
    redraw_a_box_until_the_ranking_is_right(tab, paintings.search("Search 1"))
    tab.start_search()
    box_an_external_example(tab, tmp_path)

    search = discs(paintings, painted)
    tab.open(server.url)
    read_why_a_photo_matches_and_click_its_region(tab, search)
    correct_one_object_beside_another_tab(tab, search)
    rerank_while_objects_are_on_their_way(tab)

    search = discs(paintings, painted, "by finger")
    tablet = open_window(has_touch=True)
    tablet.open(server.url)
    drag_the_threshold_and_a_box_with_a_finger(tablet, search)
    outlive_removal_and_new_features(tablet, paintings, painted)


def redraw_a_box_until_the_ranking_is_right(tab, search):
    def count_discs_on_top(box):
        tab.large_view.open(tab.page.locator(".strip"))
        tab.press_keys("Delete")
        tab.large_view.drag(box)
        tab.large_view.rerank()
        return sum("disc" in name for name in tab.list_names()[:9])

    tab.mark("000-disc.png")
    assert count_discs_on_top((0.02, 0.02, 0.23, 0.3)) < 7
    assert count_discs_on_top(DISC) == 9
    assert read_boxes(search) == near(DISC, tolerance=0.01)


def box_an_external_example(tab, folder):
    files = [folder / name for name in ("first.png", "notes.txt", "last.png")]
    painting(98, disc=True).save(files[0])
    files[1].write_text("no photo")
    painting(99, disc=True).save(files[2])
    tab.button("Options").click()
    tab.button("Use an outside photo").click()
    tab.page.locator("input[type=file]").set_input_files(files)
    expect(tab.large_view.node.locator("header")).to_contain_text("last.png")
    expect(tab.page.get_by_test_id("stAlert")).to_contain_text("notes.txt")
    tab.expect_marks(2, 0)
    tab.large_view.drag(DISC)
    tab.large_view.rerank()
    assert ["disc" in name for name in tab.list_names()] == [True] * 10 + [False] * 20


def read_why_a_photo_matches_and_click_its_region(tab, search):
    view = tab.large_view
    view.open(tab.tiles.first)
    expect(view.node.get_by_text("Classic features use no model")).to_be_visible()
    view.button("Heat map").click()
    expect(view.node.locator("figure")).to_have_count(3)
    best_colour = view.node.locator("tr").nth(1).locator("i").get_attribute("title")
    red, green, _ = bytes.fromhex(best_colour[1:])
    assert red > 2 * green

    view.click(0.75, 0.4)
    view.press_keys("Delete")
    expect(view.objects).to_have_count(0)
    tab.expect_marks(3, 1)  # removing a proposal marks nothing
    view.click(0.75, 0.4)
    tab.expect_marks(4, 1)
    ((x0, y0, x1, y1),) = read_boxes(search)
    assert 0.55 < x0 < 0.75 < x1 < 0.95
    assert 0.15 < y0 < 0.4 < y1 < 0.65
    view.button("Objects").click()
    view.rerank()


def correct_one_object_beside_another_tab(tab, search):
    """A correction confirms no proposal, until they are accepted."""
    view, name, other = tab.large_view, tab.list_names()[0], tab.duplicate()
    view.open(tab.tile(name))
    view.drag((0.05, 0.05, 0.2, 0.3))
    assert [thing.source for thing in search.marks()[-1].objects] == ["drawn"]
    view.press_keys("a")
    assert [thing.source for thing in search.marks()[-1].objects] == ["drawn", "confirmed"]
    other.mark(other.list_names()[-1], relevant=False)
    expect(other.tile(name)).to_have_attribute("data-objects", "2")
    other.page.close()


def rerank_while_objects_are_on_their_way(tab):
    """No more objects are asked for until the new screen has come."""
    url = tab.page.url
    tab.page.goto("about:blank")  # so that only the new page's requests are held
    tab.page.unroute_all(behavior="ignoreErrors")
    objects, screens = tab.hold_requests("objects"), tab.hold_requests("screen")
    tab.open(url)
    tab.wait_until(lambda: objects)
    with tab.redrawn():
        tab.button("Re-rank").click()
        tab.wait_until(lambda: screens)
        objects[0].fulfill(json={"objects": None, "notice": ""})
        tab.page.wait_for_timeout(1500)  # several times the pause before a retry
        assert len(objects) == 1
        screens[0].continue_()
    tab.wait_until(lambda: len(objects) >= 2)
    before, after = (route.request.post_data_json for route in objects)
    assert before["id"] == after["id"]


def drag_the_threshold_and_a_box_with_a_finger(tab, search):
    view, finger = tab.large_view, tab.page.context.new_cdp_session(tab.page)

    def slide(start, end):
        for kind, points in (("Start", [start]), ("Move", [end]), ("Move", [end]), ("End", [])):
            tab.page.wait_for_timeout(200)  # or it is a flick, which the next tap only stops
            event = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y} for x, y in points]}
            finger.send("Input.dispatchTouchEvent", event)

    with tab.redrawn():
        slide(find_centre(tab.page.locator(".threshold b")), find_centre(tab.tiles.nth(2)))
    assert len(tab.list_matches()) == 3
    tab.tiles.first.tap()
    view.settle()
    slide(view.to_pixels(0.1, 0.5), view.to_pixels(0.4, 0.9))
    tab.expect_marks(4, 1)
    assert read_boxes(search) == near((0.1, 0.5, 0.4, 0.9), tolerance=0.01)
    view.close()


def outlive_removal_and_new_features(tab, collection, folder):
    kept, *_, removed = tab.list_names()[1:-1]  # no search has marked the latter
    collection.remove(folder / removed)
    tab.mark(removed)
    tab.expect_text("has been removed")
    tab.mark(kept)
    tab.expect_marks(5, 1)
    collection.redescribe()
    tab.large_view.open(tab.tiles.nth(3))
    tab.large_view.rerank()
    assert len(tab.list_names()) == 23
