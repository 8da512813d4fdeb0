"""The methods that a plan may name."""

from pkgutil import resolve_name
from typing import Any

from lcbir._bench.pool import explained
from lcbir._core.errors import LcbirError, check_choice
from lcbir._ranking.methods import METHODS as SEARCH_METHODS
from mil.evaluation import METHODS


def method_names(protocol: str) -> tuple[str, ...]:
    return tuple(SEARCH_METHODS) if protocol == "photos" else METHODS


def is_foreign(method: str) -> bool:
    """Tell a `package.module:Class`, which only the command line may import."""
    return ":" in method


def resolved(method: str, protocol: str) -> Any:
    """Return one of our names as it is, or else the estimator that the user's code gives."""
    if protocol == "photos" or not is_foreign(method):
        check_choice("method", method, method_names(protocol))
        return method
    try:
        found = resolve_name(method)
        found = found() if isinstance(found, type) or not hasattr(found, "fit") else found
    except Exception as error:  # importing runs the user's code
        raise LcbirError(
            f"{method} could not be loaded ({explained(error)}): name a class that needs no "
            "arguments, an estimator or a function that gives one, in a module that Python finds "
            "from this folder."
        ) from error
    if not all(hasattr(found, name) for name in ("fit", "predict")):
        raise LcbirError(f"{method} is no estimator: give it fit(bags, y) and predict(bags).")
    return found
