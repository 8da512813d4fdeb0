"""The Benchmark page: compare learners under the papers' protocols, or test retrieval on photos."""

import streamlit as st

from lcbir._bench.migrations import migrate_runs
from lcbir.ui.benchmark.form import show_form
from lcbir.ui.benchmark.results import show_results
from lcbir.ui.benchmark.runs import show_runs, start_run
from lcbir.ui.common.messages import show_errors

form_column, results_column = st.columns([1, 2], gap="large")

with form_column, show_errors():
    if plan := show_form():
        start_run(plan)

with results_column:
    with show_errors():
        migrate_runs()
    if run := show_runs():
        show_results(run)
