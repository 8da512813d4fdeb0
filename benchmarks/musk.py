"""Which reading of IL-SMIL gives its paper's figures on Musk: `python -m benchmarks.musk`.

It crosses the kernel with the Laplacian, and gives the AUC at the best grid point, both among the
points with a weak graph term and among those with a strong one.
"""

import argparse
import warnings
from itertools import product
from typing import Any

import numpy as np

from mil import ILSMIL
from mil.datasets import load_benchmark
from mil.evaluation import LabelledBags, TunableMethod
from mil.evaluation._fitters.il_smil import ILSMILFitter
from mil.evaluation._protocols import make_protocol
from mil.evaluation._trial import MethodTrial

# The paper's number of draws.
N_DRAWS = 20
# The first RBF kernel has the width of the paper's graph.
KERNELS: dict[str, dict[str, Any]] = {
    "linear": {},
    "RBF, 0.05": {"kernel": "rbf", "kernel_gamma": 0.05},
    "RBF, 0.2": {"kernel": "rbf", "kernel_gamma": 0.2},
}
NORM_WEIGHTS = (0.001, 0.1, 10.0)
# Weights of the graph term, without the paper's 1 / n^2.
GRAPH_WEIGHTS = {"weak": (0.001, 0.1), "strong": (10.0, 1000.0)}


def score_best_point(data: LabelledBags, kernel: str, laplacian: str, strength: str) -> float:
    """Return the mean AUC at the one point of a grid that is best over all the draws."""
    factor = data.stack.n_instances**2 if laplacian == "plain" else 1
    grid = {
        "gamma_a": NORM_WEIGHTS,
        "gamma_i": [factor * weight for weight in GRAPH_WEIGHTS[strength]],
    }
    learner = ILSMIL(laplacian=laplacian, **KERNELS[kernel])
    method = TunableMethod("il-smil", learner, grid, ILSMILFitter)
    trial = MethodTrial(method, make_protocol("auc", data, seed=0))
    scores = [trial.score_grid_on_test_bags(data, draw) for draw in range(N_DRAWS)]
    return float(np.mean(scores, axis=0).max())


def main() -> None:
    """Print a row for each set, kernel and Laplacian."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read the sets from here instead of downloading")
    folder = parser.parse_args().data_folder
    warnings.simplefilter("ignore")
    print("set", "kernel", "Laplacian", *GRAPH_WEIGHTS, sep=" | ")
    for name in ("musk1", "musk2"):
        data = LabelledBags.from_bags(name, *load_benchmark(name, folder), benchmark=name)
        for kernel, laplacian in product(KERNELS, ("plain", "normalized")):
            scores = [score_best_point(data, kernel, laplacian, each) for each in GRAPH_WEIGHTS]
            cells = (f"{score:.1f}" for score in scores)
            print(name, kernel, laplacian, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
