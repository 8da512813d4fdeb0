"""A cache of folds on disk, from which a stopped run resumes."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import joblib

# Computes the folds with the given indices, and yields (index, result) for each, in any order. It
# may yield None while it waits, so that the caller gets a chance to cancel.
FoldComputer = Callable[[Sequence[int]], Iterable[tuple[int, Any] | None]]


class _NotCachedError(Exception):
    """Raised in place of computing a fold, when only the cache is being asked."""


class FoldCache:
    """Saves each fold's result as soon as it is known, using `joblib.Memory`.

    A damaged entry counts as missing, and is computed again.

    Parameters
    ----------
    folder : path or None
        Where the results are stored. With None, nothing is.
    version : str, default=""
        Identifies the code and the libraries that compute the folds. Results are found only under
        the version that saved them, so change it whenever they may change.

    Examples
    --------
    >>> def square(indices):
    ...     return ((index, index**2) for index in indices)
    >>> FoldCache(None).run("squares", 4, square, lambda done, total: None)
    [0, 1, 4, 9]
    """

    def __init__(self, folder: str | os.PathLike[str] | None, version: str = "") -> None:
        self.version = version
        memory = joblib.Memory(None if folder is None else os.fspath(folder), verbose=0)
        self._remember = memory.cache(_remember_fold, ignore=["compute"])

    def run(
        self, key: object, n_folds: int, compute: FoldComputer, progress: Callable[[int, int], None]
    ) -> list[Any]:
        """Return the result of every fold, computing only those that are not cached.

        Parameters
        ----------
        key : object
            Everything but the code that the results depend on: the data, the method and the seed.
        n_folds : int
            The number of folds. Raising it later reuses the earlier folds.
        compute : callable
            Given the indices of the missing folds, it yields `(index, result)` for each, in any
            order. It may also yield None, which only calls `progress`.
        progress : callable
            Called with the number of folds that are done, and the total. It may raise to cancel;
            the folds that are done stay cached.

        Returns
        -------
        list
            The results, in the order of their indices.
        """
        digest = joblib.hash((self.version, key))
        results = {}
        for index in range(n_folds):
            with suppress(_NotCachedError):
                results[index] = self._remember(digest, index, _raise_not_cached)

        missing = [index for index in range(n_folds) if index not in results]
        if missing:
            progress(len(results), n_folds)
            for finished in compute(missing):
                if finished is not None:
                    index, result = finished
                    results[index] = self._save(digest, index, result)
                progress(len(results), n_folds)
        return [results[index] for index in range(n_folds)]

    def _save(self, digest: str, index: int, result: Any) -> Any:
        return self._remember(digest, index, lambda: result)


def _remember_fold(digest: str, index: int, compute: Callable[[], Any]) -> Any:
    """Return `compute()`. This is the function that joblib caches, by the first two arguments."""
    return compute()


def _raise_not_cached() -> NoReturn:
    raise _NotCachedError
