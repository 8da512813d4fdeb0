"""IL-SMIL's fast solver against solver="cvxpy": a whole fit on Elephant, the graph aside."""

import argparse
import json
import statistics
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from mil import ILSMIL, BagScaler
from mil.datasets import load_benchmark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read Elephant from here instead of downloading it")
    raw, y = load_benchmark("elephant", parser.parse_args().data_folder)
    bags = BagScaler().fit_transform(raw)
    smoothness = ILSMIL().fit(bags, y).smoothness_
    rng = np.random.default_rng(0)
    ten_each = [i for label in (1, 0) for i in rng.choice(np.flatnonzero(y == label), 10, False)]

    def fit(solver: str, marked: list[int], times: int) -> tuple[float, ILSMIL]:
        model, chosen = ILSMIL(solver=solver), [bags[i] for i in marked]
        model.fit(chosen, y[marked], smoothness=smoothness)  # imports are no part of a fit
        each = timeit.repeat(
            lambda: model.fit(chosen, y[marked], smoothness=smoothness), number=1, repeat=times
        )
        return statistics.median(each), model

    report = {}
    for name, marked in (("10 + 10 marked", ten_each), ("all marked", list(range(len(y))))):
        with threadpool_limits(1):
            (quick, fast), (slow, exact) = fit("fast", marked, 50), fit("cvxpy", marked, 1)
        report[name] = {
            "cvxpy_vs_fast": round(slow / quick),
            "fast_seconds": round(quick, 4),
            "steps": [fast.n_iter_, exact.n_iter_],
            "objective_difference": float(abs(fast.objective_[-1] - exact.objective_[-1])),
        }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
