"""MATLAB files: Andrews's variables, a PRTools data set, or a cell array of bags."""

import pickle
import struct
import subprocess
import sys
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mil._bags import Matrix, dense
from mil.datasets._errors import FormatError
from mil.datasets._instances import Instances, is_wide_and_sparse

# Runs in another process, because some damaged files crash SciPy's reader outright. It writes the
# file's variables, or else the message of the error.
LOADER_SCRIPT = """
import io, pickle, sys
from scipy.io import loadmat
try:
    result = loadmat(io.BytesIO(sys.stdin.buffer.read()), struct_as_record=False)
except Exception as error:
    result = str(error)
pickle.dump(result, sys.stdout.buffer)
"""
# The most bytes that a file's variables may unpack to.
MAX_UNPACKED_BYTES = 2**30
# From the format's description: the length of its header, and the type of a compressed variable.
HEADER_BYTES = 128
COMPRESSED = 15
# The variables that may hold the labels of a cell array of bags, in order of preference.
LABEL_VARIABLES = ("baglabels", "baglabel", "labels", "label", "y")


class MatlabArrays(NamedTuple):
    """A file's arrays, with one entry for each instance. They have not been checked yet."""

    features: Matrix
    bag_ids: Matrix
    labels: Matrix
    notes: Sequence[str] = ()


def read_mat(data: bytes) -> Instances:
    """Read the instances of a .mat file in any of the three layouts."""
    if _is_too_large(data):
        raise FormatError(
            f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20:,} MB: load it "
            "yourself, and pass the bags as arrays."
        )
    try:
        return _convert_arrays(_find_arrays(_load_variables(data)))
    except Exception as error:  # a damaged file's variables may be anything
        raise FormatError(
            f"no bags could be read ({error}): with MATLAB's -v7, save a cell array of bags and "
            "their labels; or features, bag_ids and labels; or a PRTools MIL data set."
        ) from None


def _is_too_large(data: bytes) -> bool:
    """Tell whether the variables exceed the limit, by the length that each one starts with."""
    order = "<" if data[HEADER_BYTES - 2 : HEADER_BYTES] == b"IM" else ">"
    position, total = HEADER_BYTES, 0
    with suppress(struct.error, zlib.error):  # the loader reports damage
        while position < len(data):
            kind, length = struct.unpack_from(f"{order}II", data, position)
            if kind == COMPRESSED:
                start = zlib.decompressobj().decompress(data[position + 8 : position + 2**12], 8)
                total += struct.unpack(f"{order}II", start)[1]
            position += 8 + length
    return total > MAX_UNPACKED_BYTES


def _load_variables(data: bytes) -> dict[str, Any]:
    """Return the file's variables by name."""
    command = [sys.executable, "-P", "-c", LOADER_SCRIPT]
    process = subprocess.run(command, input=data, capture_output=True, check=False)
    if process.returncode:
        raise ValueError("it is damaged")
    result = pickle.loads(process.stdout)
    if isinstance(result, str):
        raise ValueError(result)
    return {name: value for name, value in result.items() if not name.startswith("__")}


def _find_arrays(variables: Mapping[str, Any]) -> MatlabArrays:
    """Recognise the file's layout, and return its arrays."""
    if {"features", "bag_ids", "labels"} <= variables.keys():
        return MatlabArrays(variables["features"], variables["bag_ids"], variables["labels"])
    for value in variables.values():
        if _is_prtools_dataset(value):
            return _read_prtools_dataset(value.item())
    names = [name for name, value in variables.items() if _is_cell_array_of_bags(value)]
    if not names:
        raise ValueError("it has none of the expected variables")
    if len(names) > 1:
        raise ValueError(f"{' and '.join(names)} may each be the bags")
    return _read_cell_array(names[0], variables)


def _convert_arrays(arrays: MatlabArrays) -> Instances:
    """Check the arrays, and convert the features to floats and the rest to text."""
    for array in (arrays.features, arrays.bag_ids, arrays.labels):
        if sparse.issparse(array):
            array.check_format(full_check=True)
    bag_ids = [str(value).strip() for value in dense(arrays.bag_ids).ravel()]
    labels = [str(value).strip() for value in dense(arrays.labels).ravel()]
    if not arrays.features.shape[0] == len(bag_ids) == len(labels):
        raise ValueError("its variables differ in length")
    if is_wide_and_sparse(arrays.features):
        features = sparse.csr_matrix(arrays.features)
    else:
        features = dense(arrays.features)
    row_numbers = range(1, len(bag_ids) + 1)
    return Instances(features.astype(float), bag_ids, labels, row_numbers, "row", arrays.notes)


def _is_prtools_dataset(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size == 1 and hasattr(value.item(), "nlab")


def _read_prtools_dataset(dataset: Any) -> MatlabArrays:
    """Read a PRTools data set, whose `nlab` counts from 1 into the label names in `lablist`."""
    labels = np.ravel(dataset.lablist.flat[0])[dataset.nlab[:, 0].astype(int) - 1]
    return MatlabArrays(dataset.data, dataset.ident.item().milbag, labels)


def _is_cell_array_of_bags(value: Any) -> bool:
    """Tell whether a variable is a cell array that holds a matrix, and not only vectors."""
    if not isinstance(value, np.ndarray) or value.dtype != object:
        return False
    return any(getattr(cell, "ndim", 0) == 2 and min(cell.shape) > 1 for cell in value.flat)


def _read_cell_array(name: str, variables: Mapping[str, Any]) -> MatlabArrays:
    """Read a cell array of bags. The labels are its second column, or a variable of their own."""
    cells = variables[name]
    notes = []
    if 1 in cells.shape:
        bags = list(cells.flat)
        labels = _find_label_variable(variables, name)
    else:
        bags = list(cells[:, 0])
        labels = cells[:, 1]
        if cells.shape[1] > 2:
            notes.append(f"only the first two columns of {name} are read.")
    if len(labels) != len(bags):
        raise ValueError(f"there are {len(bags)} bags and {len(labels)} labels")
    for number, bag in enumerate(bags, 1):
        if 0 in bag.shape:
            raise ValueError(f"bag {number} is empty")
    if len({bag.shape[1] for bag in bags}) > 1:
        if len({bag.shape[0] for bag in bags}) > 1:
            raise ValueError("its bags differ in their numbers of features")
        bags = [bag.T for bag in bags]
        notes.append("the bags differ in their columns alone, so each column is an instance.")

    sizes = [bag.shape[0] for bag in bags]
    features = sparse.vstack(bags, "csr") if sparse.issparse(bags[0]) else np.vstack(bags)
    bag_ids = np.repeat(np.arange(1, len(bags) + 1), sizes)
    # A cell of instance labels gives its bag the greatest of them.
    bag_labels = [max(np.ravel(cell).tolist()) for cell in labels]
    return MatlabArrays(features, bag_ids, np.repeat(bag_labels, sizes), notes)


def _find_label_variable(variables: Mapping[str, Any], bags_name: str) -> Matrix:
    """Return the labels that are stored beside the variable `bags_name`."""
    by_plain_name = {name.casefold().replace("_", ""): value for name, value in variables.items()}
    for name in LABEL_VARIABLES:
        if name in by_plain_name:
            return dense(by_plain_name[name]).ravel()
    raise ValueError(f"there is no variable named labels beside {bags_name}")
