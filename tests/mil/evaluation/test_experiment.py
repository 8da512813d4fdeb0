"""An experiment's worker processes: their folds, their failures and cancelling them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mil.evaluation import Experiment, FoldError, compare
from tests.mil.helpers import make_small_set

pytestmark = pytest.mark.slow
DATA = make_small_set()


class StubEstimator:
    """An estimator whose `fit` only calls a function."""

    def __init__(self, on_fit):
        self.on_fit = on_fit

    def fit(self, bags, y):
        self.on_fit()

    def predict(self, bags):
        return [0] * len(bags)


def test_after_an_error_and_a_crash_the_next_method_gives_the_folds_of_compare():
    with Experiment(DATA, repeats=1, n_workers=1) as experiment:
        with pytest.raises(FoldError, match=r"ZeroDivisionError.*\(test_experiment.py, line \d+\)"):
            experiment.run_folds(experiment.make_method("error", StubEstimator(lambda: 1 / 0)))
        with pytest.raises(FoldError, match="its process died"):
            experiment.run_folds(experiment.make_method("exit", StubEstimator(lambda: os._exit(1))))
        folds = experiment.run_folds(experiment.make_method("PooledSVM"))
    sets = {DATA.name: (DATA.stack.split(DATA.stack.instances), DATA.y)}
    assert folds == compare(["PooledSVM"], sets, repeats=1, scale=False).folds


def test_cancelling_ends_a_long_fold_at_once_and_leaves_another_experiment_running(tmp_path):
    other_has_started = tmp_path / "other has started"
    is_cancelled = tmp_path / "is cancelled"

    def wait_for_the_cancelling():
        other_has_started.touch()
        while not is_cancelled.exists():
            time.sleep(0.05)

    def run(on_fit, progress=None):
        with Experiment(DATA, repeats=1, progress=progress, n_workers=1) as experiment:
            return experiment.run_folds(experiment.make_method("stub", StubEstimator(on_fit)))

    def cancel_once_the_other_has_started(stage, done, total):
        if other_has_started.exists():
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as threads:
        other = threads.submit(run, wait_for_the_cancelling)
        try:
            with pytest.raises(KeyboardInterrupt):
                run(lambda: time.sleep(3600), cancel_once_the_other_has_started)
        finally:
            is_cancelled.touch()
    assert len(other.result()) == 10
