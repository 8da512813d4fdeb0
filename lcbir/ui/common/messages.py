"""Showing errors, and users' own text, on a page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from lcbir._core.errors import LcbirError

# These are shown as code, in which nothing is changed, so that they can be copied.
ADDRESS = re.compile(r"(\b(?:https?|tcp)://[\w./~%+=&?#:-]*[\w/])")


def plain(text: object) -> str:
    r"""Escape text so that Streamlit's Markdown shows it as typed.

    >>> print(plain("*a* <b>"))
    \*a\* \<b\>
    """
    parts = ADDRESS.split(str(text))
    return "".join(f"`{part}`" if i % 2 else _escaped(part) for i, part in enumerate(parts))


def _escaped(text: str) -> str:
    # Streamlit makes links, emoji and arrows after unescaping; a word joiner, unseen, stops it.
    text = re.sub(r"(?<=[:@])(?=[\w/+-])|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", "\u2060", text)
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


@contextmanager
def explained() -> Iterator[None]:
    """Show an error that the user can put right as a sentence, and carry on after the block."""
    try:
        yield
    except LcbirError as error:
        st.error(plain(error))


def tell(text: str, *, bad: bool = False) -> None:
    """Leave a message for the next run of the page."""
    st.session_state.setdefault("told", []).append((text, bad))


def show_told() -> None:
    for text, bad in st.session_state.pop("told", []):
        (st.error if bad else st.success)(plain(text))
