"""Showing background work: progress, time left, cancel, and what came of it."""

from collections.abc import Callable, Hashable

import streamlit as st

from lcbir._core.jobs import Job
from lcbir._core.reports import AddReport
from lcbir.ui.common.messages import plain
from lcbir.ui.server import jobs


def show_progress(key: Hashable, stale: Callable[[], bool] = lambda: False) -> None:
    """Draw the running jobs, and rerun the page when they end or `stale()` is true."""

    @st.fragment(run_every=0.7)
    def bars() -> None:
        running = jobs.running(key)
        if not running or stale():
            st.rerun()
        for job in running:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.progress(job.share, _status(job))
                st.button("Cancel", key=f"cancel-{id(job)}", on_click=job.cancel)

    if jobs.running(key):
        bars()


def wait_for(job: Job) -> None:
    """Draw a job until it ends, where rerunning the page would close a dialog."""
    if job.running:
        bar, cancel = st.empty(), st.empty()
        cancel.button("Cancel", key=f"cancel-{id(job)}", on_click=job.cancel)
        while not job.ended.wait(0.2):
            bar.progress(job.share, _status(job))
        bar.empty()
        cancel.empty()


def _status(job: Job) -> str:
    if job.cancelled:
        return "Stopping"
    text = plain(job.stage)
    if job.total:
        text += f": {job.done:,} of {job.total:,}"
    if (left := job.estimate_seconds_left()) is not None:
        text += f", about {left / 60:.0f} min left" if left > 90 else f", about {left:.0f} s left"
    return text


def show_failures(key: Hashable) -> None:
    for job in jobs.of(key):
        if job.error:
            st.error(plain(job.error))


def show_indexing_outcome(key: Hashable) -> None:
    show_failures(key)
    for job in jobs.of(key):
        if isinstance(job.result, str):
            st.success(plain(job.result))
        elif isinstance(job.result, AddReport):
            (st.warning if job.result.skipped else st.success)(str(job.result))
        elif not job.running and not job.error:
            st.info("Stopped. What was done stays, and starting again carries on from there.")
