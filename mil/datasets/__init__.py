"""Reading bags from files, and the twelve benchmark sets of the two papers."""

from mil.datasets._benchmarks import BENCHMARKS, load_benchmark
from mil.datasets._read import as_text, read_bags

__all__ = ["BENCHMARKS", "as_text", "load_benchmark", "read_bags"]
