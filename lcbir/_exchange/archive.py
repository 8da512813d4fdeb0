"""The .lcbir archive: a search's words, marks and marked pictures, on their way elsewhere.

It is a zip of `search.json` and of `photos/ID` for each marked photo. Copying a search to another
collection goes through the same contents, without the file.
"""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat, StringConstraints, ValidationError

from lcbir._core.errors import LcbirError
from lcbir._core.files import MAX_FILE_BYTES, explain_read_error
from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.types import (
    IMAGE_ID,
    OUTLINE,
    Box,
    Feedback,
    Object,
    ObjectSource,
    check_box,
    make_mark,
)
from lcbir._exchange.output import open_output_file

# Raise this when the contents change, and keep reading the earlier versions.
VERSION = 2
CONTENTS_FILE = "search.json"
NOT_AN_ARCHIVE = "That file is no saved search, or is damaged: save the search again."
MAX_ARCHIVE_BYTES = 50 * 2**30
# This holds the outlines of some 100,000 marks.
MAX_CONTENTS_BYTES = 2**27
# Beyond that much, a file may unpack to this many times its size. Pictures hardly compress.
MAX_RATIO = 4


class ArchiveHeader(BaseModel):
    """What every version of the contents has."""

    version: int


class ArchivedObject(BaseModel, from_attributes=True):
    """An object on a photo."""

    box: Box
    outline: Annotated[str, StringConstraints(pattern=OUTLINE)]
    source: ObjectSource
    quick: bool
    score: Annotated[float, Field(ge=0, le=1)] | None = None

    def to_object(self) -> Object:
        """Return the object, with its box checked."""
        return Object(check_box(self.box), self.outline, self.source, self.quick, self.score)


class ArchivedProposals(BaseModel, from_attributes=True):
    """The proposals on one photo that the user removed, and those that they asked for."""

    removed: list[ArchivedObject] = []
    requested: list[ArchivedObject] = []

    def to_feedback(self) -> Feedback:
        """Return the feedback that they make."""
        removed = tuple(thing.to_object() for thing in self.removed)
        return Feedback(None, removed, tuple(thing.to_object() for thing in self.requested))


class ArchivedMark(ArchivedProposals):
    """A mark, with the id and the name of its photo.

    One that `repeats` another frame of its burst or span has no picture, and waits until a
    collection has its photo. `earlier_ids` and `picture_key` find the photo if its metadata was
    edited.
    """

    id: Annotated[str, StringConstraints(pattern=IMAGE_ID)]
    name: str
    relevant: bool
    objects: list[ArchivedObject]
    # Version 1 did not say, and took any saved objects to be all.
    complete: bool = True
    repeats: bool
    span: tuple[FiniteFloat, FiniteFloat] | None = None
    orientation: Annotated[int, Field(ge=1, le=8)] | None = None
    earlier_ids: list[Annotated[str, StringConstraints(pattern=IMAGE_ID)]] = []
    picture_key: Annotated[str, StringConstraints(pattern=IMAGE_ID)] | None = None

    def to_feedback(self) -> Feedback:
        """Return the mark with its proposals, and with all their boxes checked."""
        objects = [thing.to_object() for thing in self.objects]
        mark = make_mark(self.relevant, objects, complete=self.complete, span=self.span)
        return replace(super().to_feedback(), mark=mark)


class ArchiveContents(ArchiveHeader):
    """A search's name, settings and marks. `unmarked` has the proposals of other photos, by id."""

    name: str
    words: str | None
    method: str
    match: str | None
    parameters: dict[str, dict[str, Annotated[float, Field(allow_inf_nan=False)]]]
    object_threshold: Annotated[float, Field(gt=0, le=1)] | None = None
    marks: list[ArchivedMark]
    unmarked: dict[Annotated[str, StringConstraints(pattern=IMAGE_ID)], ArchivedProposals] = {}


@dataclass(frozen=True)
class SearchArchive:
    """A search's contents. `read_picture(id)` returns an image file that shows a marked photo.

    Only a copy on this machine has marks on removed photos, whose ids are then `removed_ids`.
    """

    contents: ArchiveContents
    read_picture: Callable[[str], bytes]
    removed_ids: frozenset[str] = frozenset()


@contextmanager
def open_archive(path: Path) -> Iterator[SearchArchive]:
    """Yield the search in a .lcbir file. Its pictures are read when they are asked for."""
    with _translate_zip_errors(path):
        if path.stat().st_size > MAX_ARCHIVE_BYTES:
            raise _make_size_error("the file", MAX_ARCHIVE_BYTES)
        zip_file = zipfile.ZipFile(path)

    def read_member(name: str) -> bytes:
        with _translate_zip_errors(path), zip_file.open(name) as member:
            return member.read(zip_file.getinfo(name).file_size)

    with zip_file:
        _check_sizes(zip_file.infolist())
        text = read_member(CONTENTS_FILE)
        try:
            if ArchiveHeader.model_validate_json(text).version > VERSION:
                raise LcbirError("That search was saved by a newer lcbir: upgrade to load it.")
            contents = ArchiveContents.model_validate_json(text)
        except ValidationError as error:
            raise LcbirError(NOT_AN_ARCHIVE) from error
        yield SearchArchive(contents, lambda image_id: read_member(f"photos/{image_id}"))


def write_archive(archive: SearchArchive, out: Path, progress: Progress) -> None:
    """Write a .lcbir file, whole or not at all."""
    image_ids = [mark.id for mark in archive.contents.marks if not mark.repeats]
    contents = archive.contents.model_dump_json(indent=1).encode()
    if len(contents) > MAX_CONTENTS_BYTES:
        raise _make_size_error(CONTENTS_FILE, MAX_CONTENTS_BYTES)
    with open_output_file(out) as file, zipfile.ZipFile(file, "w") as zip_file:
        zip_file.writestr(CONTENTS_FILE, contents)
        for done, image_id in enumerate(image_ids):
            progress("Saving the marked photos", done, len(image_ids))
            zip_file.writestr(f"photos/{image_id}", archive.read_picture(image_id))


def _check_sizes(members: Sequence[zipfile.ZipInfo]) -> None:
    """Raise if a zip would unpack to more than any saved search does."""
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LcbirError(NOT_AN_ARCHIVE)  # the other methods unpack past any stated size
        limit = MAX_CONTENTS_BYTES if member.filename == CONTENTS_FILE else MAX_FILE_BYTES
        if member.file_size > limit:
            raise _make_size_error(member.filename, limit)
    limit = MAX_CONTENTS_BYTES + MAX_RATIO * sum(member.compress_size for member in members)
    if sum(member.file_size for member in members) > limit:
        raise _make_size_error("what it unpacks to", limit)


def _make_size_error(what: str, limit: int) -> LcbirError:
    return LcbirError(
        f"That saved search is too large ({what} is over the limit of {limit // 2**20:,} MB): "
        "save it again with fewer marks, or export the marks as CSV and import that."
    )


@contextmanager
def _translate_zip_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LcbirError(f"{display_path(path)}: {explain_read_error(error)}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise LcbirError(NOT_AN_ARCHIVE) from error
