"""The Benchmark page's list of runs, with the buttons that show, resume and delete them."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st

from lcbir._bench.bag_sets import make_titles
from lcbir._bench.code import is_user_method
from lcbir._bench.engine import check_plan
from lcbir._bench.plan import BenchmarkPlan
from lcbir._bench.reports import MEASURES
from lcbir._bench.runs import BenchmarkRun
from lcbir.ui.benchmark import background
from lcbir.ui.benchmark.form import DATA_FOLDER_KEY, get_reading_options
from lcbir.ui.common.messages import escape_markdown, show_errors

# The list shows this many of the latest runs, and folds the idle ones after them away.
N_LATEST_RUNS = 3


def start_run(plan: BenchmarkPlan, replaces: BenchmarkRun | None = None) -> None:
    """Start a plan in the background, and select its run."""
    check_plan(plan)
    background.start_job(plan, replaces)
    st.query_params["run"] = plan.id
    st.toast("The run has started. It is at the top of the list.")


def show_runs() -> BenchmarkRun | None:
    """Draw the list, and return the selected run: the one in the page's address, or the latest."""
    runs = BenchmarkRun.load_all()
    requested_id = st.query_params.get("run", "")
    selected = next((run for run in runs if run.id == requested_id), None)
    if selected is None:  # its job may have failed before it could save anything
        background.show_job_failures(requested_id)
    if not runs:
        st.info("Choose an experiment and press Run. The quick preset takes about a minute.")
        return None
    selected = selected or runs[0]

    earlier = []
    for position, run in enumerate(runs):
        if position < N_LATEST_RUNS or run is selected or background.has_running_job(run.id):
            _show_run(run, is_selected=run is selected)
        else:
            earlier.append(run)
    if earlier:
        with st.expander(f"Earlier runs ({len(earlier)})"):
            for run in earlier:
                _show_run(run, is_selected=False)
    return selected


def _show_run(run: BenchmarkRun, is_selected: bool) -> None:
    """Draw one entry of the list, with its buttons and its progress."""
    is_running_here = background.has_running_job(run.id)
    is_idle = not (is_running_here or run.is_running())
    if is_idle:
        badges = _format_outcome(run)
    elif is_running_here:
        badges = ":blue-badge[Running]"
    else:
        badges = ":blue-badge[Running in another program]"
    if is_selected:
        badges += " :violet-badge[Shown below]"

    with st.container(border=True, key=f"run-{run.id}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{badges} {_format_summary(run)}", width="stretch")
            _show_buttons(run, is_selected, is_idle)
        background.show_job_progress(run.id, is_stale=lambda: is_selected and _has_changed(run))

    # It may have ended while this was drawn, and then no progress bar would draw the page again.
    is_out_of_date = is_running_here or (is_idle and _has_changed(run))
    if is_out_of_date and not background.has_running_job(run.id):
        st.rerun()


def _show_buttons(run: BenchmarkRun, is_selected: bool, is_idle: bool) -> None:
    if is_idle and _is_resumable(run):
        st.button("Resume this run", f"resume-{run.id}", on_click=_resume_run, args=[run])
    if is_selected and is_idle:
        with st.popover("Delete", key=f"deleting-{run.id}"):
            st.button("Delete this run's results", f"delete-{run.id}", on_click=run.delete)
    if not is_selected:
        st.button("Show", f"show-{run.id}", on_click=partial(st.query_params.update, run=run.id))


def _has_changed(run: BenchmarkRun) -> bool:
    """Return whether the run's file differs from what was drawn."""
    return BenchmarkRun.load(run.id) != run


def _is_resumable(run: BenchmarkRun) -> bool:
    """Return whether the page can go on with a run. One without versions has no saved folds."""
    runs_user_code = any(map(is_user_method, run.plan.methods))
    return not run.finished and bool(run.versions) and not runs_user_code


def _format_outcome(run: BenchmarkRun) -> str:
    """Return the badge of a run that is not running."""
    if run.finished:
        return ":green-badge[Finished]"
    if run.errors or background.has_failed_job(run.id):
        return ":orange-badge[Partly failed]" if run.rows else ":red-badge[Failed]"
    return ":gray-badge[Stopped]"


def _format_summary(run: BenchmarkRun) -> str:
    """Return Markdown that says what a run measures, with its settings and time below."""
    plan = run.plan
    measure = MEASURES[plan.protocol].title.removesuffix(", %")
    methods = escape_markdown(", ".join(plan.methods))
    sets = escape_markdown(", ".join(make_titles(plan.sets).values()))
    settings = escape_markdown(f"{plan}. {datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M}")
    return f"**{measure}** of {methods} on {sets}  \n:small[{settings}]"


def _resume_run(run: BenchmarkRun) -> None:
    """Start a run again. One that failed takes what the form now says of where and how to read.

    A changed plan has another id, so its run takes the place of the first in the list.
    """
    plan = run.plan
    with show_errors():
        if run.errors and plan.protocol != "photos":
            plan = replace(plan, reading=plan.reading | get_reading_options())
            if folder := st.session_state.get(DATA_FOLDER_KEY, "").strip():
                plan = replace(plan, data_folder=background.check_readable_path(folder))
        start_run(plan, replaces=run)
