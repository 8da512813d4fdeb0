"""Packing a search into an archive, and unpacking one as a new search of a collection."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, read_bytes
from lcbir._core.progress import Progress
from lcbir._core.text import MAX_SEARCH_NAME, check_search_name, normalize_words
from lcbir._core.types import Mark, Photo, Settings
from lcbir._exchange.archive import (
    VERSION,
    ArchiveContents,
    ArchivedMark,
    ArchivedObject,
    SearchArchive,
)
from lcbir._index.duplicates.bursts import collapse_bursts
from lcbir._ingest.external import ExternalImage, extract_external
from lcbir._ingest.extract import ImageFile
from lcbir._ingest.pictures import find_turn, turn_mark
from lcbir._ranking.methods import METHODS, Parameter
from lcbir._storage.searches import SavedSearch
from lcbir._storage.store import Store
from segmentation.media import encode
from segmentation.models import Inference

# A photo of the collection that is larger than this travels as a reduced copy.
MAX_ORIGINAL_BYTES = 2**20
# That copy's longer side, which no network's input exceeds.
COPY_SIDE = 1024
# Its JPEG quality is well above that of the thumbnails, from which some descriptors come.
COPY_QUALITY = 90
# What a name leaves free for a number such as " (2)".
NUMBER_LETTERS = 10


class _ArrivingMark(NamedTuple):
    """A mark of an archive, on its way into a collection."""

    image: int | ExternalImage
    original_id: str
    mark: Mark


def pack_search(store: Store, search: SavedSearch) -> SearchArchive:
    """Return a search's words, settings and marks, with a way to read its pictures."""
    marks, settings = search.read_marks(), search.read_settings()
    training_marks = collapse_bursts(store, marks)
    stand_ins = store.images.read_original_ids()
    marked = [(stand_ins.get(p.number, p.id), p) for p in store.images.read_photos(marks)]
    contents = ArchiveContents(
        version=VERSION,
        name=search.read_name(),
        words=settings.words,
        method=settings.method,
        match=settings.match,
        parameters={method: dict(values) for method, values in settings.parameters.items()},
        marks=[
            ArchivedMark(
                id=image_id,
                name=photo.location.label.rpartition("/")[2],
                relevant=marks[photo.number].relevant,
                objects=list(map(ArchivedObject.model_validate, marks[photo.number].objects)),
                repeats=training_marks[photo.number] is None,
                orientation=photo.orientation,
            )
            for image_id, photo in marked
        ],
    )
    photos = dict(marked)
    return SearchArchive(contents, lambda image_id: _read_picture(store, photos[image_id]))


def unpack_search(
    store: Store,
    inference: Inference,
    archive: SearchArchive,
    name: str | None,
    other_descriptors: Sequence[str],
    progress: Progress,
) -> SavedSearch:
    """Make a new search of an archive, whole or not at all.

    `other_descriptors` are those that the collection can match by, besides its default.
    """
    if name is not None and check_search_name(name) in store.searches.list_names():
        raise LcbirError(f"There is already a search {name!r}: choose another name.")
    arriving = []
    for done, archived in enumerate(archive.contents.marks):
        progress("Looking at the marked photos", done, len(archive.contents.marks))
        if image := _find_image(store, inference, archive, archived):
            arriving.append(_ArrivingMark(image, archived.id, _orient_mark(store, image, archived)))
    with store.transaction():
        name = _find_free_name(store, name or archive.contents.name)
        search = store.searches.find(name, create=True)
        assert search
        search.save(_adapt_settings(archive.contents, other_descriptors))
        search.change({_store_image(store, each): each.mark for each in arriving})
    return search


def _read_picture(store: Store, photo: Photo) -> bytes:
    """Return the file that a photo travels as. One that a sidecar turns travels upright."""
    with suppress(LcbirError):
        original = read_bytes(photo.read_original())
        if (photo.external or len(original) <= MAX_ORIGINAL_BYTES) and not photo.orientation:
            return original
        return encode(photo.read_picture(COPY_SIDE), "JPEG", quality=COPY_QUALITY)
    return store.images.read_thumbnail(photo.number)


def _find_image(
    store: Store, inference: Inference, archive: SearchArchive, mark: ArchivedMark
) -> int | ExternalImage | None:
    """Return the collection's image for a mark, or else the archive's picture if it has one."""
    if number := store.images.find_number(mark.id):
        return number
    if mark.repeats:
        return None
    picture = archive.read_picture(mark.id)
    number = store.images.find_number(hash_content(picture))
    return number or extract_external(store, inference, ImageFile(picture), mark.name)


def _store_image(store: Store, arriving: _ArrivingMark) -> int:
    if isinstance(arriving.image, int):
        return arriving.image
    number = arriving.image.store(store)
    if arriving.image.id != arriving.original_id:
        store.images.set_original_id(number, arriving.original_id)
    return number


def _orient_mark(store: Store, image: int | ExternalImage, archived: ArchivedMark) -> Mark:
    """Return a mark, with its objects turned if this collection shows its file another way up."""
    mark = archived.to_mark()
    for photo in store.images.read_photos([image] if isinstance(image, int) else []):
        if photo.id == archived.id and photo.orientation != archived.orientation:
            with suppress(LcbirError):
                turn = find_turn(photo.read_original(), archived.orientation, photo.orientation)
                return turn_mark(mark, turn or 1)
    return mark


def _adapt_settings(contents: ArchiveContents, other_descriptors: Sequence[str]) -> Settings:
    """Return as much of an archive's settings as this lcbir and this collection can use."""
    parameters = {
        method: {
            parameter.name: _clip(parameter, values[parameter.name])
            for parameter in METHODS[method].parameters
            if parameter.name in values
        }
        for method, values in contents.parameters.items()
        if method in METHODS
    }
    return Settings(
        method=contents.method if contents.method in METHODS else Settings.method,
        match=contents.match if contents.match in other_descriptors else None,
        parameters=parameters,
        words=normalize_words(contents.words),
    )


def _clip(parameter: Parameter, value: float) -> float:
    return type(parameter.default)(min(max(value, parameter.low), parameter.high))


def _find_free_name(store: Store, name: str) -> str:
    name, taken = check_search_name(name), store.searches.list_names()
    stem = name[: MAX_SEARCH_NAME - NUMBER_LETTERS]
    names = (f"{stem} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
