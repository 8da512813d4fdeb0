"""The Benchmark page, run in this process. Each `open_page` is another tab."""

import re
from dataclasses import replace
from functools import partial

import pytest
from streamlit.testing.v1 import AppTest

from lcbir._bench.engine import run_plan
from lcbir._bench.photos.index import open_collection
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.progress import no_progress
from lcbir._exchange.labels import read_labelled_photos
from lcbir.ui.benchmark.form import DATA_FOLDER_LABEL, PHOTOS_LABEL
from lcbir.ui.common.session import SESSION_KEY
from lcbir.ui.server.state import ServerState
from tests.helpers import ROOT, SAMPLES, wait_until
from tests.lcbir.bench.helpers import paint_class_folders, unpack_old_runs


@pytest.fixture
def state(inference):
    return ServerState(inference)


@pytest.fixture
def open_page(state):
    def open_tab():
        page = AppTest.from_file(str(ROOT / "pages" / "benchmark.py"), default_timeout=120)
        page.session_state[SESSION_KEY] = state
        return redraw(page)

    return open_tab


def redraw(page):
    page.run()
    assert not page.exception
    return page


def find(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def press(page, label):
    find(page.button, label).click()
    return redraw(page)


def read_text(page):
    """Return the page's text, without Markdown's escapes."""
    text = "\n".join(element.value for element in [*page.markdown, *page.caption, *page.error])
    return re.sub(r"[\\\u2060]", "", text)


def count_charts(page):
    return len(page.get("plotly_chart"))


def wait_for_runs(page):
    jobs = page.session_state[SESSION_KEY].jobs
    wait_until(lambda: not any(jobs.list_running(run.id) for run in BenchmarkRun.load_all()))
    return redraw(page)


@pytest.mark.parametrize("run_format", [1, 2])
def test_runs_that_an_earlier_release_saved_are_listed_and_drawn(open_page, run_format):
    run_ids = [path.stem for path in unpack_old_runs(run_format).glob("*.json")]
    page = open_page()
    assert read_text(page).count("[Finished]") == 3
    for run_id in run_ids:
        page.query_params["run"] = run_id
        redraw(page)
        assert len(page.dataframe[0].value) == len(BenchmarkRun.load(run_id).rows)
        assert count_charts(page) >= 2


def test_the_latest_run_is_shown_first_and_another_can_be_shown_and_deleted(open_page):
    unpack_old_runs(2)
    page = open_page()
    assert "[Shown below] **mAP**" in read_text(page)
    assert "disc, at rank" in read_text(page)
    assert "[Shown below] **Accuracy**" in read_text(press(page, "Show"))
    assert "For a paper" in [header.value for header in page.subheader]
    assert "**Accuracy**" not in read_text(press(page, "Delete this run's results"))
    assert read_text(open_page()).count("[Finished]") == 2


def test_a_run_that_another_program_holds_can_be_neither_resumed_nor_deleted(open_page, plan):
    with BenchmarkRun.start(plan):
        page = open_page()
        assert "Running in another program" in read_text(page)
        assert [button.label for button in page.button] == ["Run"]
    assert "[Stopped]" in read_text(redraw(page))
    assert find(page.button, "Resume this run")


def test_a_run_of_the_users_code_is_listed_but_cannot_be_resumed(open_page, plan):
    with BenchmarkRun.start(replace(plan, methods=("mine:Mine",))):
        pass
    page = open_page()
    assert "mine:Mine on planted.csv" in read_text(page)
    assert "Resume this run" not in [button.label for button in page.button]


def test_a_wrong_folder_is_named_and_starts_nothing_and_the_form_keeps_its_values(
    open_page, tmp_path
):
    page = open_page()
    find(page.number_input, "Seed").set_value(7)
    find(page.text_input, DATA_FOLDER_LABEL).set_value(str(tmp_path / "typo"))
    assert "There is no file or folder" in read_text(press(page, "Run"))
    assert BenchmarkRun.load_all() == []

    find(page.text_input, DATA_FOLDER_LABEL).set_value(str(tmp_path))
    assert not redraw(page).error
    wait_for_runs(press(page, "Run"))
    assert "[Failed]" in read_text(page)
    assert "seed 7" in read_text(page)
    # The address to download the missing set from is shown as code, so that it can be copied.
    address = re.search("`(.*?)`", page.error[0].value)[1]
    assert address.startswith("http")
    assert address.isascii()


@pytest.mark.slow
def test_a_run_with_one_missing_set_is_partly_failed_and_shows_the_other(
    open_page, state, plan, tmp_path
):
    plan = replace(plan, sets=("musk1", *plan.sets), data_folder=str(tmp_path))
    state.jobs.start(plan.id, partial(run_plan, plan)).ended.wait()
    page = open_page()
    assert "[Partly failed]" in read_text(page)
    assert "is missing" in read_text(page)
    assert list(page.dataframe[0].value["set"]) == ["planted.csv"]


@pytest.mark.slow
def test_sample_bags_need_no_network_and_a_cancelled_run_resumes(open_page):
    page = open_page()
    find(page.multiselect, "Sets").set_value(["sample-windmills"])
    find(page.checkbox, "Tune within the training bags").uncheck()
    # While this test holds the samples' indexing lock, the run cannot end before it is cancelled.
    collection = open_collection(read_labelled_photos(SAMPLES.parent).files, "classic")
    with collection.store.lock_for_indexing(no_progress):
        assert "[Running]" in read_text(press(page, "Run"))
        assert "[Stopped]" in read_text(wait_for_runs(press(page, "Cancel")))
    assert "[Finished]" in read_text(wait_for_runs(press(page, "Resume this run")))
    assert count_charts(page) == 3


@pytest.mark.slow
def test_a_photo_run_says_what_it_read_and_shows_highlights(open_page, tmp_path):
    page = open_page()
    find(page.radio, "Experiment").set_value("photos")
    redraw(page)
    find(page.text_input, PHOTOS_LABEL).set_value(str(paint_class_folders(tmp_path / "photos")))
    find(page.multiselect, "Features").set_value(["classic"])
    assert "discs 8." in read_text(redraw(page))
    text = read_text(wait_for_runs(press(page, "Run")))
    assert "[Finished]" in text
    assert "discs, at rank" in text
    assert "model-labelled" not in text
    assert "**In relevant photos**" in text
    assert "**Right**" not in text


@pytest.mark.slow
def test_resuming_a_failed_run_takes_the_positive_label_and_leaves_one_run(
    open_page, plan, tmp_path
):
    path = tmp_path / "animals.csv"
    rows = [f"{bag},{('cat', 'dog')[bag % 2]},{bag % 2 + bag / 50}" for bag in range(24)]
    path.write_text("\n".join(["bag,label,x", *rows]))
    assert run_plan(replace(plan, sets=(str(path),)), no_progress).errors
    page = open_page()
    find(page.text_input, "Positive label").set_value("dog")
    text = read_text(wait_for_runs(press(redraw(page), "Resume this run")))
    (run,) = BenchmarkRun.load_all()
    assert (run.finished, run.plan.reading) == (True, {"positive": "dog"})
    assert "Paired tests need two methods" in text
    assert "Paired tests" not in [button.label for button in page.get("download_button")]
