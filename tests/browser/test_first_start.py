"""A first start, with the real models and without them."""

import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.server import Server
from tests.helpers import ROOT, WINDMILL_MARKS, free_port, sample, sample_boxes, share_inside

# The first start may have to download the models.
DOWNLOAD_MILLISECONDS = 600_000


def test_from_an_empty_data_directory_to_outlined_windmills(server, tab, tmp_path):
    tab.page.goto(server.url)
    tab.expect_text("downloads 859 MB")
    tab.button("Open the sample photos").click()
    tab.tiles.first.wait_for(timeout=DOWNLOAD_MILLISECONDS)
    tab.button("Cancel").wait_for(state="hidden", timeout=DOWNLOAD_MILLISECONDS)
    search_by_words(tab)
    search_by_marks(tab)
    upload_a_new_windmill(tab, tmp_path)


def assert_found_and_outlined(tab, label, at_least):
    """Check that so many of the best eight matches show a thing, with their outlines on it."""
    boxes = sample_boxes(label)
    found = [name for name in tab.list_matches()[:8] if name in boxes]
    assert len(found) >= at_least
    shares = [share_inside(np.array(tab.read_outline(name)), boxes[name]) for name in found]
    assert np.mean(shares) > 0.7


def search_by_words(tab):
    for label in ("windmill", "fish", "bird"):
        tab.type_words(label)
        assert_found_and_outlined(tab, label, at_least=7)
    assert Collection.named("samples").searches() == ["bird", "fish", "windmill"]
    tab.save_screenshot("search")


def search_by_marks(tab):
    tab.start_search()
    for number, relevant in WINDMILL_MARKS.items():
        tab.filter_by_name(sample(number).name)
        tab.mark(sample(number).name, relevant)
    tab.filter_by_name("")
    tab.press("Find similar")
    for method in ("IL-SMIL", "RW-SVM"):
        tab.choose_method(method)
        assert_found_and_outlined(tab, "windmill", at_least=6)
        expect(tab.page.locator(".strip [data-mark=yes] .outline")).to_have_count(3)


def upload_a_new_windmill(tab, folder):
    ImageOps.mirror(Image.open(sample(67))).save(folder / "new mill.jpg")
    (folder / "broken.jpg").write_text("no photo")
    tab.follow_link("Collections")
    tab.page.locator("input[multiple]").set_input_files(list(folder.glob("*.jpg")))
    tab.expect_text("1 added, 1 skipped.")
    tab.expect_text("broken.jpg: not an image")
    tab.save_screenshot("collections")
    tab.button("Search it").click()
    tab.tiles.first.wait_for()
    tab.page.reload()
    tab.expect_marks(3, 2)
    assert "new mill.jpg" in tab.list_names()[:8]


def test_offline_and_under_plain_streamlit_the_samples_open_with_classic_features(
    tab, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    command = f"-m streamlit run {ROOT / 'app.py'} --server.headless true --server.port"
    with Server(command, cwd=tmp_path) as server:
        assert server.list_addresses() == {"127.0.0.1"}
        follow_links_straight_to_each_page(tab, server)
        tab.button("Open the sample photos").click()
        tab.expect_text("could not be downloaded")
        tab.button("Open the samples with classic features").click()
        expect(tab.tiles).to_have_count(36)
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)


def follow_links_straight_to_each_page(tab, server):
    # The first is asked of a fresh server, which has not yet seen the app's own navigation.
    texts = {"benchmark": "Experiment", "collections": "New collection", "search": "Which of my"}
    for path, text in texts.items():
        tab.page.goto(f"{server.url}/{path}")
        expect(tab.page.get_by_text(text).first).to_be_visible()
        expect(tab.page.get_by_role("link", name="Benchmark")).to_be_visible()
