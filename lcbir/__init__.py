"""Find the photos that contain a thing, from a few marked yes or no, and outline it in each."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lcbir._core.errors import LcbirError

if TYPE_CHECKING:
    from lcbir._api.collection import Collection
    from lcbir._api.hit import Hit
    from lcbir._api.search import Search

__all__ = ["Collection", "Hit", "LcbirError", "Search"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `lcbir --help` loads no numerical library.
    if name in __all__:
        return getattr(import_module(f"lcbir._api.{name.lower()}"), name)
    raise AttributeError(f"module 'lcbir' has no attribute {name!r}")
