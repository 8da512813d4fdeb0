"""Carrying out a plan."""

from collections.abc import Sequence
from pathlib import Path

from lcbir._bench.papers import Experiment
from lcbir._bench.photos import PhotoExperiment
from lcbir._bench.plan import Plan
from lcbir._bench.results import Results, Row
from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._retrieval.methods import METHODS as SEARCH_METHODS
from lcbir._util.progress import Progress
from mil.evaluation import METHODS


def method_names(protocol: str) -> tuple[str, ...]:
    return tuple(SEARCH_METHODS) if protocol == "photos" else METHODS


def check(plan: Plan) -> None:
    if not plan.sets or not plan.methods or not plan.features:
        raise LcbirError("There is nothing to run: choose a set, a method and a kind of features.")
    for method in plan.methods:
        check_choice("method", method, method_names(plan.protocol))


def run(plan: Plan, progress: Progress, allowed: Sequence[Path] | None = None) -> Results:
    """Run what is not yet saved, and save the results as they grow.

    With `allowed`, no photo outside those folders is read.
    """
    check(plan)
    results = Results(plan)
    with disk_errors():
        results.save()
        for position, name in enumerate(plan.sets, 1):

            def staged(stage: str, done: int, total: int, position: int = position) -> None:
                progress(f"Set {position} of {len(plan.sets)}: {stage}", done, total)

            experiment = (
                PhotoExperiment(name, plan, staged, allowed)
                if plan.protocol == "photos"
                else Experiment(name, plan, staged)
            )
            for method in plan.methods:
                for found in experiment.run(method):
                    if isinstance(found, Row):
                        results.rows.append(found)
                    else:
                        results.curves.append(found)
                results.save()
        results.finished = True
        results.save()
    return results
