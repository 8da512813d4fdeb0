"""The Benchmark page. Its list of runs is tested in `tests/lcbir/bench/test_page.py`."""

import re

from playwright.sync_api import expect

from tests.helpers import write_bags
from tests.lcbir.bench.helpers import paint_class_folders


def test_benchmarking_an_uploaded_file_and_a_folder_of_photos(server, tab, tmp_path):
    tab.page.goto(f"{server.url}/benchmark")
    run_a_file_of_bags(tab, write_bags(tmp_path / "=mine.csv"))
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
    tab.button("Run").click()
    expect(page).to_have_url(re.compile("run="))
    page.reload()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(5)
    tab.button("Cancel").wait_for(state="hidden")
    tab.save_screenshot("benchmark")


def download_the_tables(tab):
    _, *rows = download_text(tab, "Download CSV").splitlines()
    assert [row.split(",")[:2] for row in rows] == [
        ["'=mine.csv", method] for method in ("il-smil", "il-smil", "MI-SVM")
    ]
    assert "from seed 7" in download_text(tab, "LaTeX")


def run_labelled_photos(tab, folder):
    tab.page.get_by_text("Retrieval on labelled photos").click()
    fill_in(tab, "Your photos", folder)
    tab.expect_text("discs 8.")
    tab.button("Run").click()
    expect(tab.page.locator("figure").first).to_contain_text("discs, at rank")
    expect(tab.page.get_by_text("Finished")).to_have_count(2)
