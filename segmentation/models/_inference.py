"""The owner of a process's loaded networks, and of what they have computed lately."""

import threading
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache, TTLCache, cachedmethod
from PIL import Image

from segmentation.models._image_embeddings import ImageEmbeddings
from segmentation.models.networks._dinov2 import Dinov2
from segmentation.models.networks._sam import Sam
from segmentation.models.networks._siglip import Siglip
from segmentation.models.networks._siglip_text import TextEncoder
from segmentation.models.runtime._cancellation import CancellableSession
from segmentation.models.runtime._devices import (
    DEVICES,
    GpuSession,
    Session,
    SessionFactory,
    uses_gpu,
)
from segmentation.models.runtime._download import ModelUnavailableError, Progress, ignore_progress
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import on_cpu

Network = TypeVar("Network")

# More than a screen of photos, at 5 MB each.
CACHED_IMAGES = 64
# A download that failed is not tried again for each photo.
RETRY_SECONDS = 120


class Inference:
    """The networks on one device. Each is downloaded and loaded when it is first needed.

    Threads may share it.

    Parameters
    ----------
    device : str
        "auto", "cpu", "gpu", or the address of another process's `gpu_server`.
    threads : int
        The threads of a network that runs on the processor; 0 is one for each core.
    """

    def __init__(self, device: str = "auto", threads: int = 0) -> None:
        self._device = device
        self._threads = threads
        self.gpu_server = GpuServer()
        self._networks: dict[object, Any] = {}
        self._embeddings: LRUCache[Hashable, ImageEmbeddings] = LRUCache(CACHED_IMAGES)
        self._last_attempt: TTLCache[Hashable, str | None] = TTLCache(1, RETRY_SECONDS)
        # With this, a thread waits for what another is loading, and does not load it again.
        self._loading = threading.Condition()

    def download(self, models: Iterable[ModelFiles], progress: Progress = ignore_progress) -> None:
        """Put models on the disk without loading them, for other processes to use."""
        for model in models:
            model.prepare(progress)

    def dinov2(self, progress: Progress = ignore_progress) -> Dinov2:
        """Return DINOv2, which describes an image's patches."""
        return self._load(Dinov2, progress)

    def siglip(self, progress: Progress = ignore_progress) -> Siglip:
        """Return SigLIP's image encoder, whose vectors can be compared with text."""
        return self._load(Siglip, progress)

    def text_encoder(self, progress: Progress = ignore_progress) -> TextEncoder:
        """Return SigLIP's text encoder."""
        return self._load(TextEncoder, progress)

    def sam(self, progress: Progress = ignore_progress) -> Sam:
        """Return SAM, which outlines what a point or a box picks out."""
        return self._load(Sam, progress)

    @cachedmethod(
        lambda self: self._last_attempt,
        key=lambda self, *_: "segmentation",
        condition=lambda self: self._loading,
    )
    def load_segmentation(self, progress: Progress = ignore_progress) -> str | None:
        """Load the networks that outline objects. Return why that failed, or None."""
        try:
            self.sam(progress)
            self.dinov2(progress)
        except (ModelUnavailableError, OSError) as error:
            return str(error)
        return None

    @cachedmethod(
        lambda self: self._embeddings,
        key=lambda self, key, load_image: key,
        lock=lambda self: self._loading,
    )
    def embed_image(self, key: Hashable, load_image: Callable[[], Image.Image]) -> ImageEmbeddings:
        """Return an image's embeddings, which are cached under `key` for the next question."""
        return ImageEmbeddings(load_image, self.sam, self.dinov2)

    @cachedmethod(
        lambda self: self._networks,
        key=lambda self, network, progress: network,
        condition=lambda self: self._loading,
    )
    def _load(
        self, network: Callable[[SessionFactory, Progress], Network], progress: Progress
    ) -> Network:
        return network(self._open_session, progress)

    def _open_session(self, graph: Path) -> Session:
        if self._device not in DEVICES:
            return GpuSession(GpuClient(self._device), graph)
        if uses_gpu(self._device):
            return GpuSession(self.gpu_server, graph)
        return CancellableSession(on_cpu(graph, self._threads))


@cache
def default_inference() -> Inference:
    """Return the `Inference` of callers that bring none, so that they load each network once."""
    return Inference()
