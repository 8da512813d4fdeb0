"""The folders and files that lie among a user's photos, but belong to a system or a program.

Scans pass over them, and lcbir writes nothing into them.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# The bins, snapshots and thumbnails of systems and network drives, in lower case.
PRIVATE_FOLDER = re.compile(
    r"__macosx|\$recycle\.bin|recycler|system volume information|lost\+found|\.trash(es|-\d+)?"
    r"|network trash folder|[#@.](recycle|synorecycle)|[#~.@]snapshots?|\.zfs|@gmt-[\d.-]+"
    r"|@recently-snapshot|@sharesnap|@eadir|\.?@__thumb|@transcode|@tmp"
)
# What systems leave in folders, Capture One's previews, and ExifTool's backups.
PRIVATE_FILE = re.compile(r"thumbs\.db|desktop\.ini|.*\.co[fpt]|.*\.\w{2,4}_original")
# A photo manager's library is a folder with one of these extensions. Its originals, if it has any,
# are in a folder that lies so many levels down. All else in it is previews and databases.
LIBRARY_DEPTHS = {
    ".photoslibrary": 1,  # Apple Photos
    ".photolibrary": 1,  # iPhoto
    ".migratedphotolibrary": 1,
    ".aplibrary": 1,  # Aperture
    ".migratedaplibrary": 1,
    ".cocatalog": 1,  # Capture One
    ".lrlibrary": 2,  # Lightroom
    ".lrdata": 0,  # Lightroom Classic
    ".lrcat-data": 0,
}
ORIGINALS_FOLDERS = "originals", "masters"
# Every folder that lcbir exports has one of these tables, whose header starts with these columns.
EXPORT_TABLES = {
    "index.csv": re.compile(rb"\W*file\W+path\W+name\W+id\W+score\W+match\W"),
    "objects.csv": re.compile(rb"\W*file\W+class\W+source\W+quick\W+score\W"),
}
EXPORT_HEADER_BYTES = 100


def is_clutter(path: str) -> bool:
    """Tell whether a relative path is hidden or private, or lies in a folder that is.

    >>> [is_clutter(path) for path in ("a/#recycle/b.jpg", "A.photoslibrary/originals/b.jpg")]
    [True, False]
    """
    parts = [part.lower() for part in path.split("/") if part not in (".", "..")]
    return is_library_data(parts) or any(
        part.startswith(".") or PRIVATE_FOLDER.fullmatch(part) or PRIVATE_FILE.fullmatch(part)
        for part in parts
    )


def is_library_data(parts: Sequence[str]) -> bool:
    """Tell whether a path lies in a photo manager's library, and away from its originals."""
    for position, part in enumerate(parts):
        depth = LIBRARY_DEPTHS.get(os.path.splitext(part)[1].lower())
        if depth is not None and position + depth < len(parts):
            return parts[position + depth].lower() not in ORIGINALS_FOLDERS
    return False


def find_private_folder(folder: Path) -> str | None:
    """Return the name of a library, a bin or a snapshot that a folder is or lies in, if any."""
    for name in Path(os.path.realpath(folder)).parts:
        if PRIVATE_FOLDER.fullmatch(name.lower()) or Path(name).suffix.lower() in LIBRARY_DEPTHS:
            return name
    return None
