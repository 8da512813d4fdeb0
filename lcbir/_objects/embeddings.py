"""What the networks see in a photo. It depends on no search, so the last few photos' is kept."""

import threading
import time
import warnings
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from typing import TypeVar

import numpy as np
from PIL import Image

from lcbir._core.errors import LcbirError
from lcbir._core.progress import DOWNLOADING, Progress, no_progress
from lcbir._core.types import Box, Photo
from lcbir._objects.windows import WHOLE
from lcbir._storage.store import Store
from segmentation.extractors import EXTRACTORS
from segmentation.media import decode
from segmentation.models import DINOV2, SAM, Encoding, ModelUnavailableError, dinov2, sam
from segmentation.vectors import normalize

T = TypeVar("T")

# SAM's longer and shorter side, and DINOv2's patches. The two then take about equally long.
LONG, SHORT, PATCHES = 672, 448, 1024
# More than a screen of photos, at 5 MB each.
KEPT = 64
# A download that failed is not tried again for each photo.
RETRY_SECONDS = 120
EVERY_CORE = "auto", 0
CLASSIC = "Classic features use no model."


class Networks:
    """Says whether the networks can outline a collection's photos, fetching them if need be."""

    def __init__(self) -> None:
        self._lock, self._tried = threading.Lock(), -np.inf
        self._failure: str | None = "Not tried."

    def lacking(self, store: Store, progress: Progress = no_progress) -> str | None:
        """Return why not, or None."""
        extractor = EXTRACTORS.get(store.feature_versions.current().extractor)
        if extractor is None or extractor.model is not DINOV2:
            return CLASSIC
        with self._lock:
            if self._failure and time.monotonic() > self._tried + RETRY_SECONDS:
                self._failure, self._tried = self._load(progress), time.monotonic()
            return self._failure

    def usable(self, store: Store, progress: Progress = no_progress) -> bool:
        """Tell whether they can, with a warning if they should but cannot."""
        if (reason := self.lacking(store, progress)) not in (None, CLASSIC):
            warnings.warn(f"Objects are the quick highlight's pieces. {reason}", stacklevel=4)
        return reason is None

    def _load(self, progress: Progress) -> str | None:
        try:
            for model, start in ((SAM, sam), (DINOV2, dinov2)):
                model.prepare(partial(progress, DOWNLOADING))
                start(*EVERY_CORE)
        except (ModelUnavailableError, OSError) as error:
            return str(error)
        return None


class ImageEmbeddings:
    """A photo, or a window of one. Each network looks when it is first needed."""

    def __init__(self, load: Callable[[], Image.Image]) -> None:
        picture = _once(load)
        self._encoding = _once(lambda: _encoded(picture()))
        self._patches = _once(lambda: _embedded(picture()))

    def look(self) -> None:
        """Run both networks side by side, which keeps the cores busier than one after the other."""
        with ThreadPoolExecutor(1) as beside:
            beside.submit(copy_context().run, self._patches)
            self._encoding()

    def masks(self, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return four fields of logits for each point or box in the window, and their quality."""
        seen = Encoding(*(features.astype("f4") for features in self._encoding()))
        logits, quality = sam(*EVERY_CORE).masks(seen, prompts)
        return logits.reshape(-1, *logits.shape[2:]), quality.ravel()

    def patches(self) -> list[np.ndarray]:
        """Return the whole window's vector, and (rows, columns, width) ones, all of unit length."""
        return [vectors.astype("f4") for vectors in self._patches()]


def _encoded(image: Image.Image) -> list[np.ndarray]:
    size = (LONG, SHORT) if image.width >= image.height else (SHORT, LONG)
    return [one.astype("f2") for one in vars(sam(*EVERY_CORE).encode(image, size)).values()]


def _embedded(image: Image.Image) -> list[np.ndarray]:
    return [normalize(one).astype("f2") for one in dinov2(*EVERY_CORE).embed([image], PATCHES)[0]]


def _once(make: Callable[[], T]) -> Callable[[], T]:
    """Keep a result; a thread that asks while it is being made waits for it."""
    lock, kept = threading.Lock(), cache(make)

    def get() -> T:
        with lock:
            return kept()

    return get


networks = Networks()
_kept: OrderedDict[tuple[str, bool, int | None, Box], ImageEmbeddings] = OrderedDict()
_keeping = threading.Lock()


def sight_of(store: Store, photo: Photo, window: Box = WHOLE) -> ImageEmbeddings:
    key = photo.id, photo.missing, photo.orientation, window
    with _keeping:
        # Read now, as another collection with this photo may ask after this one is deleted.
        sight = _kept.pop(key, None) or ImageEmbeddings(
            partial(_cropped, photo, store.images.thumbnail(photo.number), window)
        )
        _kept[key] = sight
        if len(_kept) > KEPT:
            _kept.popitem(last=False)
        return sight


def _cropped(photo: Photo, thumbnail: bytes, window: Box) -> Image.Image:
    image = None
    with suppress(LcbirError):
        image = photo.picture(round(LONG / (window[2] - window[0])))
    image = image or decode(thumbnail).image
    x0, y0, x1, y1 = np.multiply(window, image.size * 2)
    return image.crop((int(x0), int(y0), int(np.ceil(x1)), int(np.ceil(y1))))
