"""Decoding of text files."""

import re

import chardet

from mil.datasets._errors import NotTextError

# What editors and spreadsheets write. A wider choice misreads short files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Ctrl-Z, with which some Windows tools end a file.
END_OF_FILE = "\x1a"
# An Excel or OpenDocument workbook is a zip archive.
ZIP_SIGNATURE = b"PK\3\4"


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
    detected = chardet.detect(
        data.rstrip(END_OF_FILE.encode()), max_bytes=len(data) + 1, include_encodings=ENCODINGS
    )
    encoding = detected["encoding"]
    if not encoding:
        return ""
    return data.decode(encoding, "replace").rstrip(END_OF_FILE)


def decode_lines(data: bytes) -> list[str]:
    """Return a text file's lines without their endings, or raise `NotTextError`."""
    text = decode_text(data)
    if data.startswith(ZIP_SIGNATURE) or (data and not text):
        raise NotTextError("this is not text: save it as CSV.")
    # str.splitlines would also split at characters that a cell may hold, such as a vertical tab.
    return re.split(r"\r\n|\r|\n", text)
