"""What a user should know about a ranking, beyond its hits."""

from lcbir._core.filters import Filter
from lcbir._core.reports import pluralize
from lcbir._exchange.export import note_undated
from lcbir._ranking.result import Ranking
from lcbir._storage.store import Store


def list_warnings(store: Store, ranking: Ranking, where: Filter) -> list[str]:
    """Return the notices which say that part of what was asked could not be done."""
    warnings = []
    if ranking.query.text and ranking.query.text.truncated:
        warnings.append(
            "The words are longer than the model's 64 tokens, so only their beginning counts."
        )
    unread = store.images.list_undated(store.images.list_indexed()) if where.needs_dates else []
    if unread:
        warnings.append(
            f"The dates leave out {pluralize(len(unread), 'photo')} whose files cannot be read: "
            "check that their drive is connected."
        )
    return warnings


def list_notices(store: Store, ranking: Ranking, where: Filter) -> list[str]:
    """Return the warnings, and what else someone who filtered or typed words should know."""
    notices = list_warnings(store, ranking, where) + note_undated(store, where)
    if not ranking.query.text:
        return notices
    images = store.images.list_indexed()
    covered = int(ranking.index.has(images).sum())
    if covered < len(images):
        notices.append(
            f"The words cover {covered:,} of {pluralize(len(images), 'photo')} in this ranking."
        )
    if ranking.fit.doubts_text:
        notices.append("The relevant photos hardly show the words, so the marks count for more.")
    has_relevant = any(mark.relevant for mark in ranking.query.marks.values())
    best = ranking.find_best(ranking.select_unmarked(images), 1).scores
    if not has_relevant and (best < ranking.threshold).any():
        notices.append("No photo clearly shows that; these come nearest. Try other words.")
    return notices
