"""Where things live, and how paths and names are read and shown."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path

from lcbir._core.errors import LcbirError

PathLike = str | os.PathLike[str]

DATABASE = "collection.db"
# What Windows forbids in a file name, so that a data directory can move between systems.
FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
LONGEST_EXTENSION = 12


def data_directory() -> Path:
    """Return the user's data directory."""
    chosen = os.environ.get("LCBIR_HOME")
    return (Path(chosen).expanduser() if chosen else user_data_path("lcbir", False)).resolve()


def bundled_path(name: str) -> Path:
    """Find `app.py` or `sample_images`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).exists() else package.parent / name


def collection_directory(name: str) -> Path:
    name = unicodedata.normalize("NFC", name.strip())
    if name != safe_name(name):
        raise LcbirError(
            f"{name!r} cannot name a collection: use a short name with no dot at either end "
            'and none of < > : " / \\ | ? *'
        )
    return data_directory() / "collections" / name


def list_collections() -> list[str]:
    """Return the names of the collections in the data directory, in alphabetical order."""
    databases = (data_directory() / "collections").glob(f"*/{DATABASE}")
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
    return Path(os.path.realpath(path) if os.path.isdir(path) else _real_parent(path))


def _real_parent(path: Path) -> str:
    return os.path.join(os.path.realpath(path.parent), path.name)


def is_allowed(path: Path, allowed: Sequence[Path] | None) -> bool:
    """Tell whether a path, wherever its links point, is in those folders or among the samples."""
    if allowed is None:
        return True
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in (*allowed, bundled_path("sample_images")))


def display_path(path: PathLike) -> str:
    r"""Return a path as text that can be shown and stored, whatever bytes its name holds.

    >>> display_path("cafe\u0301/\udce9.jpg") == "caf\xe9/\ufffd.jpg"
    True
    """
    text = os.fsencode(path).decode(errors="replace")
    return unicodedata.normalize("NFC", text).replace(os.sep, "/")


def safe_name(name: str, longest: int = 150) -> str:
    """Return a plain file name that every system accepts, its stem cut to `longest` bytes.

    >>> safe_name("../a:b.jpg"), safe_name(".."), safe_name("St. Petersburg 2019")
    ('_a_b.jpg', '_', 'St. Petersburg 2019')
    """
    name = FORBIDDEN.sub("_", display_path(name)).strip(" .") or "_"
    name = f"_{name}" if DEVICE.match(name) else name
    stem, extension = os.path.splitext(name)
    if len(extension) > LONGEST_EXTENSION:
        stem, extension = name, ""
    return (stem.encode()[:longest].decode(errors="ignore") + extension).rstrip(" .")
