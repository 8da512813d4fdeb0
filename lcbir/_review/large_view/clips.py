"""What the large view shows of a clip: its kept frames with their scores, and pieces to play."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from lcbir._core.errors import LcbirError
from lcbir._core.types import Photo, Span
from lcbir._ranking.result import Ranking
from lcbir._review.screen import BrowserModel, Tile
from lcbir._review.tiles import make_frame_tiles
from lcbir._storage.store import Store
from lcbir._workers.cutting import SpanCutter
from segmentation.video import PREVIEW

# A span is played in pieces, each of which is converted when it is asked for, up to this length.
MAX_PIECE_SECONDS = 10


class ClipInfo(BrowserModel):
    """A clip's kept `frames` in order, and the `threshold` of their scores if they have any."""

    frames: list[Tile]
    threshold: float | None


def describe_clip(store: Store, frame: Photo, ranking: Ranking | None) -> ClipInfo:
    """Return the clip that a frame is of."""
    frames = store.images.read_photos(store.clips.read_timeline().list_frames(frame.number))
    return ClipInfo(
        frames=make_frame_tiles(frames, ranking), threshold=ranking.threshold if ranking else None
    )


def convert_piece(frame: Photo, span: Span) -> bytes:
    """Return a piece of a frame's clip as a WebM file, which any browser plays."""
    if not (frame.frame and 0 <= span[0] < span[1] <= span[0] + MAX_PIECE_SECONDS):
        raise LcbirError("That is no piece of a clip: reload the page.")
    with TemporaryDirectory(prefix="lcbir-") as folder:
        _get_cutter().cut(frame, span, piece := Path(folder, "piece"), PREVIEW)
        return piece.read_bytes()


@cache
def _get_cutter() -> SpanCutter:
    """Return the process that converts pieces. It stays, as starting one takes a second."""
    return SpanCutter()
