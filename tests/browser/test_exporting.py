"""From a ranking to an export, which is what the page showed."""

import json
import shutil
import zipfile

from playwright.sync_api import expect

from lcbir import Collection
from tests.helpers import dated, paint_folder, painting, stored

MARKED_DISCS = ["000-disc.png", "003-disc.png", "006-disc.png"]


def test_ranking_setting_the_threshold_exporting_and_handing_on(server, tab, tmp_path):
    folder = paint_folder(tmp_path / "photos", 30)
    collection = Collection.named("mine", "classic")
    collection.add(folder)
    tab.open(server.url)
    tab.delete_search()  # its successor has the same name
    tab.expect_text("is deleted")
    tab.rank_discs()
    expect(tab.tiles).to_have_count(26)

    move_the_threshold_and_undo(tab)
    export_the_matches_and_the_top(tab)
    export_under_a_filter(tab)
    export_a_data_set(tab, collection, folder)
    write_keywords(tab, folder)
    compare_the_learners(tab)
    keep_the_ranking_while_another_tab_changes_it(tab)
    export_by_date(tab, collection, folder)
    export_copies_of_which_one_is_missing(tab, folder)
    copy_save_and_load_the_search(tab, tmp_path)


def move_the_threshold_and_undo(tab):
    threshold = tab.page.locator(".threshold")
    expect(threshold).to_contain_text("7 unmarked matches")
    tab.press_keys(*["ArrowRight"] * 9)
    for _ in range(2):
        tab.press("Fewer")
    expect(tab.tiles.nth(9)).to_contain_class("current")
    for count in (6, 7):
        with tab.redrawn():
            tab.press_keys("z")
        assert len(tab.list_matches()) == count
    tab.expect_marks(3, 1)

    tab.press("More")
    expect(threshold).to_contain_text("8 unmarked matches")
    tab.press("Reset")
    expect(threshold).to_contain_text("7 unmarked matches")
    with tab.redrawn():
        threshold.locator("b").drag_to(tab.tiles.nth(4))
    tab.press("Fewer")
    expect(threshold).to_contain_text("4 unmarked matches")


def export_the_matches_and_the_top(tab):
    names = tab.list_names()
    with tab.export_dialog():
        assert tab.download_names() == [*MARKED_DISCS, *names[:4]]
    with tab.export_dialog("The top of the ranking"):
        tab.page.get_by_label("How many").fill("10")  # it counts without Enter
        assert tab.download_names() == names[:10]


def export_under_a_filter(tab):
    tab.filter_by_name("003")
    tab.rename_search("discs")
    tab.press("Marked")
    assert tab.list_names() == ["003-disc.png"]
    with tab.export_dialog("Marked photos"):
        tab.expect_text("1 photo under the filter")
        assert tab.download_names() == ["003-disc.png"]
    with tab.redrawn():
        tab.page.get_by_role("button", name="Only photos named “003”").click()
    assert len(tab.list_names()) == 4
    with tab.options():
        expect(tab.page.get_by_label("File name contains")).to_have_value("")
    tab.press("Results")


def export_a_data_set(tab, collection, folder):
    collection.search("blocks").mark(folder / "002.png", box=(0.1, 0.2, 0.3, 0.5))
    with tab.export_dialog("A data set for training"):
        tab.select("Classes", "blocks")
        tab.page.get_by_text("Held out for validation").click()  # to close the list
        tab.expect_text("4 photos of these classes")
        with zipfile.ZipFile(tab.download()) as archive:
            document = json.loads(archive.read("annotations/instances_train.json"))
        assert [category["name"] for category in document["categories"]] == ["discs", "blocks"]
        tab.expect_text("There is no 'blocks' in val")
    with tab.export_dialog():  # it remembers the classes, and keeps the download
        tab.expect_text("4 photos of these classes")
        with tab.page.expect_download() as download:
            tab.follow_link("mine coco.zip")
        assert zipfile.is_zipfile(download.value.path())


def write_keywords(tab, folder):
    with tab.export_dialog("Keywords for a photo manager"):
        tab.expect_text("beside each of 3 photos")
        assert not list(folder.glob("*.xmp"))
        tab.button("Write the keywords").click()
        tab.expect_text("3 photos tagged")
    assert len(list(folder.glob("*.xmp"))) == 3


def compare_the_learners(tab):
    tab.press("Compare")
    expect(tab.page.locator(".sections h4")).to_have_text(["IL-SMIL", "RW-SVM"])
    distinct_count = len(set(tab.list_names()))
    assert distinct_count < tab.tiles.count()
    expect(tab.page.locator("footer")).to_contain_text(f"({distinct_count} photos)")
    tab.page.get_by_text("Show how each learner got there").click()
    expect(tab.page.get_by_test_id("stPlotlyChart")).to_have_count(2)
    tab.press("Results")


def keep_the_ranking_while_another_tab_changes_it(tab):
    matches, other = tab.list_matches(), tab.duplicate()
    other.choose_method("Whole image")
    expect(other.hint).not_to_contain_text("click it")
    other.press("More")
    assert other.list_matches() != matches
    other.page.close()
    with tab.export_dialog("This search"):
        assert tab.download_names() == [*MARKED_DISCS, *matches]
    tab.mark(tab.list_names()[-1], relevant=False)
    tab.expect_text("changed in another tab")
    tab.press("Re-rank")
    expect(tab.page.get_by_role("radio", name="Whole image")).to_be_checked()
    tab.choose_method("Automatic")


def export_by_date(tab, collection, folder):
    for seed, day in enumerate([20, 5, 28, 12], 50):
        photo = dated(painting(seed, True), f"2024:05:{day:02} 10:00:00")
        (folder / f"{day}.jpg").write_bytes(photo)
    collection.add(folder)
    with tab.options():
        with tab.redrawn():
            tab.page.get_by_text("By date").click()
        with tab.redrawn():
            tab.page.get_by_role("spinbutton", name="year, Taken up to").click()
            tab.press_keys(*"20240520", "Enter")
    filter_button = tab.page.locator(".filter")
    expect(filter_button).to_contain_text("taken up to 2024-05-20")
    assert tab.list_names() == ["5.jpg", "12.jpg", "20.jpg"]
    with tab.export_dialog():
        assert tab.download_names() == ["5.jpg", "12.jpg", "20.jpg"]
    with tab.options():
        with tab.redrawn():
            tab.page.get_by_role("combobox", name="Only this folder").click()
            tab.page.get_by_role("option").last.click()
        tab.press("Clear this date")
        expect(filter_button).to_have_text(f"Only photos in {folder} ✕")
        with tab.redrawn():
            tab.select("Only this folder", "All folders")
    expect(filter_button).to_have_count(0)


def export_copies_of_which_one_is_missing(tab, folder):
    moved = (folder / "003-disc.png").rename(folder.parent / "003-disc.png")
    with tab.export_dialog("Copies of the photos"):
        tab.expect_text("missing from disk: 1")
        tab.download()
        tab.expect_text("1 left out")
        tab.button("Export something else").click()
        tab.button("Prepare the download").wait_for()
    moved.rename(folder / "003-disc.png")


def copy_save_and_load_the_search(tab, folder):
    target = stored(Collection.named("theirs", "classic"))
    target.add(paint_folder(folder / "theirs", 9, first=30))
    with tab.export_dialog("To a colleague"):
        shutil.copy(tab.download(), folder / "discs.lcbir")
    tab.button("Export").click()
    tab.page.get_by_text("To another collection").click()
    tab.button("Copy the search").click()
    tab.button("Open it").click()
    expect(tab.tiles).to_have_count(9)

    (folder / "list.txt").write_text("030-disc.png\nnone.png\n")
    for name, report in (("discs.lcbir", "is loaded"), ("list.txt", "none.png: it is not in")):
        tab.button("Options").click()
        tab.button("Import marks or a search").click()
        tab.page.get_by_role("dialog").locator("input[type=file]").set_input_files(folder / name)
        tab.expect_text(report)
    tab.expect_marks(4, 2)
    assert [len(target.search(name).marks()) for name in ("discs", "discs (2)")] == [5, 6]
