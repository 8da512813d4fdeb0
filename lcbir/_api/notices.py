"""What a user should know about a ranking, beyond its hits."""

from lcbir._core.filters import Filter
from lcbir._core.reports import pluralize
from lcbir._exchange.export import note_undated
from lcbir._exchange.export.selection import note_unfinished
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.result import Ranking
from lcbir._ranking.text.meaning import Form
from lcbir._ranking.text.naming import name_look_alikes
from lcbir._storage.store import Store

# If a thing is missing, so many of the nearest photos are looked at, and so many nouns are named.
NEAREST_IMAGES = 4
NAMED_LOOK_ALIKES = 2


def list_warnings(store: Store, ranking: Ranking, where: Filter) -> list[str]:
    """Return the notices which say that part of what was asked could not be done."""
    warnings = []
    if any(meaning.embedding.truncated for meaning in ranking.query.meanings):
        warnings.append(
            "The words are longer than the model's 64 tokens, so only their beginning counts."
        )
    if ranking.query.meanings and store.candidates.is_indexed() and not ranking.uses_objects:
        warnings.append("Boxes and numbers are left out, as the detector cannot be used now.")
    elif any(part.query_part.is_counted for part in ranking.parts):
        warnings += _warn_of_uncounted(store, ranking)
    if where.needs_dates and (unread := store.images.count_unread_dates()):
        warnings.append(
            f"The dates leave out {pluralize(unread, 'photo')} whose files cannot be read: "
            "check that their drive is connected."
        )
    return warnings


def list_notices(store: Store, ranking: Ranking, where: Filter) -> list[str]:
    """Return the warnings, and what else someone who filtered or typed words should know."""
    notices = (
        list_warnings(store, ranking, where) + note_undated(store, where) + note_unfinished(store)
    )
    if not ranking.query.meanings:
        return notices + _explain_no_match(ranking)
    images = store.images.list_indexed()
    covered = int(ranking.index.has(images).sum())
    if covered < len(images):
        notices.append(
            f"The words cover {covered:,} of {pluralize(len(images), 'photo')} in this ranking."
        )
    # Whole images say little about whether a photo shows the words.
    is_doubted = any(part.text_fit and part.text_fit.doubted for part in ranking.parts)
    if is_doubted and ranking.query.method.uses_regions:
        notices.append("The relevant photos hardly show the words, so the marks count for more.")
    return notices + _explain_no_match(ranking)


def _warn_of_uncounted(store: Store, ranking: Ranking) -> list[str]:
    way_out = "choose Find objects in advance, or run `lcbir index NAME --objects`"
    if not ranking.uses_objects:
        return [f"The number is not checked until the objects are found: {way_out}."]
    if uncounted := len(ranking.images) - store.candidates.count():
        photos = pluralize(uncounted, "photo")
        return [f"Nothing is counted in {photos} until the objects are found: {way_out}."]
    return []


def _explain_no_match(ranking: Ranking) -> list[str]:
    """Say which things no photo shows, and what was seen in their place."""
    relevant = [number for number, mark in ranking.query.marks.items() if mark.relevant]
    if not ranking.query.outside.issuperset(relevant) or not len(ranking.best.numbers):
        return []
    absent = [
        part
        for part in ranking.parts
        if part.query_part.least and part.best.scores[0] < part.threshold
    ]
    if ranking.best.scores[0] >= ranking.automatic_threshold:  # by another alternative
        return [f'Nothing was found for "{part.query_part.text}".' for part in absent]
    if absent:
        return [_describe_absence(part) for part in absent]
    if len(ranking.parts) > 1 or ranking.parts[0].query_part.quantity:
        return ["No photo clearly shows all that; these come nearest."]
    return []


def _describe_absence(part: PartRanking) -> str:
    text = part.query_part.text
    if part.meaning is None:
        return "No photo here clearly shows what the examples do; these come nearest."
    if part.text_fit and part.text_fit.refuted:
        return f'The photos that fit "{text}" best are irrelevant: mark one that is right.'
    if part.meaning.form is not Form.NAME:
        return f'No photo clearly shows "{text}"; these come nearest. Try other words.'
    assert part.text_fit
    nearest = part.best.numbers[:NEAREST_IMAGES]
    if nouns := name_look_alikes(part.index, part.text_fit.reader, nearest)[:NAMED_LOOK_ALIKES]:
        plurals = " and ".join(map(part.meaning.vocabulary.nouns.pluralize, nouns))
        return f"No {text} found. The nearest look like {plurals}."
    return f"No {text} found; these come nearest. Try other words."
