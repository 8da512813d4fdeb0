"""The Benchmark page. Its list of runs is tested in `tests/lcbir/bench/test_page.py`."""

import re
import time

from playwright.sync_api import expect

from lcbir._bench.photos.index import open_collection
from lcbir._core.progress import no_progress
from lcbir._exchange.labels import read_labelled_photos
from tests.helpers import write_bags
from tests.lcbir.bench.helpers import paint_class_folders

NAME = "=a file of my own bags with a name that is far too long for one line.csv"


def test_benchmarking_an_uploaded_file_and_a_folder_of_photos(server, tab, tmp_path):
    tab.page.goto(f"{server.url}/benchmark")
    run_a_file_of_bags(tab, write_bags(tmp_path / NAME))
    download_the_tables(tab)
    run_labelled_photos(tab, paint_class_folders(tmp_path / "photos"))


def fill_in(tab, label, text):
    field = tab.page.get_by_label(label)
    field.fill(str(text))
    field.press("Enter")


def download_text(tab, button):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name=button).click()
    return download.value.path().read_text("utf-8-sig")


def run_a_file_of_bags(tab, path):
    page = tab.page
    page.get_by_text("AUC from a few marked bags").click()
    tab.expect_text("Learning curves too")
    page.get_by_role("button", name="Clear all").first.click()
    page.get_by_text("Advanced").click()
    fill_in(tab, "Seed", 7)
    page.get_by_text("Your own file of bags").click()
    page.locator("input[type=file]").set_input_files(path)
    tab.expect_text("runs with the sets above")
    fill_in(tab, "Folder of the twelve sets", path.parent)
    expect(page).to_have_url(re.compile("data_folder="))
    tab.button("Run").click()
    expect(page).to_have_url(re.compile("run="))
    page.reload()
    expect(page.get_by_label("Folder of the twelve sets")).to_have_value(str(path.parent))
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(5)
    tab.button("Cancel").wait_for(state="hidden")
    tab.save_screenshot("benchmark")
    page.get_by_text("The curves' bars").scroll_into_view_if_needed()
    tab.save_screenshot("benchmark curves")


def download_the_tables(tab):
    _, *rows = download_text(tab, "Download CSV").splitlines()
    assert [row.split(",")[:2] for row in rows] == [
        [f"'{NAME}", method] for method in [*["il-smil"] * 2, *["il-smil-as-written"] * 2, "MI-SVM"]
    ]
    assert "from seed 7" in download_text(tab, "LaTeX")


def run_labelled_photos(tab, folder):
    tab.page.get_by_text("Retrieval on labelled photos").click()
    fill_in(tab, "Your photos", folder)
    tab.expect_text("discs 8.")
    # While this test holds the photos' lock, the run goes on, and its progress bar is redrawn.
    collection = open_collection(read_labelled_photos(folder).files, "deep")
    with collection.store.lock_for_indexing(no_progress):
        tab.button("Run").click()
        tab.button("Show").click()
        tab.intercept("**/media/**", lambda route: (time.sleep(2), route.continue_()))
        assert "from seed 7" in download_text(tab, "LaTeX")
        tab.button("Show").click()
    expect(tab.page.locator("figure").first).to_contain_text("discs, at rank")
    expect(tab.page.get_by_text("Finished")).to_have_count(2)
