"""The networks that outline a collection's photos, and their embeddings of each photo."""

import warnings
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image

from lcbir._core.errors import LcbirError
from lcbir._core.progress import DOWNLOADING, Progress, no_progress
from lcbir._core.types import Box, Photo
from lcbir._objects.windows import WHOLE_PHOTO
from lcbir._storage.store import Store
from segmentation.extractors import EXTRACTORS
from segmentation.media import decode
from segmentation.models import DINOV2, SAM_LONG_SIDE, ImageEmbeddings, Inference


def load_outlining(
    store: Store, inference: Inference, progress: Progress = no_progress
) -> str | None:
    """Load the networks that outline objects. Return why they cannot be used, or None."""
    if not _has_deep_features(store):
        return "Classic features use no model."
    return inference.load_segmentation(partial(progress, DOWNLOADING))


def can_outline(store: Store, inference: Inference, progress: Progress = no_progress) -> bool:
    """Tell whether the networks can outline objects, with a warning if they should but cannot."""
    reason = load_outlining(store, inference, progress)
    if reason and _has_deep_features(store):
        warnings.warn(f"Objects are the quick highlight's pieces. {reason}", stacklevel=4)
    return reason is None


def embed_photo(
    store: Store, inference: Inference, photo: Photo, window: Box = WHOLE_PHOTO
) -> ImageEmbeddings:
    """Return the embeddings of a photo, or of a window of it."""
    # Read now, as another collection with this photo may ask after this one is deleted.
    thumbnail = store.images.read_thumbnail(photo.number)
    key = photo.id, photo.missing, photo.orientation, window
    return inference.embed_image(key, partial(_load_crop, photo, thumbnail, window))


def _has_deep_features(store: Store) -> bool:
    extractor = EXTRACTORS.get(store.feature_versions.read_current().extractor)
    return extractor is not None and extractor.model is DINOV2


def _load_crop(photo: Photo, thumbnail: bytes, window: Box) -> Image.Image:
    """Return a window of the original at SAM's resolution, or of the thumbnail if that fails."""
    image = None
    with suppress(LcbirError):
        image = photo.read_picture(round(SAM_LONG_SIDE / (window[2] - window[0])))
    image = image or decode(thumbnail).image
    x0, y0, x1, y1 = np.multiply(window, image.size * 2)
    return image.crop((int(x0), int(y0), int(np.ceil(x1)), int(np.ceil(y1))))
