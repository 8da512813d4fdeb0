"""The rankings that tabs are showing, so that a request can name the one that its tab saw."""

import uuid
from weakref import WeakKeyDictionary, WeakValueDictionary

from lcbir._api.results import Results

_shown: WeakValueDictionary[str, Results] = WeakValueDictionary()
_keys: WeakKeyDictionary[Results, str] = WeakKeyDictionary()


def key_of(results: Results | None) -> str | None:
    """Return a name for a ranking, which holds for as long as its tab keeps it."""
    if results is None:
        return None
    _shown[key := _keys.setdefault(results, uuid.uuid4().hex)] = results
    return key


def named(key: str | None) -> Results | None:
    results = _shown.get(key or "")
    return None if results is None or results.stale else results
