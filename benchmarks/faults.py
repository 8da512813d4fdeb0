"""What faults cost: random kills, mutated files, and huge files under a cap on memory.

    python -m benchmarks.faults kills --count 500 --features deep
    python -m benchmarks.faults fuzz --count 1000
    python -m benchmarks.faults memory

Each prints its counts as JSON, and fails on a lost mark, a traceback or a broken collection.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.huge import measure_peak_memory
from benchmarks.kills import run_kills
from benchmarks.mutants import run_fuzzing


def main() -> None:
    """Run the trial that the command line names, in a temporary folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["kills", "fuzz", "memory"])
    parser.add_argument("--count", type=int, default=20, help="kills, or mutants of each kind")
    parser.add_argument("--features", default="classic")
    arguments = parser.parse_args()
    trials: dict[str, Callable[[Path], object]] = {
        "kills": lambda folder: run_kills(folder, arguments.count, arguments.features),
        "fuzz": lambda folder: run_fuzzing(folder, arguments.count),
        "memory": lambda folder: measure_peak_memory(folder, arguments.features),
    }
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(trials[arguments.trial](Path(folder)), indent=1))


if __name__ == "__main__":
    main()
