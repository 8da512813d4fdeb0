"""Opening a clip with FFmpeg, in such a way that nothing but that one file is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from segmentation.media import NoMemoryError, UnreadableImageError

# The limits lie above what cameras make: a card of 1 TB, two days on end, and 12K.
MAX_CLIP_BYTES = 2**40
MAX_CLIP_SECONDS = 48 * 3600
MAX_FRAME_PIXELS = 100_000_000

# FFmpeg tells a file's format by its content, and playlists are formats too. It may use only these,
# which hold their own data, and has no protocol by which to open anything else.
CONTAINER_OPTIONS = {
    "format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf,flv",
    "protocol_whitelist": "none",
}
NOT_A_CLIP = "not a clip that can be read, or a playlist, which is never followed; save it as MP4"
NO_INDEX = "cut off before its index (moov), as when a recording is interrupted; restore the file"


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """Yield an open clip. FFmpeg's errors in the block become an `UnreadableImageError`."""
    container, head = None, b""
    try:
        with path.open("rb") as file:
            head = file.read(8)
            file.seek(0)
            container = av.open(
                _TolerantFile(file),
                "r",
                container_options=CONTAINER_OPTIONS,
                metadata_errors="replace",
            )
            with container:
                yield container
    except MemoryError as error:
        raise NoMemoryError from error
    except av.FFmpegError as error:
        if container is None:
            raise UnreadableImageError(NO_INDEX if b"ftyp" in head else NOT_A_CLIP) from error
        raise UnreadableImageError(f"damaged ({error.strerror}); restore the file") from error
    except OSError as error:
        raise DriveError(f"cannot be read ({error.strerror}); check its drive") from error


class DriveError(UnreadableImageError):
    """The system could not read the file, which may be intact, and is worth another try."""


class _TolerantFile:
    """A file without a name, by which FFmpeg could choose a format. A bad seek only fails."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read, self.tell = file.read, file.tell

    def seek(self, offset: int, whence: int = 0) -> int:
        """Go to a position and return it, or -1 if a damaged index points before the start."""
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):
            return -1


def choose_video_stream(container: InputContainer) -> av.VideoStream:
    """Return the stream that a player shows, ready for decoding. A cover picture is none."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        has_sound = bool(container.streams.audio)
        raise UnreadableImageError("it has sound, but no video" if has_sound else "it has no video")
    streams = [stream for stream in streams if stream.codec_context and stream.time_base]
    if not streams:
        raise UnreadableImageError("lcbir cannot decode its kind of video; save it as MP4 (H.264)")
    stream = max(
        streams,
        key=lambda each: (bool(each.disposition & Disposition.default), each.width * each.height),
    )
    check_frame_size((stream.width, stream.height))
    stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    stream.thread_type = "AUTO"
    return stream


def check_frame_size(size: tuple[int, int]) -> None:
    """Raise if frames of this size are over the limit."""
    if size[0] * size[1] > MAX_FRAME_PIXELS:
        raise UnreadableImageError(
            f"{size[0]:,} x {size[1]:,} pixels is over the limit of {MAX_FRAME_PIXELS:,} for a "
            "clip; save it smaller"
        )
