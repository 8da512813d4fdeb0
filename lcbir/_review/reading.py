"""Changing how a search's words are read. Each function returns the words to save."""

from collections.abc import Sequence
from dataclasses import replace

from lcbir._core.errors import LcbirError
from lcbir._core.types import QueryPart, Reading
from lcbir._ranking.text.parse import parse_words, remove_quotes


def change_part(reading: Reading, position: int, part: QueryPart) -> str:
    """Put another part in place of one."""
    part = replace(part, text=remove_quotes(part.text))
    if not part.text:
        raise LcbirError("A part needs some words: type them, or choose Remove.")
    if part.most is not None and part.most < part.least:
        raise LcbirError(f"No photo has at least {part.least} and at most {part.most}: change one.")
    return _write([*reading.parts[:position], part, *reading.parts[position + 1 :]])


def remove_part(reading: Reading, position: int) -> str:
    """Leave out one of several parts."""
    parts = list(reading.parts)
    removed = parts.pop(position)
    if position < len(parts) and not removed.is_alternative:  # the next one now heads its group
        parts[position] = replace(parts[position], is_alternative=False)
    return _write(parts)


def merge_with_previous(reading: Reading, position: int) -> str:
    """Make one phrase of a part and the one before it."""
    first, second = reading.parts[position - 1 : position + 1]
    link = "or" if second.is_alternative else "and"
    if second.is_excluded and not second.is_alternative:
        link = "or" if first.is_excluded else "without"
    else:
        link = f"{link} {second.quantity}".strip()
    merged = replace(first, text=f"{first.text} {link} {second.text}")
    return _write([*reading.parts[: position - 1], merged, *reading.parts[position + 1 :]])


def keep_whole(words: str) -> str:
    """Have all of some words read as one phrase."""
    return f'"{remove_quotes(words)}"'


def split_again(words: str) -> str | None:
    """Take away the quotes that keep some words whole. Return None if none do."""
    bare = remove_quotes(words)
    return bare if parse_words(words).is_plain and not parse_words(bare).is_plain else None


def _write(parts: Sequence[QueryPart]) -> str:
    """Return words that are read as some parts. They have quotes only if they need them."""
    reading = Reading((replace(parts[0], is_alternative=False), *parts[1:]))
    for words in (remove_quotes(str(reading)), str(reading)):
        if parse_words(words) == reading:
            return words
    raise LcbirError('"or" cannot follow a part that is ruled out: put that part last.')
