"""Saving the marks that a tab sends, and telling it how they now stand."""

from typing import Any

from lcbir import Collection, Search
from lcbir._core.errors import LcbirError
from lcbir._core.types import Mark
from lcbir._review.tiles import mark_tile, progress, settings_stamp
from lcbir.ui.server import workspace
from lcbir.ui.server.schemas import MarksBody, SentMark

REMOVED = "A photo has been removed from the collection, so its mark was not saved."


def apply(body: MarksBody) -> dict[str, Any]:
    """Return the marks, the newest first, any refusal, and what the last undo took back."""
    collection = workspace.collection(body.collection)
    search, refused, undone = collection.search_by_id(body.search), "", None
    for step in body.steps:
        if step == "undo":
            undone = _undo(search)
        else:
            refused = _set(collection, search, step) or refused
    now = dict(reversed(_marks(search).items()))
    return {
        "marks": [mark_tile(photo, now[photo.id]) for photo in collection.photos(now)],
        "refused": refused,
        "undone": undone,
        "progress": progress(search),
        "name": search.name,
        "settings": settings_stamp(search.settings),
    }


def _set(collection: Collection, search: Search, step: dict[str, SentMark | None]) -> str:
    """Pass over what can never be saved, as it would hold up later marks, and say why."""
    saved, changes, refused = _marks(search), [], ""
    for image, sent in step.items():
        if sent and sent.sweeping and image in saved:
            continue
        try:
            collection.photos([image])
        except LcbirError:
            refused = REMOVED
            continue
        try:
            changes.append((image, sent.over(saved.get(image)) if sent else None))
        except LcbirError as error:
            refused = str(error)
    search.update(changes)
    return refused


def _undo(search: Search) -> dict[str, Any]:
    before, words = _marks(search), search.words
    search.undo()
    after = _marks(search)
    changed = [image for image in before | after if before.get(image) != after.get(image)]
    return {"ids": changed, "words": words != search.words}


def _marks(search: Search) -> dict[str, Mark]:
    return {mark.image: mark for mark in search.marks()}
