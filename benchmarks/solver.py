"""IL-SMIL's fast solver against solver="cvxpy": a whole fit on Elephant, the graph aside."""

import argparse
import json

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import seconds
from mil import ILSMIL, BagScaler
from mil._common.graph import laplacian
from mil.datasets import load_benchmark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read Elephant from here instead of downloading it")
    raw, y = load_benchmark("elephant", parser.parse_args().data_folder)
    bags = BagScaler().fit_transform(raw)
    rng = np.random.default_rng(0)
    marked = [i for label in (1, 0) for i in rng.choice(np.flatnonzero(y == label), 10, False)]
    labels = [label if i in marked else None for i, label in enumerate(y)]
    smoothness, chosen = ILSMIL().fit(bags, labels).smoothness_, [bags[i] for i in marked]
    fast, exact = ILSMIL(), ILSMIL(solver="cvxpy").fit(chosen, y[marked])  # imports cvxpy

    with threadpool_limits(1):
        quick = seconds(lambda: fast.fit(chosen, y[marked], smoothness=smoothness), 50)
        graph = seconds(lambda: laplacian(np.vstack(bags), 15, 0.05), 5)
        slow = seconds(lambda: exact.fit(bags, labels), 1) - graph
    report = {
        "cvxpy_vs_fast": round(slow / quick),
        "seconds": {"fast": round(quick, 4), "cvxpy": round(slow, 2)},
        "objective_difference": float(abs(fast.objective_[-1] - exact.objective_[-1])),
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
