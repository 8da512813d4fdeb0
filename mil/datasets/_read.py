"""The entry points for files of bags, which choose a reader by the file's extension."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mil._bags import Array, Matrix
from mil.datasets._errors import FormatError
from mil.datasets._instances import BagSet, Instances
from mil.datasets._matlab import read_mat
from mil.datasets._table import read_table
from mil.datasets._text import MAX_TEXT_BYTES, decode_lines
from mil.datasets._text_formats import read_arff, read_c45, read_svm

# Readers of a text file's lines, by extension. Any other file but .mat is read as CSV.
TEXT_READERS: Mapping[str, Callable[[Sequence[str]], Instances]] = {
    ".arff": read_arff,
    ".data": read_c45,
    ".names": read_c45,
    ".svm": read_svm,
}


def read_bags(
    path: str | os.PathLike[str],
    *,
    label_column: str | int | None = None,
    bag_column: str | int | None = None,
    positive: str | None = None,
    decimal: str | None = None,
) -> tuple[list[Matrix], Array]:
    """Read the bags and labels of a file.

    The extension decides the format: `.arff` (Weka's relational ARFF), `.data` or `.names` (UCI
    C4.5), `.svm` (Andrews), `.mat` (Andrews, PRTools or a cell array), and otherwise CSV with one
    instance a row.

    Parameters
    ----------
    path : path-like
        The file to read.
    label_column, bag_column : str or int, optional
        For CSV: a name from the header, or a position from 0. By default these columns are found
        by their names or their values.
    positive : str, optional
        The positive label, where the labels themselves do not say which it is.
    decimal : {".", ","}, optional
        For CSV: the decimal mark, where a number such as 1,234 could be read both ways.

    Returns
    -------
    bags : list of arrays of shape (n_instances, n_features)
        The bags, in order of first appearance. Wide, mostly empty data gives CSR matrices.
    y : ndarray of shape (n_bags,)
        1 for a positive bag, and 0 for a negative one.

    Raises
    ------
    ValueError
        If the file cannot be read, or is malformed or ambiguous.

    Warns
    -----
    UserWarning
        For each column or line that is left out, and each feature that gives the labels away.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "bags.csv")
    ...     _ = path.write_text("bag,label,size\\na,yes,1.5\\na,yes,2\\nb,no,7\\n")
    ...     bags, y = read_bags(path)
    >>> [bag.tolist() for bag in bags], y.tolist()
    ([[[1.5], [2.0]], [[7.0]]], [1, 0])
    """
    bag_set = read_set(path, label_column, bag_column, positive, decimal)
    bag_set.warn()
    return bag_set.bags, bag_set.y


def read_set(
    path: str | os.PathLike[str],
    label_column: str | int | None = None,
    bag_column: str | int | None = None,
    positive: str | None = None,
    decimal: str | None = None,
) -> BagSet:
    """Read a file as `read_bags` does, with the bags' ids, and with notes in place of warnings.

    Parameters
    ----------
    path : path-like
        The file to read.
    label_column, bag_column, positive, decimal : optional
        As for `read_bags`.

    Returns
    -------
    bag_set : BagSet

    Raises
    ------
    ValueError
        If the file cannot be read, or is malformed or ambiguous.
    """
    path = Path(path).expanduser()
    try:
        instances = _read_instances(path, label_column, bag_column, decimal)
        bag_set = instances.group_into_bags(positive)
    except FormatError as error:
        raise ValueError(f"{path.name}: {error}") from None
    except OSError as error:
        raise ValueError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    return replace(bag_set, notes=[f"{path.name}: {note}" for note in bag_set.notes])


def _read_instances(
    path: Path, label_column: str | int | None, bag_column: str | int | None, decimal: str | None
) -> Instances:
    """Read a file with the reader for its extension."""
    extension = path.suffix.lower()
    if extension == ".names":  # C4.5 keeps the instances in the .data file beside it
        path = path.with_suffix(".data")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise FormatError(
            f"it is over the limit of {MAX_TEXT_BYTES // 2**20} MB: split it, or load it yourself "
            "and pass the bags as arrays."
        )
    data = path.read_bytes()
    if extension == ".mat":
        return read_mat(data)
    if extension in TEXT_READERS:
        return TEXT_READERS[extension](decode_lines(data).lines)
    return read_table(data, label_column, bag_column, decimal)
