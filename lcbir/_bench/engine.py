"""Carrying out a plan: every method on every set, with the results saved as they come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lcbir._bench.bag_sets import make_titles
from lcbir._bench.code import is_user_method
from lcbir._bench.papers import PaperBenchmark, resolve_method
from lcbir._bench.photos.benchmark import PhotoBenchmark
from lcbir._bench.plan import BenchmarkPlan, list_methods
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.errors import LcbirError, UnwritableError, check_choice, translate_disk_errors
from lcbir._core.progress import Progress


def check_plan(plan: BenchmarkPlan, allow_user_code: bool = False) -> None:
    """Raise an LcbirError if the plan cannot be run. This imports the user's methods, if any."""
    if not plan.sets or not plan.methods or not plan.features:
        raise LcbirError("There is nothing to run: choose a set, a method and a kind of features.")
    for method in plan.methods:
        if is_user_method(method) and not allow_user_code:
            raise LcbirError(f"The page runs no code of yours: run {method} from the terminal.")
        if is_user_method(method) and plan.protocol != "photos":
            resolve_method(method)
        else:
            check_choice("method", method, list_methods(plan.protocol))
    for method in plan.grids:
        check_choice("method in this run", method, plan.methods)


def run_plan(
    plan: BenchmarkPlan,
    progress: Progress,
    *,
    allowed_folders: Sequence[Path] | None = None,
    on_note: Callable[[str], None] | None = None,
    allow_user_code: bool = False,
) -> BenchmarkRun:
    """Run the folds that are not yet cached, and return the saved run.

    A set or a method that fails is recorded among the run's errors, and the rest go on.

    Parameters
    ----------
    plan : BenchmarkPlan
        What to run.
    progress : Progress
        It may raise to cancel. Running the plan again then resumes it.
    allowed_folders : list of paths, optional
        If given, no photo is read from anywhere else.
    on_note : callable, optional
        Called with each sentence on what was read or left out, before that set is run.
    allow_user_code : bool, default=False
        Whether a method may be a `package.module:Class`, which is imported.
    """
    check_plan(plan, allow_user_code)
    with translate_disk_errors(), BenchmarkRun.start(plan) as run:

        def add_note(note: str) -> None:
            run.notes.append(note)
            run.save()
            if on_note:
                on_note(note)

        for position, (name, title) in enumerate(make_titles(plan.sets).items(), 1):
            set_progress = _prefix_stages(progress, f"Set {position} of {len(plan.sets)}: ")
            with _record_error(run):
                if plan.protocol == "photos":
                    photos = PhotoBenchmark(
                        name, title, plan, set_progress, add_note, allowed_folders
                    )
                    _run_methods(run, title, photos)
                else:
                    with closing(PaperBenchmark(name, title, plan, set_progress, add_note)) as bags:
                        _run_methods(run, title, bags)
        run.finished = not run.errors
    return run


def _run_methods(run: BenchmarkRun, title: str, benchmark: PaperBenchmark | PhotoBenchmark) -> None:
    """Run each of the plan's methods on one set, and save each one's report."""
    run.record_fingerprint(title, benchmark.fingerprint)
    for method in run.plan.methods:
        with _record_error(run, prefix=f"{method} failed on {title}: "):
            run.record_report(title, method, benchmark.run_method(method))


def _prefix_stages(progress: Progress, prefix: str) -> Progress:
    return lambda stage, done, total: progress(prefix + stage, done, total)


@contextmanager
def _record_error(run: BenchmarkRun, prefix: str = "") -> Iterator[None]:
    """Add the block's error to the run and go on, unless it is that nothing can be written."""
    try:
        yield
    except UnwritableError:
        raise
    except LcbirError as error:
        run.errors.append(f"{prefix}{error}")
        with suppress(OSError):
            run.save()
