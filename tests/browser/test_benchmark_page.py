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
    assert "from seed 0" in download(page, "LaTeX")
