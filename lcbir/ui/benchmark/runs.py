"""The Benchmark page's list of runs, with the buttons that show, resume and delete them."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st

from lcbir._bench import engine
from lcbir._bench.methods import is_foreign
from lcbir._bench.plan import Plan
from lcbir._bench.results import MEASURES, Results
from lcbir._bench.sets import titles
from lcbir._core.jobs import Job
from lcbir.ui.benchmark.form import FOLDER
from lcbir.ui.common import activity
from lcbir.ui.common.messages import escape_markdown, show_errors
from lcbir.ui.common.session import get_server
from lcbir.ui.server.access import allowed_folders, parse_readable_path

# The list shows this many of the latest runs, and folds the idle ones after them away.
N_LATEST_RUNS = 3


def start(plan: Plan) -> None:
    engine.check(plan)
    if not get_server().jobs.list_running(plan.id):
        job = get_server().jobs.start(plan.id, partial(engine.run, plan, allowed=allowed_folders()))
        while job.running and job.stage == Job.stage and not Results.load(plan.id):
            time.sleep(0.02)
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
    chosen = next((run for run in runs if run.id == wanted), runs[0])
    in_sight = [
        r
        for i, r in enumerate(runs)
        if i < LATEST or r is chosen or get_server().jobs.list_running(r.id)
    ]
    for run in in_sight:
        _show_run(run, run is chosen)
    if earlier := [run for run in runs if run not in in_sight]:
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

def _show_run(run: Results, chosen: bool) -> None:
    here, plan = bool(get_server().jobs.list_running(run.id)), run.plan
    idle = not (here or run.is_running())
    state = _ending(run) if idle else f":blue-badge[Running{' in another program' * (not here)}]"
    sets, methods = ", ".join(titles(plan.sets).values()), ", ".join(plan.methods)
    measure = MEASURES[plan.protocol].title.partition(",")[0]
    when = f"{datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M}"
    with st.container(border=True, key=f"run-{run.id}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{state} {':violet-badge[Shown below] ' * chosen}**{measure}** of "
                f"{escape_markdown(methods)} on {escape_markdown(sets)}  \n:small[{escape_markdown(f'{plan}. {when}')}]",
                width="stretch",
            )
            if (
                idle
                and not run.finished
                and run.versions
                and not any(map(is_foreign, plan.methods))
            ):
                st.button("Resume this run", f"resume-{run.id}", on_click=_resume, args=[plan])
            if chosen and idle:
                with st.popover("Delete", key=f"deleting-{run.id}"):
                    st.button("Delete this run's results", f"delete-{run.id}", on_click=run.delete)
            if not chosen:
                show = partial(st.query_params.update, run=run.id)
                st.button("Show", f"show-{run.id}", on_click=show)
        activity.show_progress(run.id, lambda: chosen and Results.load(run.id) != run)
    # It may have ended while this was drawn, and then no progress bar would draw the page again.
    if not get_server().jobs.list_running(run.id) and (
        here or (idle and Results.load(run.id) != run)
    ):
        st.rerun()


def _show_buttons(run: BenchmarkRun, is_selected: bool, is_idle: bool) -> None:
    if is_idle and _is_resumable(run):
        st.button("Resume this run", f"resume-{run.id}", on_click=_resume_run, args=[run.plan])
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
    if run.errors or any(job.error for job in get_server().jobs.list_all(run.id)):
        return ":orange-badge[Partly failed]" if run.rows else ":red-badge[Failed]"
    return ":gray-badge[Stopped]"


def _resume(plan: Plan) -> None:
    """A folder that has been named since is where the sets are."""
    with show_errors():
        if plan.protocol != "photos" and (typed := st.session_state.get(FOLDER, "").strip()):
            plan = replace(plan, data_folder=str(parse_readable_path(typed)))
        start(plan)
