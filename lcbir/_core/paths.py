"""Where things live, and how paths and names are read and shown."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from pathvalidate import sanitize_filename
from pathvalidate.handler import ReservedNameHandler
from platformdirs import user_data_path

from lcbir._core.errors import LcbirError

# The pattern of an image's id, which is the SHA-256 of its file, or of its clip's and its time.
IMAGE_ID = "^[0-9a-f]{64}$"
PathLike = str | os.PathLike[str]

# The file that makes a directory a collection.
DATABASE = "collection.db"
# With an extension and a suffix that makes it unique, a name stays under the usual 255 bytes.
MAX_STEM_BYTES = 150
# What follows a name's last dot is no extension if it is longer than this, the dot included.
MAX_EXTENSION_LENGTH = 12


def get_data_directory() -> Path:
    """Return where collections are kept: LCBIR_HOME, or the system's place for a user's data."""
    chosen = os.environ.get("LCBIR_HOME")
    return (Path(chosen).expanduser() if chosen else user_data_path("lcbir", False)).resolve()


def find_bundled_path(name: str) -> Path:
    """Find `app.py` or `sample_images`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).exists() else package.parent / name


def get_collection_directory(name: str) -> Path:
    """Return the directory of the collection with that name, which need not exist yet.

    A new name must be valid on every system, so that a data directory can move between them.
    """
    name = unicodedata.normalize("NFC", name.strip())
    if name != sanitize_name(name) and name not in list_collections():
        raise LcbirError(
            f"{name!r} cannot name a collection: use a short name with no dot at either end "
            'and none of < > : " / \\ | ? *'
        )
    return get_data_directory() / "collections" / name


def list_collections() -> list[str]:
    """Return the names of the collections in the data directory, in alphabetical order."""
    databases = (get_data_directory() / "collections").glob(f"*/{DATABASE}")
    return sorted((path.parent.name for path in databases), key=str.casefold)


def parse_path(text: PathLike) -> Path:
    """Read a path as people type or paste it: with quotes, ~ or spaces around it."""
    if not isinstance(text, str | os.PathLike):
        raise LcbirError(f"A {type(text).__name__} is given for one file: give its path.")
    if not os.path.lexists(text):
        text = os.fspath(text).strip()
        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            text = text[1:-1]
        if not text:
            raise LcbirError("The path is empty: name a file or a folder.")
        text = os.path.expanduser(text)
    path = Path(text).absolute()
    # A linked file keeps its own name; folders are resolved, so that each has one spelling.
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def is_allowed(path: Path, allowed: Sequence[Path] | None) -> bool:
    """Tell whether a path, wherever its links point, is in those folders or among the samples.

    With None for the folders, every path is allowed.
    """
    if allowed is None:
        return True
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in (*allowed, find_bundled_path("sample_images")))


def display_path(path: PathLike) -> str:
    r"""Return a path as text that can be shown and stored, whatever bytes its name holds.

    >>> display_path("cafe\u0301/\udce9.jpg") == "caf\xe9/\ufffd.jpg"
    True
    """
    text = os.fsencode(path).decode(errors="replace")
    return unicodedata.normalize("NFC", text).replace(os.sep, "/")


def is_image_id(image: object) -> bool:
    """Tell whether what the user gave is an image's id, and not the name of a file."""
    if not isinstance(image, str):
        return False
    return bool(re.fullmatch(IMAGE_ID, image)) and not os.path.exists(image)


def is_absolute(path: str) -> bool:
    r"""Tell whether a path from any operating system starts at a root or a drive.

    >>> [is_absolute(path) for path in ("/a", r"C:\a", r"\\nas\a", "a/b")]
    [True, True, True, False]
    """
    return bool(re.match(r"(\w:)?[/\\]", path))


def sanitize_name(name: str, max_stem_bytes: int = MAX_STEM_BYTES) -> str:
    """Return a plain file name that every system accepts, with no dot at either end.

    A long stem is truncated, and the extension is kept.

    >>> sanitize_name("../a:b.jpg"), sanitize_name(".."), sanitize_name("St. Petersburg 2019")
    ('_a_b.jpg', '_', 'St. Petersburg 2019')
    """
    # pathvalidate would truncate the extension first, and it allows a hidden name and "..".
    name = _truncate_stem(display_path(name).strip(" ."), max_stem_bytes)
    name = sanitize_filename(
        name,
        replacement_text="_",
        platform="universal",
        fs_encoding="utf-8",
        reserved_name_handler=ReservedNameHandler.add_leading_underscore,
    )
    # The name of a device, such as CON, has just grown by an underscore.
    return _truncate_stem(name, max_stem_bytes) or "_"


def _truncate_stem(name: str, max_stem_bytes: int) -> str:
    stem, extension = os.path.splitext(name)
    if len(extension) > MAX_EXTENSION_LENGTH:
        stem, extension = name, ""
    truncated = stem.encode()[:max_stem_bytes].decode(errors="ignore")
    return (truncated + extension).rstrip(" .")
