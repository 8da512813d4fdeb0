"""What the Benchmark page needs from the server: its jobs, and the folders that it may read.

A run's job has the run's id as its key.
"""

import time
from collections.abc import Callable

from lcbir._bench.engine import run_plan
from lcbir._bench.plan import BenchmarkPlan
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.jobs import Job
from lcbir._core.progress import Progress
from lcbir.ui.common import activity
from lcbir.ui.common.session import get_server
from lcbir.ui.server.access import list_allowed_folders, parse_readable_path

# How often the page looks whether a job that it has started has saved its run.
POLL_SECONDS = 0.02


def start_job(plan: BenchmarkPlan, replaces: BenchmarkRun | None = None) -> None:
    """Run a plan in the background, unless it is running. Return once the list can show it.

    The run that it `replaces` is deleted at the end, if the new one has all the same rows.
    """
    if has_running_job(plan.id):
        return
    allowed_folders = list_allowed_folders()

    def work(progress: Progress) -> None:
        run = run_plan(plan, progress, allowed_folders=allowed_folders)
        if replaces and replaces.id != run.id and _list_results(replaces) <= _list_results(run):
            replaces.delete()

    job = get_server().jobs.start(plan.id, work)
    while job.running and job.stage == Job.stage and not BenchmarkRun.load(plan.id):
        time.sleep(POLL_SECONDS)


def _list_results(run: BenchmarkRun) -> set[tuple[str, str, float | None]]:
    return {(row.set, row.method, row.figures["score"]) for row in run.rows}


def has_running_job(run_id: str) -> bool:
    """Return whether this server is working on a run."""
    return bool(get_server().jobs.list_running(run_id))


def has_failed_job(run_id: str) -> bool:
    """Return whether this server's last job for a run ended with an error."""
    return any(job.error for job in get_server().jobs.list_all(run_id))


def show_job_progress(run_id: str, is_stale: Callable[[], bool]) -> None:
    """Draw a running job's progress. The page is redrawn when it ends, or when `is_stale()`."""
    activity.show_progress(run_id, is_stale)


def show_job_failures(run_id: str) -> None:
    """Draw the error that a run's job ended with, if any."""
    activity.show_failures(run_id)


def check_readable_path(typed: str) -> str:
    """Return a path that was typed on the page, if it exists and the server may read it."""
    return str(parse_readable_path(typed))
