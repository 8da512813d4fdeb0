"""Why IL-SMIL falls short of its paper on Musk: the best grid point under other readings."""

import argparse
import warnings
from itertools import product
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from mil import ILSMIL, BagScaler
from mil._bags import check_bags
from mil.datasets import load_benchmark
from mil.evaluation import auc
from mil.evaluation.data import Data

DRAWS = 20


def areas(data: Data, marks: int, grid: list[auc.Point], score_marked: bool = False) -> Any:
    """Return the AUC, in percent, of each draw (rows) at each point (columns)."""
    model, table = auc.CachedILSMIL(data), []
    for index in range(DRAWS):
        marked, rest = auc.draw(data.y, marks, 0, index)
        scored = np.arange(len(data.y)) if score_marked else rest
        each = model.scores(marked, data.y[marked], grid)
        table.append([auc.area_under_roc(data.y[scored], scores[scored]) for scores in each])
    return 100 * np.array(table)


def best(table: Any) -> float:
    return float(np.mean(table, axis=0).max())


def rbf_areas(data: Data, marks: int) -> Any:
    def area(model: ILSMIL, index: int) -> float:
        drawn = auc.fixed_draw(data, model, marks, None, 0, index)
        return 100 * auc.area_under_roc(np.array(drawn["y"]), np.array(drawn["scores"]))

    settings = product((0.001, 1), (1, 1e4), (0.05, 0.2, 0.8))
    models = [ILSMIL(a, i, kernel="rbf", kernel_gamma=gamma) for a, i, gamma in settings]
    return [[area(model, index) for model in models] for index in range(DRAWS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="read the sets from here instead of downloading")
    warnings.simplefilter("ignore")
    for name, marks in (("musk1", 5), ("musk2", 10)):
        raw, y = load_benchmark(name, parser.parse_args().data_folder)
        data = Data.scaled(raw, y)
        bags = data.bags(np.arange(len(y)))
        offset = Data(
            check_bags([np.pad(b, ((0, 0), (0, 1)), constant_values=10) for b in bags]), y
        )
        z_scores = Data(check_bags(BagScaler(StandardScaler()).fit_transform(raw)), y)
        stronger = [(a, i * 1e5) for a, i in auc.GRID]
        stated = areas(data, marks, auc.GRID)
        readings = {
            "as stated": best(stated),
            "an offset in f": best(areas(offset, marks, auc.GRID)),
            "z-scores, not [0, 1]": best(areas(z_scores, marks, auc.GRID)),
            "a graph term 100,000 times as strong": best(areas(data, marks, stronger)),
            "twice the marks": best(areas(data, 2 * marks, auc.GRID)),
            "30 marks of each class": best(areas(data, 30, auc.GRID)),
            "the best point of each draw": stated.max(axis=1).mean(),
            "the marked bags scored too": best(areas(data, marks, auc.GRID, True)),
            "both of the last two": areas(data, marks, auc.GRID, True).max(axis=1).mean(),
        }
        if name == "musk1":  # on Musk2, 240 kernel fits take too long
            readings["an RBF kernel"] = best(rbf_areas(data, marks))
        for reading, area in readings.items():
            print(f"{name}  {area:5.1f}  {reading}", flush=True)


if __name__ == "__main__":
    main()
