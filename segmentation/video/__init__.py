"""Reading clips as a player shows them, choosing the frames to keep, and cutting spans out."""

from segmentation.video._container import MAX_CLIP_BYTES, DriveError
from segmentation.video._cutting import MP4, PREVIEW, ClipEncoding, cut_span
from segmentation.video._live_photos import is_live_photo
from segmentation.video._reader import ClipReader, FrameCursor
from segmentation.video._selection import ClipPosition, select_frames

__all__ = [
    "MAX_CLIP_BYTES",
    "MP4",
    "PREVIEW",
    "ClipEncoding",
    "ClipPosition",
    "ClipReader",
    "DriveError",
    "FrameCursor",
    "cut_span",
    "is_live_photo",
    "select_frames",
]
