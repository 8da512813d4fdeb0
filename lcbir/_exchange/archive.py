"""A search on its way to another collection, perhaps as a file: its words, marks and pictures."""

import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from lcbir._api.validation import check_search_name, normalize_words
from lcbir._core.errors import LcbirError
from lcbir._core.files import MAX_FILE_BYTES, explain_read_error, hash_content, read_bytes
from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.types import IMAGE_ID, OUTLINE, Box, Mark, Object, ObjectSource, Photo, Settings
from lcbir._exchange.output import open_output_file
from lcbir._index.bursts import collapse_bursts
from lcbir._index.manager import IndexManager
from lcbir._ingest.external import ExternalImage, extract_external
from lcbir._ingest.extract import ImageFile
from lcbir._ingest.repair import find_turn, turn_mark
from lcbir._ranking.methods import METHODS
from lcbir._storage.searches import SavedSearch
from lcbir._storage.store import Store
from segmentation.media import encode

VERSION, CONTENTS = 1, "search.json"
# A larger photo of the collection travels as a JPEG of this side, which the networks never exceed.
WHOLE_BYTES, SIDE = 2**20, 1024
NO_WORDS = "The words are kept, but count only once the collection has words: index them."


class Versioned(BaseModel):
    version: int


class ArchivedObject(BaseModel, from_attributes=True):
    box: Box
    outline: Annotated[str, StringConstraints(pattern=OUTLINE)]
    source: ObjectSource
    quick: bool


class ArchivedMark(BaseModel):
    """One that `repeats` another of its burst has no picture, and counts only beside its photo."""

    id: Annotated[str, StringConstraints(pattern=IMAGE_ID)]
    name: str
    relevant: bool
    objects: list[ArchivedObject]
    repeats: bool
    orientation: Annotated[int, Field(ge=1, le=8)] | None = None

    def value(self) -> Mark:
        return Mark.checked(self.relevant, [Object(**one.model_dump()) for one in self.objects])


class ArchiveContents(Versioned):
    name: str
    words: str | None
    method: str
    match: str | None
    parameters: dict[str, dict[str, Annotated[float, Field(allow_inf_nan=False)]]]
    marks: list[ArchivedMark]


@dataclass(frozen=True)
class SearchArchive:
    """`picture(id)` gives a file that shows a marked photo."""

    contents: ArchiveContents
    picture: Callable[[str], bytes]

    @classmethod
    def of(cls, store: Store, saved: SavedSearch) -> Self:
        marks, settings = saved.marks(), saved.settings()
        taught, photos = collapse_bursts(store, marks), store.images.photos(marks)
        ids = {photo.number: photo.id for photo in photos} | store.images.stand_ins()
        carried = [
            ArchivedMark(
                id=ids[photo.number],
                name=photo.location.label.rpartition("/")[2],
                relevant=marks[photo.number].relevant,
                objects=list(map(ArchivedObject.model_validate, marks[photo.number].objects)),
                repeats=taught[photo.number] is None,
                orientation=photo.orientation,
            )
            for photo in photos
        ]
        contents = ArchiveContents(
            version=VERSION, name=saved.name(), marks=carried, **vars(settings)
        )
        by_id = {ids[photo.number]: photo for photo in photos}
        return cls(contents, lambda image: _picture(store, by_id[image]))

    @classmethod
    def read(cls, path: Path) -> Self:
        text = _member(path, CONTENTS)
        try:
            if Versioned.model_validate_json(text).version > VERSION:
                raise LcbirError("That search was saved by a newer lcbir: upgrade to load it.")
            contents = ArchiveContents.model_validate_json(text)
        except ValidationError as error:
            raise _no_search() from error
        return cls(contents, lambda image: _member(path, f"photos/{image}"))

    def write(self, out: Path, progress: Progress) -> None:
        pictured = [mark.id for mark in self.contents.marks if not mark.repeats]
        with open_output_file(out) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(CONTENTS, self.contents.model_dump_json(indent=1))
            for done, image in enumerate(pictured):
                progress("Saving the marked photos", done, len(pictured))
                archive.writestr(f"photos/{image}", self.picture(image))

    def unpack(
        self, store: Store, caches: IndexManager, name: str | None, progress: Progress
    ) -> SavedSearch:
        """Make a new search of it, whole or not at all."""
        if name is not None and check_search_name(name) in store.searches.names():
            raise LcbirError(f"There is already a search {name!r}: choose another name.")
        found, marks = [], self.contents.marks
        for done, mark in enumerate(marks):
            progress("Looking at the marked photos", done, len(marks))
            if image := store.images.number_of(mark.id) or self._example(store, mark):
                found.append((image, mark.id, _fitted(store, image, mark)))
        with store.transaction():
            saved = store.searches.find(_unused(store, name or self.contents.name), create=True)
            assert saved
            saved.save(self._settings(caches))
            saved.change({_stored(store, image, original): mark for image, original, mark in found})
        return saved

    def _example(self, store: Store, mark: ArchivedMark) -> int | ExternalImage | None:
        if mark.repeats:
            return None
        data = self.picture(mark.id)
        return store.images.number_of(hash_content(data)) or extract_external(
            store, ImageFile(data), mark.name
        )

    def _settings(self, caches: IndexManager) -> Settings:
        """Keep what this lcbir and this collection can use."""
        given = self.contents
        parameters = {
            name: {
                one.name: type(one.default)(min(max(own[one.name], one.low), one.high))
                for one in METHODS[name].parameters
                if one.name in own
            }
            for name, own in given.parameters.items()
            if name in METHODS
        }
        match = given.match if given.match in caches.matches()[1:] else None
        settings = Settings(match=match, parameters=parameters, words=normalize_words(given.words))
        return replace(settings, method=given.method) if given.method in METHODS else settings


def _stored(store: Store, image: int | ExternalImage, original: str) -> int:
    if isinstance(image, int):
        return image
    number = image.store(store)
    if image.id != original:
        store.images.stand_in(number, original)
    return number


def _picture(store: Store, photo: Photo) -> bytes:
    """A photo that a sidecar turns travels upright, as a copy."""
    with suppress(LcbirError):
        data = read_bytes(photo.original())
        if (photo.external or len(data) <= WHOLE_BYTES) and not photo.orientation:
            return data
        return encode(photo.picture(SIDE), "JPEG", quality=90)
    return store.images.thumbnail(photo.number)


def _fitted(store: Store, image: int | ExternalImage, mark: ArchivedMark) -> Mark:
    """Turn a mark's objects, where this collection shows the same file another way up."""
    for photo in store.images.photos([image] if isinstance(image, int) else []):
        if photo.id == mark.id and photo.orientation != mark.orientation:
            with suppress(LcbirError):
                turn = find_turn(photo.original(), mark.orientation, photo.orientation)
                return turn_mark(mark.value(), turn or 1)
    return mark.value()


def _unused(store: Store, name: str) -> str:
    taken, name = store.searches.names(), check_search_name(name)
    names = (f"{name[:190]} ({number})" if number > 1 else name for number in count(1))
    return next(one for one in names if one not in taken)


def _member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(name) as member:
            return member.read(MAX_FILE_BYTES)
    except OSError as error:
        raise LcbirError(f"{display_path(path)}: {explain_read_error(error)}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise _no_search() from error


def _no_search() -> LcbirError:
    return LcbirError("That file is no saved search, or is damaged: save the search again.")
