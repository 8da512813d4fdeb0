"""The benchmark sets. Their copies state no terms, so they are downloaded and not shipped."""

import os
from dataclasses import dataclass
from pathlib import Path

from mil._bags import Array, Matrix
from mil.datasets._csv import read_csv
from mil.datasets._read import read_bags

BENCHMARKS = (
    "musk1",
    "musk2",
    "elephant",
    "fox",
    "tiger",
    "tst1",
    "tst2",
    "tst3",
    "tst4",
    "tst7",
    "tst9",
    "tst10",
)


@dataclass(frozen=True)
class BenchmarkSource:
    """Where a benchmark set is published: one row of benchmarks.csv."""

    name: str
    file: str
    sha256: str
    url: str


def load_benchmark(
    name: str, folder: str | os.PathLike[str] | None = None
) -> tuple[list[Matrix], Array]:
    """Load one of the twelve benchmark sets.

    Parameters
    ----------
    name : str
        One of `BENCHMARKS`.
    folder : path-like, optional
        A folder that holds the published file. By default the file is downloaded once, to the
        user's cache.

    Returns
    -------
    bags : list of arrays of shape (n_instances, n_features)
        The bags, unscaled and grouped by label. Those of the text sets (`tst1` to `tst10`) are CSR
        matrices.
    y : ndarray of shape (n_bags,)
        1 for a positive bag, and 0 for a negative one.

    Raises
    ------
    ValueError
        If the name is unknown, the download fails, or the file is not the published one.

    Examples
    --------
    Musk1 has 92 bags, of which 47 are positive::

        bags, y = load_benchmark("musk1")
    """
    return read_bags(fetch_benchmark_file(name, folder))


def fetch_benchmark_file(name: str, folder: str | os.PathLike[str] | None) -> Path:
    """Return the path of a benchmark set's file, after verifying its checksum.

    Parameters
    ----------
    name : str
        One of `BENCHMARKS`.
    folder : path-like or None
        A folder that holds the published file. With None the file is downloaded once, to the
        folder that `LCBIR_CACHE` names or else to the user's cache.

    Returns
    -------
    path : Path

    Raises
    ------
    ValueError
        If the name is unknown, the download fails, or the file is not the published one.
    """
    import pooch

    source = _find_source(name)
    if folder is not None:
        path = Path(folder).expanduser() / source.file
        if not path.is_file() or pooch.file_hash(str(path)) != source.sha256:
            raise ValueError(
                f"{path} is missing or is not the published file: get it from {source.url}"
            )
        return path

    cache = Path(os.environ.get("LCBIR_CACHE") or pooch.os_cache("lcbir")) / "mil"
    try:
        return Path(pooch.retrieve(source.url, f"sha256:{source.sha256}", source.file, cache))
    except (OSError, ValueError) as error:
        cause = "has the wrong checksum" if isinstance(error, ValueError) else "failed"
        raise ValueError(
            f"The download of {name} {cause}: check the connection, or get {source.url} another "
            "way and name the folder that holds it."
        ) from error


def _find_source(name: str) -> BenchmarkSource:
    """Look a set up in benchmarks.csv."""
    data = Path(__file__).with_name("benchmarks.csv").read_bytes()
    table = read_csv(data, is_header=lambda row: "sha256" in row.cells)
    for row in table.rows:
        source = BenchmarkSource(**table.cells_by_column(row))
        if source.name == name.lower():
            return source
    raise ValueError(f"There is no benchmark {name!r}: choose one of {', '.join(BENCHMARKS)}.")
