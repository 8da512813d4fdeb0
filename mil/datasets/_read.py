"""The one entrance for files of bags."""

import os
from dataclasses import replace
from pathlib import Path

import chardet

from mil._bags import Array, Matrix
from mil.datasets._instances import BagSet, FormatError, Instances
from mil.datasets._matlab import read_mat
from mil.datasets._table import read_table
from mil.datasets._text_formats import read_arff, read_c45, read_svm

# A wider choice misreads short files.
ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"


def read_bags(
    path: str | os.PathLike[str],
    *,
    label_column: str | int | None = None,
    bag_column: str | int | None = None,
    positive: str | None = None,
    decimal: str | None = None,
) -> tuple[list[Matrix], Array]:
    """Return a file's bags, in order of first appearance, and their labels as 1 and 0.

    The extension decides the format: `.arff` (relational), `.data` or `.names` (UCI C4.5), `.svm`
    (Andrews), `.mat` (Andrews, PRTools or cells), and otherwise CSV with one instance a row. Wide,
    mostly empty data gives CSR bags. A file that is malformed or ambiguous raises `ValueError`, and
    a column or a line that is left out is named in a warning.

    Parameters
    ----------
    label_column, bag_column : a header's name or a position from 0, optional
        For CSV. Left out, they are found by their names or their values.
    positive : str, optional
        The positive label, where the words do not say which it is.
    decimal : "." or ",", optional
        For CSV, where a number such as 1,234 could be read both ways.
    """
    found = read_set(path, label_column, bag_column, positive, decimal)
    found.warn()
    return found.bags, found.y


def read_set(
    path: str | os.PathLike[str],
    label_column: str | int | None = None,
    bag_column: str | int | None = None,
    positive: str | None = None,
    decimal: str | None = None,
) -> BagSet:
    path = Path(path).expanduser()
    try:
        found = _read(path, label_column, bag_column, decimal).into_bags(positive)
        return replace(found, notes=[f"{path.name}: {note}" for note in found.notes])
    except FormatError as error:
        raise ValueError(f"{path.name}: {error}") from None
    except OSError as error:
        raise ValueError(f"{path} cannot be read ({error.strerror}): check the path.") from error


def _read(
    path: Path, label: str | int | None, bag: str | int | None, decimal: str | None
) -> Instances:
    kind = path.suffix.lower()
    data = (path.with_suffix(".data") if kind == ".names" else path).read_bytes()
    if kind == ".mat":
        return read_mat(data)
    lines = as_text(data).splitlines()
    if data.startswith(b"PK\3\4") or (data and not lines):
        raise FormatError("this is not a text file: save it as CSV.")
    readers = {".arff": read_arff, ".svm": read_svm, ".data": read_c45, ".names": read_c45}
    return readers[kind](lines) if kind in readers else read_table(lines, label, bag, decimal)


def as_text(data: bytes) -> str:
    """Decode what editors and spreadsheets write, and return "" for what is not text."""
    found = chardet.detect(
        data.rstrip(b"\x1a"), max_bytes=len(data) + 1, include_encodings=ENCODINGS
    )
    encoding = found["encoding"]
    return data.decode(encoding, "replace").rstrip("\x1a") if encoding else ""
