import re

from playwright.sync_api import expect

from lcbir._bench.labels import read_labelled_photos
from lcbir._bench.photos import benchmark_collection
from lcbir._util.progress import quiet
from tests.helpers import SAMPLES, write_bags


def clear_sets(page):
    page.get_by_role("button", name="Clear all").first.click()


def test_an_uploaded_file_gives_bars_curves_and_a_table(server, page, tmp_path):
    page.goto(f"{server.url}/benchmark")
    page.get_by_text("AUC from a few marked bags").click()
    page.get_by_text("Learning curves too").wait_for()
    clear_sets(page)
    page.get_by_text("Your own file of bags").click()
    page.locator("input[type=file]").set_input_files(write_bags(tmp_path / "=mine.csv"))
    page.get_by_text("runs with the sets above").wait_for()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page).to_have_url(re.compile("run="))
    page.reload()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(4)
    page.get_by_role("button", name="Cancel").wait_for(state="hidden")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [
        ["'=mine.csv", method] for method in ("il-smil", "il-smil", "MI-SVM")
    ]


def test_sample_bags_need_no_network_and_a_cancelled_run_resumes(server, page):
    page.goto(f"{server.url}/benchmark")
    clear_sets(page)
    page.get_by_role("combobox", name="Sets").fill("sample-wind")
    page.get_by_role("option", name="sample-windmills").click()
    page.keyboard.press("Escape")
    # While this test holds the samples' indexing lock, the run cannot end before it is cancelled.
    files = read_labelled_photos(SAMPLES.parent).files
    with benchmark_collection(files, "classic")._store.indexing(quiet):
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume this run").wait_for()
    page.get_by_role("button", name="Resume this run").click()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(2)
    page.get_by_role("button", name="Cancel").wait_for(state="hidden")
