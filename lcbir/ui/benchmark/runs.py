"""The Benchmark page's list of runs."""

import time
from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st

from lcbir._bench import engine
from lcbir._bench.bag_sets import titles
from lcbir._bench.methods import is_foreign
from lcbir._bench.plan import Plan
from lcbir._bench.runs import MEASURES, Results
from lcbir._core.jobs import Job
from lcbir.ui.benchmark.form import FOLDER
from lcbir.ui.common import activity
from lcbir.ui.common.messages import explained, plain
from lcbir.ui.server import jobs, workspace
from lcbir.ui.server.access import allowed_folders

LATEST = 3


def start(plan: Plan) -> None:
    engine.check(plan)
    if not jobs.running(plan.id):
        job = jobs.start(plan.id, partial(engine.run, plan, allowed=allowed_folders()))
        while job.running and job.stage == Job.stage and not Results.load(plan.id):
            time.sleep(0.02)
    st.query_params["run"] = plan.id
    st.toast("The run has started. It is at the top of the list.")


def show_runs() -> Results | None:
    """Draw the list, and return the run that is chosen."""
    runs, wanted = Results.all(), st.query_params.get("run", "")
    if not any(run.id == wanted for run in runs):
        activity.show_failures(wanted)
    if not runs:
        st.info("Choose an experiment and press Run. The quick preset takes about a minute.")
        return None
    chosen = next((run for run in runs if run.id == wanted), runs[0])
    in_sight = [r for i, r in enumerate(runs) if i < LATEST or r is chosen or jobs.running(r.id)]
    for run in in_sight:
        _show_run(run, run is chosen)
    if earlier := [run for run in runs if run not in in_sight]:
        with st.expander(f"Earlier runs ({len(earlier)})"):
            for run in earlier:
                _show_run(run, False)
    return chosen


def _show_run(run: Results, chosen: bool) -> None:
    here, plan = bool(jobs.running(run.id)), run.plan
    idle = not (here or run.is_running())
    state = _ending(run) if idle else f":blue-badge[Running{' in another program' * (not here)}]"
    sets, methods = ", ".join(titles(plan.sets).values()), ", ".join(plan.methods)
    measure = MEASURES[plan.protocol].title.partition(",")[0]
    when = f"{datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M}"
    with st.container(border=True, key=f"run-{run.id}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{state} {':violet-badge[Shown below] ' * chosen}**{measure}** of "
                f"{plain(methods)} on {plain(sets)}  \n:small[{plain(f'{plan}. {when}')}]",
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
    if not jobs.running(run.id) and (here or (idle and Results.load(run.id) != run)):
        st.rerun()


def _ending(run: Results) -> str:
    if run.finished:
        return ":green-badge[Finished]"
    if run.errors or any(job.error for job in jobs.of(run.id)):
        return ":orange-badge[Partly failed]" if run.rows else ":red-badge[Failed]"
    return ":gray-badge[Stopped]"


def _resume(plan: Plan) -> None:
    """A folder that has been named since is where the sets are."""
    with explained():
        if plan.protocol != "photos" and (typed := st.session_state.get(FOLDER, "").strip()):
            plan = replace(plan, data_folder=str(workspace.readable_path(typed)))
        start(plan)
