"""Find the photos that contain a thing, from a few words or marked photos, and outline it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lcbir._core.errors import LcbirError, RankingWarning
from lcbir._core.reports import (
    AddReport,
    CollectionSummary,
    ExportReport,
    ImportReport,
    RedescribeReport,
    SearchSummary,
    TagReport,
)
from lcbir._core.types import Mark, Object, QueryPart, Reading

if TYPE_CHECKING:
    from lcbir._api.collection import Collection
    from lcbir._api.hit import Hit, Hits
    from lcbir._api.search import Search

__all__ = [
    "AddReport",
    "Collection",
    "CollectionSummary",
    "ExportReport",
    "Hit",
    "Hits",
    "ImportReport",
    "LcbirError",
    "Mark",
    "Object",
    "QueryPart",
    "RankingWarning",
    "Reading",
    "RedescribeReport",
    "Search",
    "SearchSummary",
    "TagReport",
]

# These are imported on first use, so that `lcbir --help` loads no numerical library.
_LAZY_MODULES = {"Collection": "collection", "Hit": "hit", "Hits": "hit", "Search": "search"}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return getattr(import_module(f"lcbir._api.{_LAZY_MODULES[name]}"), name)
    raise AttributeError(f"module 'lcbir' has no attribute {name!r}")
