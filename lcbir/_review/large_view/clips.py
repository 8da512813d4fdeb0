"""What the large view shows of a clip: its kept frames with their scores, and pieces to play."""

import io

from lcbir._core.errors import LcbirError
from lcbir._core.types import Photo, Span
from lcbir._ranking.result import Ranking
from lcbir._review.screen import BrowserModel, Tile
from lcbir._review.tiles import make_frame_tiles
from lcbir._storage.store import Store
from segmentation.video import PREVIEW, cut_span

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
    piece = io.BytesIO()
    with frame.open_clip() as reader:
        cut_span(reader, span, piece, PREVIEW)
    return piece.getvalue()
