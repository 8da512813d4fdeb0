"""Times IL-SMIL's fast solver against solver="cvxpy", on Elephant, without building the graph."""

import argparse
import json

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import time_median
from mil import ILSMIL, BagScaler
from mil._common.graph import build_laplacian
from mil.datasets import load_benchmark

# The paper's number of marked bags of each class on Elephant.
MARKS = 10


def main() -> None:
    """Print both solvers' times, and how far their objectives differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read Elephant from here instead of downloading it")
    raw_bags, y = load_benchmark("elephant", parser.parse_args().data_folder)
    bags = BagScaler().fit_transform(raw_bags)
    rng = np.random.default_rng(0)
    marked = np.concatenate(
        [rng.choice(np.flatnonzero(y == label), MARKS, replace=False) for label in (1, 0)]
    )
    marked_bags = [bags[index] for index in marked]
    labels = [label if index in marked else None for index, label in enumerate(y)]

    fast = ILSMIL()
    smoothness = ILSMIL().fit(bags, labels).smoothness_
    as_written = ILSMIL(solver="cvxpy")
    as_written.fit(marked_bags, y[marked])  # so that importing cvxpy is not timed

    with threadpool_limits(1):
        fast_seconds = time_median(
            lambda: fast.fit(marked_bags, y[marked], smoothness=smoothness), 50
        )
        graph_seconds = time_median(
            lambda: build_laplacian(np.vstack(bags), fast.n_neighbors, fast.graph_gamma), 5
        )
        cvxpy_seconds = time_median(lambda: as_written.fit(bags, labels), 1) - graph_seconds
    report = {
        "cvxpy_vs_fast": round(cvxpy_seconds / fast_seconds),
        "seconds": {"fast": round(fast_seconds, 4), "cvxpy": round(cvxpy_seconds, 2)},
        "objective_difference": float(abs(fast.objective_[-1] - as_written.objective_[-1])),
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
