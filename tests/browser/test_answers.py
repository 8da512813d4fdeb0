"""Two jobs from a folder to the result: a survey's counts, and labels that leave and come back."""

import csv
import io
import shutil
import zipfile

from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.helpers import find_centre
from tests.helpers import DISC, dated, discs, painting, put, sample, sample_boxes


def test_a_survey_is_counted_by_place_and_day_and_its_empty_frames_put_aside(server, tab, tmp_path):
    files = {
        f"{place}/{place}-{day}-{frame}.jpg": dated(
            painting(100 * seed + 10 * day + frame, disc=frame < day),
            f"2024:05:0{day} 0{2 * frame}:00:00",
        )
        for seed, place in enumerate(["north", "south"])
        for day in (1, 3)
        for frame in range(5)
    }
    files["south/undated.png"] = dated(painting(999, disc=True), "", kind="PNG")
    collection = Collection.named("survey", "classic")
    collection.add(folder := put(tmp_path / "traps", files))
    search = collection.search("<b>fox</b>")
    for name in ("north-1-0", "north-3-0", "north-3-1"):
        search.mark(folder / "north" / f"{name}.jpg", boxes=[DISC])
    search.mark(folder / "north" / "north-1-4.jpg", False)

    tab.page.goto(f"{server.url}/counts")
    tab.button("Count").click()
    expect(tab.page.get_by_test_id("stPlotlyChart")).to_have_count(4)
    tab.expect_text("Counts of a photo that you confirmed: 3 of 9")
    expect(tab.page.locator(".xtick").get_by_text("no date")).to_have_count(2)
    expect(tab.page.locator(".xtick").get_by_text("<b>fox</b>")).to_be_visible()
    tab.save_screenshot("counts")
    tab.select("Table", "By place and day")
    with tab.page.expect_download() as download:
        tab.button("Download 5 rows").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["folder"][-5:], row["day"][-4:], row["count"]) for row in rows] == [
        ("north", "5-01", "1"),
        ("north", "5-03", "3"),
        ("south", "5-01", "1"),
        ("south", "5-03", "3"),
        ("south", "date", "1"),
    ]

    bar = tab.page.get_by_test_id("stPlotlyChart").nth(1).locator(".point").nth(1)
    bar.scroll_into_view_if_needed()
    tab.page.mouse.click(*find_centre(bar))
    expect(tab.tiles).to_have_count(5)
    expect(tab.hint).to_contain_text("5 photos. These are counted as <b>fox</b>, under south")
    tab.mark("undated.png", relevant=False)
    tab.expect_marks(3, 2)
    tab.save_screenshot("counted photos")
    tab.follow_link("Counts")
    tab.expect_text("count again")

    tab.follow_link("Search")
    tab.press("Results")
    with tab.options("Ranking"):
        tab.enter("Threshold: the lowest score of a match", "9")
    expect(tab.hint).to_contain_text("0 matches")
    with tab.options("Ranking"):
        tab.press("Make it automatic")
    matches = tab.list_matches()
    with tab.export_dialog("The rest"):
        assert len(tab.download_names()) == len(files) - 3 - len(matches)
    with tab.options():
        tab.enter("Objects, at least", "2")
    expect(tab.hint).to_contain_text("No photo passes the filter")


def test_a_data_set_is_exported_imported_afresh_and_exported_again(
    server, tab, paintings, painted, tmp_path
):
    def export(*other_classes):
        with tab.export_dialog("A data set for training", "YOLO data set: boxes"):
            for name in other_classes:
                tab.select("Classes", name)
                tab.page.get_by_text("Held out for validation").click()  # to close the list
            tab.expect_text("4 photos of these classes")
            return tab.download().read_bytes()

    def read_boxes(data):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            rows = csv.DictReader(archive.read("objects.csv").decode("utf-8-sig").splitlines())
            return sorted(
                (row["file"].split("/")[2], row["class"], row["x0"], row["y1"]) for row in rows
            )

    for mark in discs(paintings, painted).marks():
        paintings.search("discs").mark(mark.image, mark.relevant, boxes=[DISC] * mark.relevant)
        paintings.search("blocks").mark(mark.image, not mark.relevant, boxes=[(0.1, 0.5, 0.3, 0.9)])
    tab.open(server.url)
    (path := tmp_path / "set.zip").write_bytes(first := export("discs"))

    fresh = Collection.named("fresh", "classic")
    fresh.add(path)
    tab.page.goto(f"{server.url}/collections?collection=fresh")
    tab.button("Import labels").click()
    tab.page.get_by_role("dialog").locator("input[type=file]").set_input_files(path)
    tab.expect_text("Read as YOLO: 4 photos of 2 classes, with 4 new labels")
    tab.expect_marks(1, 3)
    tab.button("Undo").click()
    tab.expect_text("Took back a change to 4 photos in several searches")
    expect(tab.page.get_by_text("Read as YOLO")).to_be_hidden()
    assert fresh.search("discs").marks() == []
    tab.press_keys("Shift+Z")
    tab.expect_marks(1, 3)
    assert read_boxes(export("discs")) == read_boxes(first)


def test_half_labelled_photos_are_finished_and_likely_mistakes_corrected(
    server, tab, worded, tmp_path
):
    mills, view = sample_boxes("windmill"), tab.large_view
    first, second, *others = sorted(mills)[:6]
    for name in others:
        worded.search("windmill").mark(sample(0).with_name(name), boxes=mills[name])
    worded.search("windmill").words = "windmill"
    for name in (first, second):
        worded.search("corner").mark(sample(0).with_name(name), boxes=[(0, 0, 0.1, 0.1)])
    worded.search("corner").threshold = 9
    tab.open(server.url)
    tab.button("Export").click()
    tab.page.get_by_text("A data set for training").click()
    tab.select("Classes", "windmill")
    tab.page.get_by_text("Held out for validation").click()
    tab.expect_text("no box of: 2")
    tab.press("Finish those photos")
    assert tab.list_names() == [first, second]

    view.open(tab.tiles.first)
    expect(view.node.locator(".object.class-0").first).to_be_attached()
    expect(view.node.locator(".object.class-1")).to_have_count(1)
    tab.save_screenshot("all classes")
    view.press_keys("a")
    expect(view.node.locator("header")).to_contain_text(second)
    view.settle()
    view.press_keys("ArrowDown", "t")  # the corner, which is leftmost, becomes a windmill
    expect(view.node.locator(".object.class-1")).to_have_count(0)
    view.press_keys("z")
    expect(view.node.locator(".object.class-1")).to_have_count(1)
    view.press_keys("Shift+Z")
    expect(view.node.locator(".object.class-1")).to_have_count(0)
    view.press_keys("a")
    tab.wait_until(lambda: sum(mark.complete for mark in worded.search("windmill").marks()) == 6)
    view.close()
    report = worded.export_dataset(tmp_path / "set", "yolo")
    assert (report.photos, report.unchecked) == (6, [])
    shutil.rmtree(tmp_path / "set")

    tab.toggle_location_menu()
    with tab.redrawn():
        tab.select("Saved searches", "windmill")
    tab.button("Options").click()
    tab.button("Likely mistakes").click()
    tab.press("Check the labels")
    expect(tab.tiles.first).to_contain_text("no windmill in the box?")
    assert tab.list_names()[0] == second
    tab.save_screenshot("likely mistakes")
