"""Readers for files of bags, and the twelve benchmark sets of the two papers."""

from mil.datasets._benchmarks import BENCHMARKS, fetch_benchmark_file, load_benchmark
from mil.datasets._csv import CsvRow, CsvTable, read_csv
from mil.datasets._errors import FormatError, NotTextError
from mil.datasets._instances import BagSet
from mil.datasets._read import read_bags, read_set
from mil.datasets._text import MAX_TEXT_BYTES, decode_text

__all__ = [
    "BENCHMARKS",
    "MAX_TEXT_BYTES",
    "BagSet",
    "CsvRow",
    "CsvTable",
    "FormatError",
    "NotTextError",
    "decode_text",
    "fetch_benchmark_file",
    "load_benchmark",
    "read_bags",
    "read_csv",
    "read_set",
]
