"""The Benchmark page: compare learners under the papers' protocols, or test retrieval on photos."""

import streamlit as st

from lcbir.ui.benchmark.form import ask_plan
from lcbir.ui.benchmark.results import show_results
from lcbir.ui.benchmark.runs import show_runs, start
from lcbir.ui.common.messages import explained

form, outcome = st.columns([1, 2], gap="large")
with form, explained():
    if plan := ask_plan():
        start(plan)

with outcome:
    if results := show_runs():
        show_results(results)
