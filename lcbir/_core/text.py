"""Normalising the text that users type, and writing a clip's times for them."""

import unicodedata
from typing import Literal

from lcbir._core.errors import LcbirError

# A name becomes a keyword and part of a file name, so it must stay short.
MAX_SEARCH_NAME = 200


def normalize_words(words: str | None) -> str | None:
    """Return a text query with single spaces and no wide letters, or None if it is blank."""
    if words is not None and not isinstance(words, str):
        raise LcbirError(f"The words are {words!r}: give text, or None to clear them.")
    return " ".join(_normalize(words or "", "NFKC").split()) or None


def check_search_name(name: str) -> str:
    """Return a search's name as it is stored, or raise if it is blank or too long."""
    name = _normalize(name, "NFC").strip()
    if not 0 < len(name) <= MAX_SEARCH_NAME:
        raise LcbirError(
            f"A search needs a name of 1 to {MAX_SEARCH_NAME} characters: give it one."
        )
    return name


def format_time(seconds: float) -> str:
    """Return a time within a clip as a player shows it, with tenths of a second.

    >>> format_time(4.48), format_time(59.96), format_time(3725)
    ('0:04.5', '1:00.0', '1:02:05.0')
    """
    minutes, tenths = divmod(round(10 * seconds), 600)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{start}:{tenths / 10:04.1f}"


def format_span(span: tuple[float, float]) -> str:
    """Return the start and the end of a part of a clip."""
    return " to ".join(map(format_time, span))


def _normalize(text: str, form: Literal["NFC", "NFKC"]) -> str:
    # A command's argument may hold lone surrogates, which SQLite refuses.
    return unicodedata.normalize(form, text.encode(errors="replace").decode())
