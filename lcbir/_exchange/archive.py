"""The .lcbir archive: a search's words, marks and marked pictures, on their way elsewhere.

It is a zip of `search.json` and of `photos/ID` for each marked photo. Copying a search to another
collection goes through the same contents, without the file.
"""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from lcbir._core.errors import LcbirError
from lcbir._core.files import MAX_FILE_BYTES, explain_read_error
from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.types import IMAGE_ID, OUTLINE, Box, Mark, Object, ObjectSource, make_mark
from lcbir._exchange.output import open_output_file

# Raise this when the contents change, and keep reading the earlier versions.
VERSION = 1
CONTENTS_FILE = "search.json"
NOT_AN_ARCHIVE = "That file is no saved search, or is damaged: save the search again."


class ArchiveHeader(BaseModel):
    """What every version of the contents has."""

    version: int


class ArchivedObject(BaseModel, from_attributes=True):
    """An object of a mark."""

    box: Box
    outline: Annotated[str, StringConstraints(pattern=OUTLINE)]
    source: ObjectSource
    quick: bool


class ArchivedMark(BaseModel):
    """A mark, with the id and the name of its photo.

    One that `repeats` another frame of its burst has no picture, and counts only in a collection
    that has its photo.
    """

    id: Annotated[str, StringConstraints(pattern=IMAGE_ID)]
    name: str
    relevant: bool
    objects: list[ArchivedObject]
    repeats: bool
    orientation: Annotated[int, Field(ge=1, le=8)] | None = None

    def to_mark(self) -> Mark:
        """Return the mark, with its boxes checked."""
        return make_mark(self.relevant, [Object(**thing.model_dump()) for thing in self.objects])


class ArchiveContents(ArchiveHeader):
    """A search's name, settings and marks."""

    name: str
    words: str | None
    method: str
    match: str | None
    parameters: dict[str, dict[str, Annotated[float, Field(allow_inf_nan=False)]]]
    marks: list[ArchivedMark]


@dataclass(frozen=True)
class SearchArchive:
    """A search's contents. `read_picture(id)` returns an image file that shows a marked photo."""

    contents: ArchiveContents
    read_picture: Callable[[str], bytes]


def read_archive(path: Path) -> SearchArchive:
    """Return the search in a .lcbir file. Its pictures are read when they are asked for."""
    text = _read_member(path, CONTENTS_FILE)
    try:
        if ArchiveHeader.model_validate_json(text).version > VERSION:
            raise LcbirError("That search was saved by a newer lcbir: upgrade to load it.")
        contents = ArchiveContents.model_validate_json(text)
    except ValidationError as error:
        raise LcbirError(NOT_AN_ARCHIVE) from error
    return SearchArchive(contents, lambda image_id: _read_member(path, f"photos/{image_id}"))


def write_archive(archive: SearchArchive, out: Path, progress: Progress) -> None:
    """Write a .lcbir file, whole or not at all."""
    image_ids = [mark.id for mark in archive.contents.marks if not mark.repeats]
    with open_output_file(out) as file, zipfile.ZipFile(file, "w") as zip_file:
        zip_file.writestr(CONTENTS_FILE, archive.contents.model_dump_json(indent=1))
        for done, image_id in enumerate(image_ids):
            progress("Saving the marked photos", done, len(image_ids))
            zip_file.writestr(f"photos/{image_id}", archive.read_picture(image_id))


def _read_member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as zip_file, zip_file.open(name) as member:
            return member.read(MAX_FILE_BYTES)
    except OSError as error:
        raise LcbirError(f"{display_path(path)}: {explain_read_error(error)}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise LcbirError(NOT_AN_ARCHIVE) from error
