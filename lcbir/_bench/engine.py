"""Carrying out a plan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lcbir._bench.bag_sets import titles
from lcbir._bench.methods import is_foreign, resolved
from lcbir._bench.papers import Experiment
from lcbir._bench.photos.experiment import PhotoExperiment
from lcbir._bench.plan import Plan
from lcbir._bench.runs import Results
from lcbir._core.errors import LcbirError, UnwritableError, check_choice, disk_errors
from lcbir._core.progress import Progress


def check(plan: Plan, imports: bool = False) -> None:
    if not plan.sets or not plan.methods or not plan.features:
        raise LcbirError("There is nothing to run: choose a set, a method and a kind of features.")
    for method in plan.methods:
        if is_foreign(method) and not imports:
            raise LcbirError(f"The page runs no code of yours: run {method} from the terminal.")
        resolved(method, plan.protocol)
    for method in plan.grids:
        check_choice("method in this run", method, plan.methods)


def run(
    plan: Plan,
    progress: Progress,
    allowed: Sequence[Path] | None = None,
    say: Callable[[str], None] = lambda note: None,
    imports: bool = False,
) -> Results:
    """Run what is not yet saved, and save the results as they grow.

    A set or a method that fails is noted, and the rest go on. With `allowed`, no photo outside
    those folders is read. What was read, or left out, is told to `say` before it is run.
    """
    check(plan, imports)
    with disk_errors(), Results.begun(plan) as results:

        def tell(note: str) -> None:
            results.notes.append(note)
            results.save()
            say(note)

        for position, (name, title) in enumerate(titles(plan.sets).items(), 1):

            def staged(stage: str, done: int, total: int, position: int = position) -> None:
                progress(f"Set {position} of {len(plan.sets)}: {stage}", done, total)

            with _noting(results, ""):
                experiment = (
                    PhotoExperiment(name, title, plan, staged, tell, allowed)
                    if plan.protocol == "photos"
                    else Experiment(name, title, plan, staged, tell)
                )
                results.meet(title, experiment.fingerprint)
                with closing(experiment):
                    for method in plan.methods:
                        with _noting(results, f"{method} failed on {title}: "):
                            results.take(title, method, list(experiment.run(method)))
        results.finished = not results.errors
    return results


@contextmanager
def _noting(results: Results, start: str) -> Iterator[None]:
    try:
        yield
    except UnwritableError:
        raise
    except LcbirError as error:
        results.errors.append(f"{start}{error}")
        with suppress(OSError):
            results.save()
