"""SAM's outlines of bare boxes. A box never changes to fit its outline."""

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._core.types import Box, Object, Photo
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._objects.windows import TILES, WHOLE_PHOTO
from lcbir._storage.store import Store
from segmentation.models import SAM_LONG_SIDE, Inference

# A proposal whose longer side is under this share of the photo's is outlined in a tile, if the
# photo has more pixels than SAM takes. Closer windows would each cost a run of its encoder.
TILE_OUTLINE_SIDE = 0.06


@single_threaded()  # or NumPy's idle threads spin on the cores that the network needs
def outline_object(
    store: Store, inference: Inference, photo: Photo, thing: Object, *, quick: bool = False
) -> str:
    """Return the outline of the thing in an object's box. If `quick`, the regions serve for SAM."""
    window = None if quick or thing.source == "drawn" else _choose_window(photo, thing.box)
    segmenter = InteractiveSegmenter(store, inference, photo, quick)
    return segmenter.segment_box(thing.box, window=window).outline


def _choose_window(photo: Photo, box: Box) -> Box:
    corners = np.reshape(box, (2, 2))
    if np.ptp(corners, axis=0).max() >= TILE_OUTLINE_SIDE or max(photo.size) <= SAM_LONG_SIDE:
        return WHOLE_PHOTO
    tile_centres = np.reshape(TILES, (-1, 2, 2)).mean(axis=1)
    return TILES[int(np.abs(tile_centres - corners.mean(axis=0)).sum(axis=1).argmin())]
