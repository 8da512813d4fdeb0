"""The Benchmark page's one journey in a browser: upload, run, reload and download."""

import re

import pytest
from playwright.sync_api import expect

from tests.helpers import write_bags


def download(page, button):
    with page.expect_download() as pending:
        page.get_by_role("button", name=button).click()
    return pending.value.path().read_text("utf-8-sig")


@pytest.mark.slow
def test_an_uploaded_file_gives_charts_and_downloads(server, page, tmp_path):
    page.goto(f"{server.url}/benchmark")
    page.get_by_text("AUC from a few marked bags").click()
    page.get_by_text("Learning curves too").wait_for()
    page.get_by_role("button", name="Clear all").first.click()
    page.get_by_text("Your own file of bags").click()
    page.locator("input[type=file]").set_input_files(write_bags(tmp_path / "=mine.csv"))
    page.get_by_text("runs with the sets above").wait_for()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page).to_have_url(re.compile("run="))

    page.reload()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(5)
    page.get_by_role("button", name="Cancel").wait_for(state="hidden")
    _, *rows = download(page, "Download CSV").splitlines()
    assert [row.split(",")[:2] for row in rows] == [
        ["'=mine.csv", method] for method in ("il-smil", "il-smil", "MI-SVM")
    ]


def test_sample_bags_need_no_network_and_a_cancelled_run_resumes(server, page):
    page.goto(f"{server.url}/benchmark")
    clear_sets(page)
    page.get_by_role("combobox", name="Sets").fill("sample-wind")
    page.get_by_role("option", name="sample-windmills").click()
    page.keyboard.press("Escape")
    page.get_by_text("Advanced").click()
    page.get_by_text("Tune within the training bags").click()
    # While this test holds the samples' indexing lock, the run cannot end before it is cancelled.
    files = read_labelled_photos(SAMPLES.parent).files
    with benchmark_collection(files, "classic")._store.lock_for_indexing(no_progress):
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume this run").wait_for()
    page.get_by_role("button", name="Resume this run").click()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(3)
    page.get_by_role("button", name="Cancel").wait_for(state="hidden")


def run(page):
    page.get_by_role("button", name="Run", exact=True).click()


def type_in(page, label, text):
    (field := page.get_by_label(label)).fill(str(text))
    field.press("Enter")


def test_runs_are_a_list_that_another_tab_sees(server, page, tmp_path):
    page.goto(f"{server.url}/benchmark")
    page.get_by_text("Advanced").click()
    type_in(page, "Seed", 7)
    type_in(page, "Folder of the twelve sets", tmp_path / "typo")
    page.get_by_text("There is no file or folder").wait_for()
    type_in(page, "Folder of the twelve sets", tmp_path)
    page.get_by_text("There is no file or folder").wait_for(state="hidden")
    page.get_by_text("Your own file of bags").click()
    page.locator("input[type=file]").set_input_files(write_bags(tmp_path / "mine.csv"))
    page.get_by_text("runs with the sets above").wait_for()
    run(page)
    expect(page.get_by_text("Partly failed")).to_be_visible()
    address = page.get_by_test_id("stAlert").locator("code").first.inner_text()
    assert (address.startswith("http"), address.isascii()) == (True, True)
    with page.expect_download() as download:
        page.get_by_role("button", name="LaTeX").click()
    assert "from seed 7" in download.value.path().read_text()

    type_in(page, "Seed", 8)
    clear_sets(page)
    run(page)
    expect(page.get_by_text("Finished")).to_be_visible()
    (other := page.context.new_page()).goto(f"{server.url}/benchmark")
    expect(other.get_by_text("from seed 8")).to_be_visible()
    other.get_by_role("button", name="Show", exact=True).click()
    expect(other.get_by_text("from seed 7")).to_be_visible()
    other.get_by_role("button", name="Delete").click()
    other.get_by_role("button", name="Delete this run").click()
    expect(other.get_by_text("Partly failed")).to_be_hidden()


def test_a_photo_run_says_what_it_read_and_shows_highlights(server, page, tmp_path):
    paint_folder(folder := tmp_path / "photos", 24)
    (folder / "discs").mkdir()
    for file in list(folder.glob("*-disc.png")):
        file.rename(folder / "discs" / file.name)
    page.goto(f"{server.url}/benchmark")
    page.get_by_text("Retrieval on labelled photos").click()
    type_in(page, "Your photos", folder)
    expect(page.get_by_text("discs 8.")).to_be_visible()
    run(page)
    expect(page.get_by_text("Finished")).to_be_visible(timeout=180_000)
    expect(page.locator("figure").first).to_contain_text("discs, at rank")
    expect(page.get_by_text("model-labelled")).to_have_count(0)
