"""Importing a user's estimator by name, and explaining the errors that its code raises."""

import pkgutil
import traceback
from pathlib import Path
from typing import Any

from mil.evaluation._methods import check_estimator

# A file under a folder with one of these names belongs to a library, and not to the user.
LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages", "importlib"})
# This package is known by its path, since a user's project may well be in a folder named "mil".
MIL_FOLDER = Path(__file__).parents[2]


def load_estimator(name: str) -> Any:
    """Import an estimator by its name. This runs the module's code.

    Parameters
    ----------
    name : str
        As `package.module:attribute`. The attribute is an estimator, a class that needs no
        arguments, or a function that returns an estimator.

    Returns
    -------
    object
        An estimator, which has `fit` and `predict`.

    Raises
    ------
    ValueError
        If it cannot be imported, or is no estimator.

    Examples
    --------
    >>> load_estimator("mil:MILES")
    MILES()
    """
    try:
        estimator = pkgutil.resolve_name(name)
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            estimator = estimator()
    except Exception as error:  # the user's code may raise anything
        raise ValueError(
            f"{name} could not be loaded ({explain_error(error)}): name a class that needs no "
            "arguments, an estimator or a function that gives one, in a module that Python finds "
            "from this folder."
        ) from error
    check_estimator(name, estimator)
    return estimator


def explain_error(error: Exception) -> str:
    """Return an error in one line, with the last place in the user's code that it came through."""
    message = f"{type(error).__name__}: {' '.join(str(error).split())}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _is_user_file(frame.filename):
            return f"{message} ({Path(frame.filename).name}, line {frame.lineno})"
    return message


def _is_user_file(filename: str) -> bool:
    if "<" in filename or filename == pkgutil.__file__:  # as in "<frozen importlib._bootstrap>"
        return False
    path = Path(filename)
    return LIBRARY_FOLDERS.isdisjoint(path.parts) and not path.is_relative_to(MIL_FOLDER)
