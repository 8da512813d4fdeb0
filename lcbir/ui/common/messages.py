"""Showing errors, and users' own text, on a page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from lcbir._core.errors import LcbirError

# Addresses are shown as code, in which nothing is changed, so that they can be copied.
ADDRESS = re.compile(r"(\b(?:https?|tcp)://[\w./~%+=&?#:-]*[\w/])")
# Streamlit makes links, emoji and arrows after it has undone the escapes. A word joiner, which is
# invisible, stops it at these places.
AUTO_FORMATTED = re.compile(r"(?<=[:@])(?=[\w/+-])|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])")
WORD_JOINER = "\u2060"
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

QUEUE_KEY = "queued messages"


def escape_markdown(text: object) -> str:
    r"""Escape text so that Streamlit's Markdown shows it as it was typed.

    >>> print(escape_markdown("*a* <b>"))
    \*a\* \<b\>
    """
    parts = ADDRESS.split(str(text))  # every second part is an address
    return "".join(f"`{part}`" if i % 2 else _escape_prose(part) for i, part in enumerate(parts))


@contextmanager
def show_errors() -> Iterator[None]:
    """Show an error that the user can put right as a sentence, and carry on after the block.

    It can decorate a callback too.
    """
    try:
        yield
    except LcbirError as error:
        st.error(escape_markdown(error))


def queue_message(text: str, *, is_error: bool = False) -> None:
    """Leave a message for the next run of the page."""
    st.session_state.setdefault(QUEUE_KEY, []).append((text, is_error))


def show_queued_messages() -> bool:
    """Show, once, the messages that earlier runs have left. Return whether there were any."""
    messages = st.session_state.pop(QUEUE_KEY, [])
    for text, is_error in messages:
        show = st.error if is_error else st.success
        show(escape_markdown(text))
    return bool(messages)


def _escape_prose(text: str) -> str:
    return PUNCTUATION.sub(r"\\\g<0>", AUTO_FORMATTED.sub(WORD_JOINER, text))
