"""Packing a search into an archive, and unpacking one as a new search of a collection."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, read_bytes
from lcbir._core.progress import Progress
from lcbir._core.text import MAX_SEARCH_NAME, check_search_name, normalize_words
from lcbir._core.types import Feedback, Mark, Photo, Settings
from lcbir._exchange.archive import (
    VERSION,
    ArchiveContents,
    ArchivedMark,
    ArchivedObject,
    ArchivedProposals,
    SearchArchive,
)
from lcbir._index.duplicates.bursts import collapse_bursts
from lcbir._ingest.external import ExternalImage, extract_external
from lcbir._ingest.extract import ImageFile
from lcbir._ingest.pictures import find_turn, turn_object
from lcbir._ranking.methods import METHODS, Parameter
from lcbir._storage.images import Original, make_picture_key
from lcbir._storage.searches.saved_search import SavedSearch, WaitingMark
from lcbir._storage.store import Store
from segmentation.media import decode, encode
from segmentation.models import Inference

# A photo that is larger than this goes to another collection as a reduced copy.
MAX_ORIGINAL_BYTES = 2**20
# That copy's longer side, which no network's input exceeds.
COPY_SIDE = 1024
# Its JPEG quality is well above that of the thumbnails, from which some descriptors come.
COPY_QUALITY = 90
# What a name leaves free for a number such as " (2)".
NUMBER_LETTERS = 10

# The marks that a search learns from. Only their images go along as pictures.
TrainingMarks = Mapping[int, Mark | None]


class _ArrivingMark(NamedTuple):
    """A mark of an archive, on its way into a collection."""

    image: int | ExternalImage
    original: Original
    feedback: Feedback


def pack_for_copy(store: Store, search: SavedSearch, taught: TrainingMarks) -> SearchArchive:
    """Return all of a search, for another collection on this machine."""
    contents, photos = _pack(store, search, search.read_feedback(), taught)
    withdrawn = _list_withdrawn(store)
    return SearchArchive(
        contents,
        lambda image_id: _read_small_original(store, photos[image_id]),
        frozenset(image_id for image_id, photo in photos.items() if photo.number in withdrawn),
    )


def pack_for_sharing(store: Store, search: SavedSearch, taught: TrainingMarks) -> SearchArchive:
    """Return a search for others: without metadata, and without what the user has withdrawn."""
    withdrawn = _list_withdrawn(store)
    feedback = {
        number: each for number, each in search.read_feedback().items() if number not in withdrawn
    }
    contents, photos = _pack(store, search, feedback, taught)
    return SearchArchive(contents, lambda image_id: _encode_pixels(store, photos[image_id]))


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
    finder = _ImageFinder(store, inference, archive)
    arriving, waiting = [], []
    for done, archived in enumerate(archive.contents.marks):
        progress("Looking at the marked photos", done, len(archive.contents.marks))
        original = Original(archived.id, archived.picture_key)
        if image := finder.find(archived):
            arriving.append(_ArrivingMark(image, original, _orient_mark(store, image, archived)))
        else:
            waiting.append(WaitingMark(*original, archived.name, archived.to_feedback()))
    with store.transaction():
        search = store.searches.open(_find_free_name(store, name or archive.contents.name))
        search.save(_adapt_settings(archive.contents, other_descriptors))
        marked = {_store_image(store, archive, each): each.feedback for each in arriving}
        search.change_feedback(_find_unmarked(store, archive.contents) | marked)
        search.add_waiting_marks(waiting)
    return search


def _list_withdrawn(store: Store) -> set[int]:
    """Return the removed photos, and those that edited files showed before."""
    return {*store.images.list_removed(), *store.images.list_replaced()}


def _pack(
    store: Store, search: SavedSearch, feedback: Mapping[int, Feedback], taught: TrainingMarks
) -> tuple[ArchiveContents, dict[str, Photo]]:
    """Return the contents of a search with this feedback, and its marked photos by id."""
    marks = {number: each.mark for number, each in feedback.items() if each.mark}
    # A burst is collapsed anew, as the photo that stands for it may have been left out.
    stills = store.clips.read_timeline().select_photos(list(marks)).tolist()
    photo_marks = {number: marks[number] for number in stills}
    training_marks = {**taught, **collapse_bursts(store, photo_marks)}
    originals = store.images.read_originals()
    photos, archived = {}, []
    for photo in store.images.read_photos(marks):
        number, name = photo.number, photo.location.label.rpartition("/")[2]
        key = make_picture_key(name, store.images.read_thumbnail(number))
        original = originals.get(number, Original(photo.id, key))
        photos[original.id] = photo
        repeats = training_marks.get(number) is None
        archived.append(_archive_mark(original, name, feedback[number], repeats, photo))
    for image_id, picture_key, name, waiting in search.read_waiting_marks():
        archived.append(_archive_mark(Original(image_id, picture_key), name, waiting, repeats=True))
    settings = search.read_settings()
    contents = ArchiveContents(
        version=VERSION,
        name=search.read_name(),
        words=settings.words,
        method=settings.method,
        match=settings.match,
        parameters={method: dict(values) for method, values in settings.parameters.items()},
        object_threshold=settings.object_threshold,
        marks=archived,
        unmarked={
            photo.id: ArchivedProposals.model_validate(feedback[photo.number])
            for photo in store.images.read_photos(feedback.keys() - marks.keys())
            if not photo.orientation
        },
    )
    return contents, photos


def _archive_mark(
    original: Original, name: str, feedback: Feedback, repeats: bool, photo: Photo | None = None
) -> ArchivedMark:
    mark = feedback.mark
    assert mark
    return ArchivedMark(
        id=original.id,
        picture_key=original.picture_key,
        earlier_ids=list(photo.earlier_ids) if photo else [],
        orientation=photo.orientation if photo else None,
        name=name,
        relevant=mark.relevant,
        objects=list(map(ArchivedObject.model_validate, mark.objects)),
        complete=mark.complete,
        removed=list(map(ArchivedObject.model_validate, feedback.removed)),
        requested=list(map(ArchivedObject.model_validate, feedback.requested)),
        repeats=repeats,
        span=mark.span,
    )


def _read_small_original(store: Store, photo: Photo) -> bytes:
    """Return a photo's own file, unless it is large, a clip, or upright only by a sidecar."""
    if photo.frame:
        return _encode_pixels(store, photo)
    with suppress(LcbirError):
        original = read_bytes(photo.read_original())
        if (photo.external or len(original) <= MAX_ORIGINAL_BYTES) and not photo.orientation:
            return original
    return _encode_pixels(store, photo)


def _encode_pixels(store: Store, photo: Photo) -> bytes:
    """Return a photo's upright pixels alone, or its thumbnail if its file cannot be read."""
    with suppress(LcbirError):
        return encode(photo.read_picture(COPY_SIDE), "JPEG", quality=COPY_QUALITY)
    return encode(
        decode(store.images.read_thumbnail(photo.number)).image, "JPEG", quality=COPY_QUALITY
    )


class _ImageFinder:
    """Finds the image in a collection that each mark of one archive belongs to."""

    def __init__(self, store: Store, inference: Inference, archive: SearchArchive) -> None:
        self._store = store
        self._inference = inference
        self._archive = archive
        self._originals = store.images.read_originals()
        self._pictures_taken: set[str] = set()

    def find(self, mark: ArchivedMark) -> int | ExternalImage | None:
        """Return the collection's image, or else the archive's picture, or None if it must wait."""
        if (number := self._find_stored(mark)) or mark.repeats:
            return number
        picture = self._archive.read_picture(mark.id)
        picture_id = hash_content(picture)
        number = self._store.images.find_number(picture_id)
        # Two photos with the same pixels have one picture, which can hold only one's mark.
        is_taken = number in self._originals and self._originals[number].id != mark.id
        if is_taken or picture_id in self._pictures_taken:
            return None
        self._pictures_taken.add(picture_id)
        if number:
            return number
        image = extract_external(self._store, self._inference, ImageFile(picture), mark.name)
        return replace(image, content=b"")  # it is read again, so that few are in memory at once

    def _find_stored(self, mark: ArchivedMark) -> int | None:
        images = self._store.images
        for image_id in (mark.id, *mark.earlier_ids):
            if number := images.find_number(image_id):
                return number
        for number in self._numbers_by_name.get(mark.name, []) if mark.picture_key else ():
            if make_picture_key(mark.name, images.read_thumbnail(number)) == mark.picture_key:
                return number
        return None

    @cached_property
    def _numbers_by_name(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = defaultdict(list)
        timeline = self._store.clips.read_timeline()
        for label, number in self._store.files.list_labels():
            numbers[label.rpartition("/")[2]] += (
                timeline.list_frames(number) if timeline else [number]
            )
        return numbers


def _store_image(store: Store, archive: SearchArchive, arriving: _ArrivingMark) -> int:
    if isinstance(arriving.image, int):
        return arriving.image
    picture = archive.read_picture(arriving.original.id)
    number = replace(arriving.image, content=picture).store(store)
    if arriving.image.id != arriving.original.id:
        store.images.set_original(number, arriving.original)
    if arriving.original.id in archive.removed_ids:
        store.images.remove_unindexed([number])
    return number


def _orient_mark(store: Store, image: int | ExternalImage, archived: ArchivedMark) -> Feedback:
    """Return a mark, with its objects turned if this collection shows its file another way up."""
    feedback = archived.to_feedback()
    for photo in store.images.read_photos([image] if isinstance(image, int) else []):
        is_same_file = not {archived.id, *archived.earlier_ids}.isdisjoint(photo.ids)
        if is_same_file and photo.orientation != archived.orientation:
            with suppress(LcbirError):
                turn = find_turn(photo.read_original(), archived.orientation, photo.orientation)
                return feedback.map_objects(partial(turn_object, turn=turn or 1))
    return feedback


def _find_unmarked(store: Store, contents: ArchiveContents) -> dict[int, Feedback]:
    """Return the feedback on those unmarked photos that the collection has, the same way up."""
    feedback = {
        number: proposals.to_feedback()
        for image_id, proposals in contents.unmarked.items()
        if (number := store.images.find_number(image_id))
    }
    photos = store.images.read_photos(feedback)
    return {photo.number: feedback[photo.number] for photo in photos if not photo.orientation}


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
        object_threshold=contents.object_threshold,
    )


def _clip(parameter: Parameter, value: float) -> float:
    return type(parameter.default)(min(max(value, parameter.low), parameter.high))


def _find_free_name(store: Store, name: str) -> str:
    name, taken = check_search_name(name), store.searches.list_names()
    stem = name[: MAX_SEARCH_NAME - NUMBER_LETTERS]
    names = (f"{stem} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
