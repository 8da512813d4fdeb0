"""Find the photos that contain a thing, from a few words or marked photos, and outline it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lcbir._core.errors import LcbirError, RankingWarning
from lcbir._core.reports import (
    AddReport,
    CollectionSummary,
    ExportReport,
    ImportReport,
    LabelReport,
    RedescribeReport,
    SearchSummary,
    TagReport,
)
from lcbir._core.types import Mark, Mistake, Object, QueryPart, Reading

if TYPE_CHECKING:
    from lcbir._api.collection import Collection
    from lcbir._api.hit import Hit, Hits
    from lcbir._api.search import Search
    from lcbir._exchange.counts import Counts

__all__ = [
    "AddReport",
    "Collection",
    "CollectionSummary",
    "Counts",
    "ExportReport",
    "Hit",
    "Hits",
    "ImportReport",
    "LabelReport",
    "LcbirError",
    "Mark",
    "Mistake",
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
_LAZY_MODULES = {
    "Collection": "_api.collection",
    "Counts": "_exchange.counts",
    "Hit": "_api.hit",
    "Hits": "_api.hit",
    "Search": "_api.search",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return getattr(import_module(f"lcbir.{_LAZY_MODULES[name]}"), name)
    raise AttributeError(f"module 'lcbir' has no attribute {name!r}")
