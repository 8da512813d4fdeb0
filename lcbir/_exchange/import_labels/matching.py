"""Finding the collection's photo that an entry of a label file means.

Names are matched as strictly as in a list of marks. Whatever else is known must agree too: the
data set's own copy of the photo, and the shape that the labels give it.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, load_content
from lcbir._core.types import Photo
from lcbir._exchange.import_labels.provenance import ExportedPhoto
from lcbir._exchange.import_marks.photos import PhotoResolver
from lcbir._exchange.labels.dataset_files import normalize_name
from lcbir._exchange.labels.listing import ListedPhoto
from lcbir._exchange.labels.upright import read_geometry
from lcbir._storage.store import Store
from segmentation.media import UnreadableImageError, decode, show_same_picture

# The labels may be for a smaller or larger copy, whose aspect ratio differs by at most this share.
SHAPE_TOLERANCE = 0.02
# A data set's copy of a photo is compared with the collection's at this size.
COMPARED_SIDE = 128


class PhotoMatcher:
    """Matches the entries of one label set."""

    def __init__(self, store: Store, photos: Sequence[ListedPhoto]) -> None:
        self._store = store
        self._resolver = PhotoResolver(store, [{"path": photo.names[0]} for photo in photos])

    def match(self, listed: ListedPhoto, exported: ExportedPhoto | None) -> Photo:
        """Return an entry's photo, or raise an `LcbirError` with the reason that it has none."""
        store = self._store
        if listed.file and not _lies_in_listed_folders(listed.file, listed.names[0]):
            listed.file = None  # it only has the name, which is not enough here
        photo = self._read(store.files.find_number(listed.file.resolve())) if listed.file else None
        if photo is None and exported:
            photo = self._read(store.images.find_number(exported.image_id))
        if photo is None and listed.file:
            photo = self._read(store.images.find_number(hash_content(load_content(listed.file))))
        if photo and (exported or not photo.frame):
            return photo
        return self._match_by_name(listed, exported)

    def _read(self, number: int | None) -> Photo | None:
        photos = self._store.images.read_photos([number] if number else [])
        return next((photo for photo in photos if not photo.external), None)

    def _match_by_name(self, listed: ListedPhoto, exported: ExportedPhoto | None) -> Photo:
        names = [*listed.names, *([exported.path] if exported and exported.path else [])]
        reasons = []
        for name in names:
            try:
                photo = self._resolver.resolve({"path": name})
            except LcbirError as error:
                reasons.append(error)
                continue
            self._check_same(listed, photo)
            return photo
        raise reasons[-1]

    def _check_same(self, listed: ListedPhoto, photo: Photo) -> None:
        """Raise if a photo merely has an entry's name."""
        label = photo.location.label
        if photo.frame:
            raise LcbirError(
                "it is a clip, and only the labels of photos and of exported frames are read"
            )
        if listed.file and not self._shows_same_picture(listed.file, photo):
            raise LcbirError(f"it is not in this collection, where {label} is another picture")
        if listed.size and not listed.file:
            width, height = listed.size
            shapes = photo.size, read_geometry(photo.location.path, photo.size).size
            if not any(
                math.isclose(width / height, x / y, rel_tol=SHAPE_TOLERANCE) for x, y in shapes
            ):
                raise LcbirError(
                    f"it is listed as {width:g} x {height:g} pixels, and {label} has another shape"
                )

    def _shows_same_picture(self, file: Path, photo: Photo) -> bool:
        thumbnail = decode(self._store.images.read_thumbnail(photo.number)).image
        with suppress(UnreadableImageError):
            return show_same_picture(decode(load_content(file), COMPARED_SIDE).image, thumbnail)
        return False


def _lies_in_listed_folders(file: Path, name: str) -> bool:
    """Tell whether a file's folders end with those in the name that a label file gives it.

    >>> file = Path("set/one/a.jpg")
    >>> [_lies_in_listed_folders(file, name) for name in ("a", "../one/a", "two/a")]
    [True, True, False]
    """
    listed = [part for part in normalize_name(name).split("/")[:-1] if part not in ("", ".", "..")]
    return not listed or normalize_name(str(file.parent)).split("/")[-len(listed) :] == listed
