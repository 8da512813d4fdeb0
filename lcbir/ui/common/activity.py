"""Showing background jobs: their progress, the time left, a way to cancel, and their outcome."""

from collections.abc import Callable, Hashable

import streamlit as st

from lcbir._core.jobs import Job
from lcbir._core.reports import AddReport
from lcbir.ui.common.messages import escape_markdown
from lcbir.ui.common.session import get_server

# How often a progress bar is redrawn, on a page and in a dialog.
PAGE_REFRESH_SECONDS = 0.7
DIALOG_REFRESH_SECONDS = 0.2


def show_progress(key: Hashable, is_stale: Callable[[], bool] = lambda: False) -> None:
    """Draw a key's running jobs, and rerun the page when they end or `is_stale()` is true."""
    jobs = get_server().jobs

    @st.fragment(run_every=PAGE_REFRESH_SECONDS)
    def show_bars() -> None:
        running = jobs.list_running(key)
        if not running or is_stale():
            st.rerun()
        for job in running:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.progress(job.share, _describe_progress(job))
                st.button("Cancel", key=f"cancel-{id(job)}", on_click=job.cancel)

    if jobs.list_running(key):
        show_bars()


def wait_for(job: Job) -> None:
    """Draw a job until it ends. This is for a dialog, which rerunning the page would close."""
    if not job.running:
        return
    bar = st.empty()
    cancel_button = st.empty()
    cancel_button.button("Cancel", key=f"cancel-{id(job)}", on_click=job.cancel)
    while not job.ended.wait(DIALOG_REFRESH_SECONDS):
        bar.progress(job.share, _describe_progress(job))
    bar.empty()
    cancel_button.empty()


def show_failures(key: Hashable) -> None:
    """Show the errors that a key's jobs ended with."""
    for job in get_server().jobs.list_all(key):
        if job.error:
            st.error(escape_markdown(job.error))


def show_indexing_outcome(key: Hashable) -> None:
    """Show what came of each of a collection's finished jobs."""
    show_failures(key)
    for job in get_server().jobs.list_all(key):
        if isinstance(job.result, str):
            st.success(escape_markdown(job.result))
        elif isinstance(job.result, AddReport):
            show = st.warning if job.result.skipped else st.success
            show(str(job.result))
        elif not job.running and not job.error:
            st.info("Stopped. What was done stays, and starting again carries on from there.")


def _describe_progress(job: Job) -> str:
    if job.cancelled:
        return "Stopping"
    return escape_markdown(job.stage) + job.pace.describe()
