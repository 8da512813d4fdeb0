"""Decoding of text files."""

import re
from typing import NamedTuple

import chardet

from mil.datasets._errors import FormatError, NotTextError

# What editors and spreadsheets write. A wider choice misreads short files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Ctrl-Z, with which some Windows tools end a file.
END_OF_FILE = "\x1a"
# An Excel or OpenDocument workbook is a zip archive.
ZIP_SIGNATURE = b"PK\3\4"
# The most bytes and lines of a table, which then takes a few gigabytes of memory to read. A row for
# each of a million photos fits.
MAX_TEXT_BYTES = 2**28
MAX_LINES = 2_000_000


class TextLines(NamedTuple):
    """A file's lines without their endings, and whether it was in UTF-8 or UTF-16."""

    lines: list[str]
    is_unicode: bool


def decode_text(data: bytes) -> str:
    """Decode the bytes of a text file in UTF-8, UTF-16 or Windows-1252.

    Parameters
    ----------
    data : bytes
        The file's contents.

    Returns
    -------
    text : str
        The text without its byte-order mark, or "" if the bytes are not text.

    Examples
    --------
    >>> decode_text("label;bag".encode("utf-16"))
    'label;bag'
    """
    return _decode(data)[0]


def decode_lines(data: bytes) -> TextLines:
    """Return a text file's lines, or raise `NotTextError`."""
    text, encoding = _decode(data)
    if data.startswith(ZIP_SIGNATURE) or (data and not text):
        raise NotTextError("this is not text: save it as CSV.")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise FormatError(f"it is over the limit of {MAX_LINES:,} lines: split it.")
    # str.splitlines would also split at characters that a cell may hold, such as a vertical tab.
    return TextLines(re.split(r"\r\n|\r|\n", text), encoding.lower().startswith("utf"))


def _decode(data: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding. Both are "" if the bytes are not text."""
    detected = chardet.detect(
        data.rstrip(END_OF_FILE.encode()), max_bytes=len(data) + 1, include_encodings=ENCODINGS
    )
    encoding = detected["encoding"]
    if not encoding:
        return "", ""
    return data.decode(encoding, "replace").rstrip(END_OF_FILE), encoding
