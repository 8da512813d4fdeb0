"""Photos, and the files that hold them."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.files import (
    Content,
    hash_content,
    load_content,
    make_file_signature,
    read_pixel_limit,
    translate_read_errors,
)
from lcbir._core.paths import PathLike, display_path
from lcbir._core.text import format_time
from lcbir._core.types.marks import Span

if TYPE_CHECKING:
    from PIL import Image

# A clip takes long to hash, and is read once for each frame, so this many hashes are remembered.
CACHED_CLIP_HASHES = 64


@dataclass(frozen=True)
class Location:
    """A file that holds a photo.

    Attributes
    ----------
    path : Path
        Where the file is.
    label : str
        The name to show for it.
    signature : str
        Its size and modification time when it was read. Those of its XMP sidecar and of its
        JSON from Google Takeout follow, and for a clip that of its photo, each after a space.
    """

    path: Path
    label: str
    signature: str = field(default="", compare=False)

    def is_unchanged(self) -> bool:
        """Tell whether the file is there, with the size and time that it had when it was read."""
        try:
            status = os.stat(self.path)
        except OSError:
            return False
        return self.signature.partition(" ")[0] == make_file_signature(status)


class KeptFrame(NamedTuple):
    """An image's place in its clip: it stands for the seconds from its `time` to its `end`."""

    clip_id: str
    time: float
    end: float


class ClipPart(NamedTuple):
    """A photo or a clip as a user names it, and perhaps a `span` of the clip or a `time` in it."""

    image: PathLike
    span: Span | None = None
    time: float | None = None


@dataclass(frozen=True)
class Photo:
    """One distinct image, a photo or a clip's kept frame, with every file that it has been seen in.

    Attributes
    ----------
    number : int
        Its number within its collection, which is never given to another image.
    id : str
        The hash of its file's content.
    size : (int, int)
        Its upright width and height in pixels.
    locations : tuple of Location
        Its files, or if it has none now, the place where it was last seen.
    external : bool
        Whether it is an example from elsewhere or a removed photo. Its marks count for ranking,
        but it is never a result.
    taken : datetime or None
        When it was taken, if its file says.
    orientation : int or None
        The EXIF orientation that a sidecar gives, which takes the place of the file's.
    earlier_ids : tuple of str
        The ids that it had before its file's metadata was edited. A copy may still have one.
    frame : KeptFrame or None
        Its place in its clip. The `locations` and the date are then the clip's.
    """

    number: int
    id: str
    size: tuple[int, int]
    locations: tuple[Location, ...]
    external: bool = False
    taken: datetime | None = field(default=None, compare=False)
    orientation: int | None = None
    earlier_ids: tuple[str, ...] = field(default=(), compare=False)
    frame: KeptFrame | None = field(default=None, compare=False)

    @property
    def ids(self) -> tuple[str, ...]:
        """The hash of every file that is known to hold it."""
        return self.id, *self.earlier_ids

    @property
    def location(self) -> Location:
        """The first of its files that is unchanged, or else the first that exists."""
        if len(self.locations) == 1:
            return self.locations[0]
        return max(
            self.locations, key=lambda file: (file.is_unchanged(), os.path.exists(file.path))
        )

    @property
    def missing(self) -> bool:
        """Whether none of its files exists."""
        return not os.path.exists(self.location.path)

    @property
    def title(self) -> str:
        """What a message calls it: its file's label, and a frame's time."""
        label = self.location.label
        return f"{label} at {format_time(self.frame.time)}" if self.frame else label

    @property
    def moment(self) -> datetime | None:
        """When it was taken, which for a frame is later than the start of its clip."""
        if self.taken and self.frame and self.taken.year < datetime.max.year:
            return self.taken + timedelta(seconds=int(self.frame.time))
        return self.taken

    def get_sort_date(self) -> datetime:
        """Return the key that sorts photos by date, those with none last."""
        return self.moment or datetime.max

    def read_original(self) -> Content:
        """Return its file or its clip's, from any location that still holds what was indexed."""
        errors = []
        for location in dict.fromkeys([self.location, *self.locations]):
            try:
                return self._read_verified(location)
            except LcbirError as error:
                errors.append(error)
        raise errors[0]

    def read_picture(self, side: int | None = None) -> "Image.Image":
        """Return the upright image, reduced to at most `side` pixels a side."""
        from segmentation.media import UnreadableImageError, decode

        if self.frame:
            from segmentation.video import ClipReader

            with self.open_clip() as path:
                return ClipReader(path).read_picture(self.frame.time, side).image
        # The photo was let in under some limit, even if the limit is lower now.
        max_pixels = max(read_pixel_limit(), self.size[0] * self.size[1])
        side = min(side or max_pixels, max(self.size))
        try:
            with translate_read_errors(self.location.path):
                content = self.read_original()
                picture = decode(content, side, max_pixels, self.orientation)
                # Boxes lie on the picture as it was indexed, so it must have the stored shape.
                is_sideways = picture.size != self.size and picture.size[::-1] == self.size
                if is_sideways:
                    picture = decode(content, side, max_pixels, 1)
        except UnreadableImageError as error:
            raise LcbirError(f"{self.location.label}: {error}.") from error
        return picture.image

    @contextmanager
    def open_clip(self) -> Iterator[Path]:
        """Yield the file of a frame's clip. Failing to read it becomes an `LcbirError`."""
        from segmentation.media import UnreadableImageError

        path = self.read_original()
        assert isinstance(path, Path)
        try:
            yield path
        except UnreadableImageError as error:
            raise LcbirError(f"{self.location.label}: {error}.") from error

    def _read_verified(self, location: Location) -> Content:
        content: Content = location.path
        if self.frame:
            is_same = location.is_unchanged() or hash_clip(location.path) == self.frame.clip_id
        else:
            content = load_content(location.path)
            is_same = hash_content(content) in self.ids
        if not is_same:
            raise LcbirError(
                f"{location.label} has changed since it was indexed: restore it, or rescan and "
                "use what it holds now."
            )
        return content


def hash_clip(path: Path) -> str:
    """Return the hash of a clip, which is remembered for as long as its file is unchanged."""
    with translate_read_errors(path):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise LcbirError(f"{display_path(path)} is not a file: name a clip.")
    return _hash_cached(path, make_file_signature(status))


@lru_cache(CACHED_CLIP_HASHES)
def _hash_cached(path: Path, signature: str) -> str:
    return hash_content(path)


@dataclass(frozen=True)
class Upload:
    """A temporary file, which is copied into the collection under `name`."""

    path: Path
    name: str
