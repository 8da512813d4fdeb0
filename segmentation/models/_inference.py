"""The owner of a process's loaded networks, and of the embeddings that they computed lately."""

import threading
from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache, TTLCache, cachedmethod
from PIL import Image

from segmentation.models._image_embeddings import ImageEmbeddings
from segmentation.models.networks._dinov2 import DINOV2, Dinov2
from segmentation.models.networks._owlvit import DETECTOR, Detector
from segmentation.models.networks._sam import SAM, Sam
from segmentation.models.networks._siglip import SIGLIP, Siglip
from segmentation.models.networks._siglip_text import SIGLIP_TEXT, TextEncoder
from segmentation.models.runtime._cancellation import CancellableSession
from segmentation.models.runtime._devices import GpuSession, uses_gpu
from segmentation.models.runtime._download import (
    DownloadProgress,
    ModelUnavailableError,
    ignore_progress,
)
from segmentation.models.runtime._gpu_server import GpuClient, GpuServer
from segmentation.models.runtime._model_files import ModelFiles, delete_used_downloads
from segmentation.models.runtime._onnx_runtime import GraphSession, open_cpu_session

Network = TypeVar("Network")

MODELS = DETECTOR, DINOV2, SAM, SIGLIP, SIGLIP_TEXT
# More than a screen of photos, at 4 MB each.
CACHED_IMAGES = 64
# After a download has failed, it is not tried again for each photo, but only after this long.
RETRY_SECONDS = 120


class Inference:
    """The networks on one device. Each is downloaded and loaded when it is first needed.

    Threads may share it. A thread that asks for a network which another is loading waits for that
    one alone. If the load fails or is cancelled, nothing is cached and the next thread tries.

    Parameters
    ----------
    device : str
        "auto", "cpu" or "gpu". With "auto", the CPU takes over from a GPU that fails.
    threads : int
        The threads of a network that runs on the CPU; 0 is one for each core.
    gpu_address : str, optional
        The address of another process's `gpu_server`, to use in place of this one's.
    """

    def __init__(
        self, device: str = "auto", threads: int = 0, gpu_address: str | None = None
    ) -> None:
        self._device = device
        self._threads = threads
        self._gpu_address = gpu_address
        self.gpu_server = GpuServer()
        self._networks: dict[str, Any] = {}
        self._embeddings: LRUCache[Hashable, ImageEmbeddings] = LRUCache(CACHED_IMAGES)
        self._last_attempt: TTLCache[Hashable, str | None] = TTLCache(3, RETRY_SECONDS)
        # Guards the three caches. It is not held while a network loads.
        self._condition = threading.Condition()

    def download(
        self, models: Iterable[ModelFiles], progress: DownloadProgress = ignore_progress
    ) -> None:
        """Put models on the disk without loading them, for other processes to use."""
        # A download that was killed may be of a model that is never asked for again.
        for model in MODELS:
            model.sources[0].delete_partial_downloads()
        for model in models:
            model.prepare(progress)
        delete_used_downloads(MODELS)

    def load_dinov2(self, progress: DownloadProgress = ignore_progress) -> Dinov2:
        """Return DINOv2, which embeds an image's patches."""
        return self._load_once(DINOV2, partial(Dinov2, open_session=self._open_session), progress)

    def load_siglip(self, progress: DownloadProgress = ignore_progress) -> Siglip:
        """Return SigLIP's image encoder, whose vectors can be compared with text."""
        return self._load_once(SIGLIP, partial(Siglip, open_session=self._open_session), progress)

    def load_text_encoder(self, progress: DownloadProgress = ignore_progress) -> TextEncoder:
        """Return SigLIP's text encoder, which runs on the CPU whatever the device."""
        return self._load_once(SIGLIP_TEXT, TextEncoder, progress)

    def load_sam(self, progress: DownloadProgress = ignore_progress) -> Sam:
        """Return SAM, which segments what a point or a box picks out."""
        return self._load_once(SAM, partial(Sam, open_session=self._open_session), progress)

    def load_detector(self, progress: DownloadProgress = ignore_progress) -> Detector:
        """Return the detector, whose boxes may be objects."""
        detector = partial(Detector, open_session=self._open_session)
        return self._load_once(DETECTOR, detector, progress)

    def load_detection(self, progress: DownloadProgress = ignore_progress) -> str | None:
        """Load the networks that find and describe boxes. Return why that failed, or None."""
        return self._try_loading("detection", [self.load_detector, self.load_dinov2], progress)

    def load_box_scoring(self, progress: DownloadProgress = ignore_progress) -> str | None:
        """Load what scores stored boxes by a text. Return why that failed, or None."""
        return self._try_loading("box scoring", [self.load_detector], progress)

    def load_segmentation(self, progress: DownloadProgress = ignore_progress) -> str | None:
        """Load the network that outlines boxes. Return why that failed, or None."""
        return self._try_loading("segmentation", [self.load_sam], progress)

    @cachedmethod(
        lambda self: self._embeddings,
        key=lambda self, key, load_image: key,
        lock=lambda self: self._condition,
    )
    def embed_image(self, key: Hashable, load_image: Callable[[], Image.Image]) -> ImageEmbeddings:
        """Return an image's lazy embeddings. Those of the last few keys used are cached."""
        return ImageEmbeddings(load_image, self.load_sam)

    @cachedmethod(
        lambda self: self._last_attempt,
        key=lambda self, task, loaders, progress: task,
        condition=lambda self: self._condition,
    )
    def _try_loading(
        self, task: str, loaders: Iterable[Callable[..., object]], progress: DownloadProgress
    ) -> str | None:
        """Call each loader. Return why one failed, or None.

        The answer stands for `RETRY_SECONDS`, unless `progress` cancelled the download by raising.
        """
        try:
            for load in loaders:
                load(progress)
        except (ModelUnavailableError, OSError) as error:
            return str(error)
        return None

    @cachedmethod(
        lambda self: self._networks,
        key=lambda self, model, make_network, progress: model.name,
        condition=lambda self: self._condition,
    )
    def _load_once(
        self, model: ModelFiles, make_network: Callable[..., Network], progress: DownloadProgress
    ) -> Network:
        """Return the network that `make_network` makes from the files of a model's parts."""
        parts = model.prepare(progress)
        delete_used_downloads(MODELS)
        return make_network(*parts)

    def _open_session(self, graph: Path, graph_in_8_bits: Path | None = None) -> GraphSession:
        """Return a session that runs a graph on this object's device."""

        def open_on_cpu() -> GraphSession:
            return CancellableSession(open_cpu_session(graph_in_8_bits or graph, self._threads))

        if not (self._gpu_address or uses_gpu(self._device)):
            return open_on_cpu()
        server = GpuClient(self._gpu_address) if self._gpu_address else self.gpu_server
        return GpuSession(server, graph, open_on_cpu if self._device == "auto" else None)


@cache
def get_default_inference() -> Inference:
    """Return the `Inference` of callers that bring none, so that they load each network once."""
    return Inference()
