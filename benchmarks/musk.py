"""Why IL-SMIL falls short of its paper on Musk: its best grid point under other readings of it."""

import argparse
import warnings

import numpy as np
from sklearn.preprocessing import StandardScaler

from mil import ILSMIL, BagScaler
from mil.datasets import load_benchmark
from mil.evaluation import LabelledBags, TunableMethod
from mil.evaluation._methods import REGULARIZER_WEIGHTS, make_method
from mil.evaluation._protocols import AucProtocol
from mil.evaluation._trial import MethodTrial

# The paper's number of draws.
N_DRAWS = 20
# The paper's number of marked bags of each class, on each set.
MARKS = {"musk1": 5, "musk2": 10}
# A constant feature of this size gives f an offset. It is large, so that the offset's weight is
# small and costs little in the norm.
OFFSET_FEATURE = 10
RBF_GRID = {"gamma_a": (0.001, 1), "gamma_i": (1, 1e4), "kernel_gamma": (0.05, 0.2, 0.8)}


def score_grid(
    data: LabelledBags, marks: int, graph_factor: float = 1, score_marked: bool = False
) -> np.ndarray:
    """Return the linear IL-SMIL's AUC, in percent, with shape (draws, grid points).

    `graph_factor` multiplies every weight of the graph term. With `score_marked`, the marked bags
    are ranked along with the others.
    """
    grid = {
        "gamma_a": REGULARIZER_WEIGHTS,
        "gamma_i": [graph_factor * weight for weight in REGULARIZER_WEIGHTS],
    }
    protocol = AucProtocol(seed=0, marks=marks)
    method = make_method("il-smil", "il-smil", grid, data, protocol)
    scores = []
    for draw in range(N_DRAWS):
        split = protocol.split(data.y, draw)
        if score_marked:
            split = split._replace(test=np.arange(len(data.y)))
        at_each_point = method.make_fitter(data).fit_predict(split, method.stages[0])
        y = data.y[split.test]
        scores.append([protocol.score(y, predictions) for predictions in at_each_point])
    return np.array(scores)


def score_rbf_grid(data: LabelledBags, marks: int) -> np.ndarray:
    """Return the AUC of IL-SMIL with an RBF kernel, with shape (draws, grid points)."""
    method = TunableMethod("il-smil", ILSMIL(kernel="rbf"), RBF_GRID)
    trial = MethodTrial(method, AucProtocol(seed=0, marks=marks))
    return np.array([trial.score_grid_on_test_bags(data, draw) for draw in range(N_DRAWS)])


def find_best_mean(scores: np.ndarray) -> float:
    """Return the mean score at the one grid point that is best over all the draws."""
    return float(scores.mean(axis=0).max())


def average_best_scores(scores: np.ndarray) -> float:
    """Return the mean score if each draw may have its best grid point."""
    return float(scores.max(axis=1).mean())


def score_readings(name: str, data_folder: str | None) -> dict[str, float]:
    """Return a set's AUC under each reading of the paper."""
    marks = MARKS[name]
    raw_bags, y = load_benchmark(name, data_folder)
    data = LabelledBags.from_bags(name, raw_bags, y)
    padded_bags = [
        np.pad(bag, ((0, 0), (0, 1)), constant_values=OFFSET_FEATURE)
        for bag in data.copy_bags(np.arange(len(y)))
    ]
    with_offset = LabelledBags.from_bags(name, padded_bags, y, scale=False)
    standardized_bags = BagScaler(StandardScaler()).fit_transform(raw_bags)
    standardized = LabelledBags.from_bags(name, standardized_bags, y, scale=False)

    as_stated = score_grid(data, marks)
    with_marked = score_grid(data, marks, score_marked=True)
    with_strong_graph = score_grid(data, marks, graph_factor=1e5)
    readings = {
        "as stated": find_best_mean(as_stated),
        "an offset in f": find_best_mean(score_grid(with_offset, marks)),
        "z-scores, not [0, 1]": find_best_mean(score_grid(standardized, marks)),
        "a graph term 100,000 times as strong": find_best_mean(with_strong_graph),
        "twice the marks": find_best_mean(score_grid(data, 2 * marks)),
        "30 marks of each class": find_best_mean(score_grid(data, 30)),
        "the best point of each draw": average_best_scores(as_stated),
        "the marked bags scored too": find_best_mean(with_marked),
        "both of the last two": average_best_scores(with_marked),
    }
    if name == "musk1":  # on Musk2, 240 kernel fits take too long
        readings["an RBF kernel"] = find_best_mean(score_rbf_grid(data, marks))
    return readings


def main() -> None:
    """Print the AUC of each reading on each set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read the sets from here instead of downloading")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in MARKS:
        for reading, auc in score_readings(name, arguments.data_folder).items():
            print(f"{name}  {auc:5.1f}  {reading}", flush=True)


if __name__ == "__main__":
    main()
