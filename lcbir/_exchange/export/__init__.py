"""Exporting searches. Every export selects photos, and writes them in one of `formats/`.

selection       which photos go in, for one class or several
records         what is known of each selected photo
items           each photo as it is written, with its objects
writer          the one loop that writes them, and its report
split           which photos of a data set are held out for validation
relative_paths  the photos' paths, from the folders that were added
files           the files' names, and writing them as a folder or a zip
"""

from lcbir._exchange.export.formats import FORMATS, ExportFormat, get_format, list_formats
from lcbir._exchange.export.selection import (
    DATASET_SELECTIONS,
    SELECTIONS,
    ExportClass,
    Selection,
    SelectionOptions,
    note_undated,
    select_photos,
)
from lcbir._exchange.export.writer import write_export

__all__ = [
    "DATASET_SELECTIONS",
    "FORMATS",
    "SELECTIONS",
    "ExportClass",
    "ExportFormat",
    "Selection",
    "SelectionOptions",
    "get_format",
    "list_formats",
    "note_undated",
    "select_photos",
    "write_export",
]
