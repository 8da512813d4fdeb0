"""Telling a Live Photo's clip from one that merely shares a photo's name, as camera traps' do."""

from contextlib import suppress
from pathlib import Path

from segmentation.media import UnreadableImageError, decode, show_same_picture
from segmentation.video._reader import ClipReader
from segmentation.video._selection import sample_frames

# Apple gives both halves of a Live Photo this tag.
APPLE_TAG = "com.apple.quicktime.content.identifier"
# Such a clip has about three seconds. A camera trap's shortest has five.
MAX_SECONDS = 4.5
# The photo and the frames are compared at this size.
COMPARED_SIDE = 96


def is_live_photo(reader: ClipReader, photo: bytes | Path) -> bool:
    """Tell whether a clip is the moving half of the photo that has its name."""
    if APPLE_TAG in reader.tags:
        return True
    if reader.duration and reader.duration <= MAX_SECONDS:
        with suppress(UnreadableImageError):
            still = decode(photo, COMPARED_SIDE).image
            frames = (reader.render(each, COMPARED_SIDE).image for each in sample_frames(reader))
            # A clip that goes on to other things is more than its photo.
            return all(show_same_picture(still, frame) for frame in frames)
    return False
