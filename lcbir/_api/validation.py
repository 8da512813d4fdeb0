"""Checking what a caller asks for: images, marks, settings, words and names."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from lcbir._api.hit import Hit
from lcbir._core.errors import LcbirError, check_choice, disk_errors
from lcbir._core.paths import PathLike
from lcbir._core.progress import DOWNLOADING, Progress
from lcbir._core.types import Mark, Settings, Upload
from lcbir._index.index import Index
from lcbir._index.manager import IndexManager
from lcbir._ingest.external import ExternalImage, resolve_image
from lcbir._ranking.methods import METHODS
from lcbir._storage.store import Store
from lcbir._workers.devices import model_errors
from segmentation.models import text_tower

Image = PathLike | Hit
Changes = Iterable[tuple[Image | Upload, Mark | None]]


def reference(image: Image) -> PathLike:
    return image.id if isinstance(image, Hit) else image


def identified(store: Store, changes: Changes) -> list[tuple[int | ExternalImage, Mark | None]]:
    """Look up or describe each image, and refuse one that is marked in two ways."""
    found: dict[object, tuple[int | ExternalImage, Mark | None]] = {}
    for given, mark in changes:
        image = resolve_image(store, given if isinstance(given, Upload) else reference(given))
        key = image if isinstance(image, int) else image.id
        if found.setdefault(key, (image, mark))[1] != mark:
            raise LcbirError(f"{given} is given as both relevant and irrelevant: choose one.")
    return list(found.values())


def changed(caches: IndexManager, settings: Settings, **changes: Any) -> Settings:
    """Return settings with checked changes, and without a cut that belongs to other scores."""
    new = replace(settings, **changes)
    check_choice("method", new.method, METHODS)
    new = replace(new, match=caches.checked(new.match), words=normalize_words(new.words))
    if new.words and not caches.coverage.started():
        raise caches.coverage.error()
    if new.scores_like(settings) and "cut" not in changes:
        return new
    return replace(
        new, cut=changes.get("cut"), above=changes.get("above"), marked=changes.get("marked")
    )


def prepared(
    store: Store,
    caches: IndexManager,
    marks: Iterable[Mark],
    settings: Settings,
    progress: Progress,
) -> Index:
    """Return the index to rank on, with any model that the words need at hand."""
    if not settings.words and not any(mark.relevant for mark in marks):
        raise LcbirError("No image is marked relevant: mark one, or say in words what you want.")
    if not len(store.images.indexed()):
        raise LcbirError("The collection is empty: add some photos to it first.")
    if settings.words:
        with disk_errors(), model_errors():
            text_tower(partial(progress, DOWNLOADING))
    return caches.get(settings.match, progress, typed=bool(settings.words))


def normalize_words(words: str | None) -> str | None:
    if words is not None and not isinstance(words, str):
        raise LcbirError(f"The words are {words!r}: give text, or None to clear them.")
    return " ".join(_text(words or "").split()) or None


def _text(text: str) -> str:
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def check_search_name(name: str) -> str:
    name = _text(name).strip()
    if not 0 < len(name) <= 200:
        raise LcbirError("A search needs a name of 1 to 200 characters: give it one.")
    return name
