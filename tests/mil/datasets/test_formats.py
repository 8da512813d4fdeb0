"""Bags from the field's own formats: C4.5, ARFF, .svm and MATLAB."""

import numpy as np
import pytest
from scipy.io import savemat

from mil.datasets import read_bags, read_set
from tests.mil.datasets.helpers import BAGS, LABELS

TEXT_FILES = {
    "bags.data": "| a comment\np,p1,0.5,2,1.\np,p2,1.5,3,1.\nq,q1,-1,4,0.\nr,r1,0,1250.5,0.\n",
    "bags.svm": "# a comment\n0:p:1 1:0.5 2:2\n1:p:1 1:1.5 2:3\n2:q:-1 1:-1 2:4\n3:r:-1 2:1250.5",
    "bags.arff": "@attribute bag relational\n@data\n% a comment\n"
    "p,'0.5,2\\n1.5,3',1\n'q',\"-1,4\",0,{2}\nr,'0,1250.5',0\n",
}


@pytest.mark.parametrize("name", TEXT_FILES)
def test_each_text_format_gives_the_same_bags(tmp_path, name):
    (tmp_path / name).write_text(TEXT_FILES[name])
    bags, y = read_bags(tmp_path / name)
    assert [bag.tolist() for bag in bags] == BAGS
    assert y.tolist() == LABELS


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["column", "row", "transposed", "pairs"])
def test_a_matlab_cell_array_is_read_in_any_layout(tmp_path, layout):
    bags = [np.arange(3.0 * size).reshape(size, 3) for size in (2, 1, 4)]
    labels = [1, -1, 1]
    cells = np.empty((3, 2), object)
    for row, bag, label in zip(cells, bags, labels, strict=True):
        row[0] = bag.T if layout == "transposed" else bag
        row[1] = label
    if layout == "pairs":
        variables = {"data": cells}
    else:
        variables = {"bags": cells[:, :1].T if layout == "row" else cells[:, :1], "labels": labels}
    savemat(tmp_path / "a.mat", variables)
    bag_set = read_set(tmp_path / "a.mat")
    assert [bag.tolist() for bag in bag_set.bags] == [bag.tolist() for bag in bags]
    assert bag_set.y.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "file",
    [
        "c45/clean1.data",
        "c45/clean1.names",
        "andrews/musk1norm.svm",
        "arff/musk1.arff",
        "prtools/musk1.mat",
        "../benchmarks/musk1norm_matlab.mat",
    ],
)
@pytest.mark.slow
def test_every_copy_of_musk1_gives_the_same_bags(shared_data, file):
    def read_standardized(path):
        """Some copies hold z-scores, and they list the bags in different orders."""
        bags, y = read_bags(shared_data / "mil" / "formats" / path)
        x = np.vstack(bags)
        scaled = [
            ((bag - x.mean(axis=0)) / x.std(axis=0), label)
            for bag, label in zip(bags, y, strict=True)
        ]
        scaled.sort(key=lambda pair: pair[0].sum())
        return np.vstack([bag for bag, _ in scaled]), [(len(bag), label) for bag, label in scaled]

    x, bags = read_standardized(file)
    expected_x, expected_bags = read_standardized("csv/musk1.csv")
    assert bags == expected_bags
    assert (len(bags), sum(label for _, label in bags), x.shape) == (92, 47, (476, 166))
    np.testing.assert_allclose(x, expected_x, atol=1e-4)


@pytest.mark.parametrize(
    ("file", "facts"),
    [("arff/eastWest.arff", (20, 10, (213, 24))), ("prtools/tiger.mat", (200, 100, (1220, 230)))],
)
@pytest.mark.slow
def test_other_real_files_have_their_published_sizes(shared_data, file, facts):
    bags, y = read_bags(shared_data / "mil" / "formats" / file)
    assert (len(bags), y.sum(), np.vstack(bags).shape) == facts
