"""The Benchmark page: rerun the papers' experiments, or test retrieval on labelled photos."""

from functools import partial

import streamlit as st

from lcbir._bench import engine
from lcbir._bench.plan import Plan
from lcbir._bench.results import Results, latest_run
from lcbir.ui import activity
from lcbir.ui.bench_charts import show_results
from lcbir.ui.bench_controls import ask_plan
from lcbir.ui.errors import explained, plain
from lcbir.ui.server import jobs
from lcbir.ui.server.access import allowed_folders


def start(plan: Plan) -> None:
    engine.check(plan)
    if not jobs.running(plan.id):
        jobs.start(plan.id, partial(engine.run, plan, allowed=allowed_folders()))
    st.query_params["run"] = plan.id


def rows_saved(run: str) -> int:
    saved = Results.load(run)
    return len(saved.rows) if saved else 0


form, outcome = st.columns([1, 2], gap="large")
with form, explained():
    if plan := ask_plan():
        start(plan)

with outcome:
    run = st.query_params.get("run") or latest_run() or ""
    busy, results = bool(jobs.running(run)), Results.load(run)
    activity.show_progress(run, lambda: rows_saved(run) > (len(results.rows) if results else 0))
    for job in jobs.of(run):
        if job.error:
            st.error(plain(job.error))
    if results is None and not busy:
        st.info("Choose an experiment and press Run. The quick preset takes about a minute.")
    if results and not results.finished and not busy:
        st.button("Resume this run", on_click=start, args=[results.plan])
    if results and results.rows:
        show_results(results)
