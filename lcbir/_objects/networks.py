"""Loading the networks that find and outline objects, and the pixels that they are given."""

import warnings
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image

from lcbir._core.errors import LcbirError
from lcbir._core.progress import DOWNLOADING, Progress, no_progress
from lcbir._core.types import Box, Photo
from lcbir._objects.windows import WHOLE_PHOTO
from lcbir._ranking.text.meaning import Meaning
from lcbir._storage.store import Store
from segmentation.extractors import EXTRACTORS
from segmentation.media import decode
from segmentation.models import DINOV2, SAM_LONG_SIDE, ImageEmbeddings, Inference

NO_MODEL = "Classic features use no model."


def load_detection(
    store: Store, inference: Inference, progress: Progress = no_progress
) -> str | None:
    """Load the networks that find candidates. Return why they cannot be used, or None."""
    if not has_deep_features(store):
        return NO_MODEL
    return inference.load_detection(partial(progress, DOWNLOADING))


def load_outlining(
    store: Store, inference: Inference, progress: Progress = no_progress
) -> str | None:
    """Load the network that outlines objects. Return why it cannot be used, or None."""
    if not has_deep_features(store):
        return NO_MODEL
    return inference.load_segmentation(partial(progress, DOWNLOADING))


def can_detect(store: Store, inference: Inference, progress: Progress = no_progress) -> bool:
    """Tell whether the networks can find candidates, with a warning if they should but cannot."""
    reason = load_detection(store, inference, progress)
    if reason not in (None, NO_MODEL):
        warnings.warn(f"Objects are the quick highlight's pieces. {reason}", stacklevel=4)
    return reason is None


def can_outline(store: Store, inference: Inference, progress: Progress = no_progress) -> bool:
    """Tell whether the network can outline objects, with a warning if it should but cannot."""
    reason = load_outlining(store, inference, progress)
    if reason not in (None, NO_MODEL):
        warnings.warn(f"Outlines follow the photos' regions. {reason}", stacklevel=4)
    return reason is None


def has_deep_features(store: Store) -> bool:
    """Tell whether a collection's features are of a kind that uses networks."""
    extractor = EXTRACTORS.get(store.feature_versions.read_current().extractor)
    return extractor is not None and extractor.model is DINOV2


def embed_subject(inference: Inference, meaning: Meaning | None) -> np.ndarray | None:
    """Return the detector's vector of the thing that some words are about, if there are words."""
    return inference.load_detector().embed_text(meaning.subject.text) if meaning else None


def embed_photo(
    store: Store, inference: Inference, photo: Photo, window: Box = WHOLE_PHOTO
) -> ImageEmbeddings:
    """Return SAM's embeddings of a photo, or of a window of it."""
    # Read now, as another collection with this photo may ask after this one is deleted.
    thumbnail = store.images.read_thumbnail(photo.number)

    def load_image() -> Image.Image:
        with suppress(LcbirError):
            return read_window(photo, window, SAM_LONG_SIDE)
        return crop_window(decode(thumbnail).image, window)

    return inference.embed_image((photo.id, photo.missing, photo.orientation, window), load_image)


def read_window(photo: Photo, window: Box, side: int) -> Image.Image:
    """Return a window of the original, reduced to about `side` pixels along its longer side."""
    return crop_window(photo.read_picture(round(side / (window[2] - window[0]))), window)


def crop_window(image: Image.Image, window: Box) -> Image.Image:
    """Return a window of an image, of at least one pixel."""
    x0, y0, x1, y1 = np.multiply(window, image.size * 2).round().astype(int).tolist()
    return image.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)))
