"""Clearing away the search caches of earlier releases, which are rebuilt and never converted."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

# For each descriptor, format 1 had a manifest, perhaps a half-written one, and folders.
FORMAT_1_NAME = re.compile(r"(content|appearance)-(1\.json|1\.part|[0-9a-f]{32})")
# The release after that had one folder for each index.
FOLDER_SUFFIX = ".shelf"


def delete_old_caches(cache_folder: Path) -> None:
    """Delete earlier releases' caches from a collection's `cache` folder, and nothing else."""
    for path in cache_folder.glob("*"):
        is_format_1 = FORMAT_1_NAME.fullmatch(path.name) is not None
        if path.is_dir() and (is_format_1 or path.suffix == FOLDER_SUFFIX):
            shutil.rmtree(path, ignore_errors=True)
        elif is_format_1:
            with suppress(OSError):
                path.unlink()
