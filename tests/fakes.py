"""Stand-ins for the networks, the workers and the GPU.

They let the logic around the networks be tested without a download. The fake networks see nothing
but colour, and to the fake text encoder a text means the first colour that it names.
"""

import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from lcbir._workers import passes, pools
from segmentation.models import (
    DETECTOR,
    DINOV2,
    SAM,
    SIGLIP,
    SIGLIP_TEXT,
    Detections,
    Inference,
    ModelFiles,
    PatchEmbeddings,
    TextEmbedding,
)
from segmentation.models.networks._dinov2 import choose_patch_grid
from segmentation.models.networks._sam import SamFeatures
from segmentation.models.runtime import _gpu_network, _onnx_runtime
from segmentation.models.vocabulary import Vocabulary
from segmentation.outlines import box_to_cells, cells_to_box
from segmentation.vectors import normalize

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 80), "blue": (30, 80, 220)}


def embed_colours(pixels, width):
    """Return random Fourier features, whose cosine falls with the distance between two colours."""
    frequencies = np.random.default_rng(width).normal(0, 1 / 50, (3, width // 2)).astype("f4")
    angles = np.asarray(pixels, np.float32) @ frequencies
    return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)


def average_colours(image, rows, columns):
    """Return the mean colour of each cell of a grid over an image."""
    return np.asarray(image.convert("RGB").resize((columns, rows), Image.Resampling.BOX))


class FakeDinov2:
    """Embeds each patch's mean colour."""

    def embed(self, images, n_patches):
        embeddings = []
        for image in images:
            colours = average_colours(image, *choose_patch_grid(image.size, n_patches))
            patches = embed_colours(colours, 384)
            embeddings.append(PatchEmbeddings(patches.mean(axis=(0, 1)), patches))
        return embeddings


class FakeSiglip:
    """Embeds each patch's mean colour, as `FakeTextEncoder` embeds a colour's name."""

    def compute_values(self, images):
        values = embed_colours([average_colours(image, 14, 14) for image in images], 768)
        return values.mean(axis=(1, 2)), values

    def project(self, pooled):
        return pooled


class FakeTextEncoder:
    """Embeds the first colour that a text names. Any other text gets a random vector."""

    @property
    def vocabulary(self):
        return compute_fake_vocabulary()

    def embed(self, text):
        words = text.lower().split()
        colours = [COLOURS[word] for word in words if word in COLOURS]
        if colours:
            vector = embed_colours(colours[0], 768)
        else:
            rng = np.random.default_rng(zlib.crc32(text.encode()))
            vector = rng.standard_normal(768, np.float32)
        return TextEmbedding(normalize(vector), normalize(vector), truncated=len(words) > 60)


@cache
def compute_fake_vocabulary():
    return Vocabulary.compute(lambda text: FakeTextEncoder().embed(text).vector)


class FakeDetector:
    """Boxes each connected area of one strong colour, its top and bottom, and a grid of cells."""

    def detect(self, images):
        return [self._detect(average_colours(image, 96, 96)) for image in images]

    def embed_text(self, text):
        colours = [COLOURS[word] for word in text.lower().split() if word in COLOURS]
        return normalize(embed_colours(colours[0] if colours else (255, 0, 255), 512))

    def _detect(self, pixels):
        wholes, parts = [], []
        for colour in COLOURS.values():
            areas, _ = ndimage.label(np.abs(pixels - np.array(colour)).max(axis=-1) < 60)
            for x0, y0, x1, y1 in map(partial(cells_to_box, (96, 96)), ndimage.find_objects(areas)):
                wholes.append((x0, y0, x1, y1))
                parts += [(x0, y0, x1, (2 * y0 + y1) / 3), (x0, (y0 + 2 * y1) / 3, x1, y1)]
        cells = [(x / 5, y / 5, (x + 1) / 5, (y + 1) / 5) for x in range(5) for y in range(5)]
        boxes = np.array([*wholes, *parts, *cells], np.float32)
        colours = [np.median(pixels[box_to_cells((96, 96), box)], axis=(0, 1)) for box in boxes]
        objectness = np.repeat([0, -4, -6], [len(wholes), len(parts), len(cells)])
        weights = 8 * normalize(embed_colours(colours, 512))
        # As with a real detector, a vector says whether its box is a whole, or which part.
        kinds = [0] * len(wholes) + [1, 2] * len(wholes) + [3] * len(cells)
        weights += np.random.default_rng(0).normal(0, 0.25, (4, 512))[kinds]
        return Detections(boxes, weights, objectness / 2 - 7, objectness)


class FakeSam:
    """Segments the connected area of one colour."""

    def encode(self, image, size):
        colours = average_colours(image, size[1] // 4, size[0] // 4).astype(np.float32)
        return SamFeatures(colours[::4, ::4], colours[::2, ::2], colours)

    def predict_masks(self, features, prompts):
        """Return, four times, the area of one colour that lies in the middle of each prompt."""
        colours = features.fine
        logits = []
        for x, y in prompts.reshape(len(prompts), -1, 2).mean(axis=1).clip(0, 0.999):
            cell = int(y * colours.shape[0]), int(x * colours.shape[1])
            areas, _ = ndimage.label(np.abs(colours - colours[cell]).max(axis=-1) < 40)
            logits.append([np.where(areas == areas[cell], 5, -5)] * 4)
        return np.array(logits, np.float32), np.ones((len(prompts), 4), np.float32)


class FakeInference(Inference):
    """Has the fake networks, and the real caches."""

    def download(self, models, progress=None):
        pass

    def load_dinov2(self, progress=None):
        return FakeDinov2()

    def load_siglip(self, progress=None):
        return FakeSiglip()

    def load_text_encoder(self, progress=None):
        return FakeTextEncoder()

    def load_detector(self, progress=None):
        return FakeDetector()

    def load_sam(self, progress=None):
        return FakeSam()


class ThreadWorkers(pools.LocalWorkers):
    """Workers that start at once, and that see what a test has patched."""

    def submit(self, work, payloads):
        self._executor = self._executor or ThreadPoolExecutor(1)
        return self._executor.submit(work, payloads)

    def close(self):
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None


def use_fake_networks(monkeypatch):
    """Give every collection the fake networks, and make it an error to ask for a real one."""
    prepare = ModelFiles.prepare

    def prepare_unless_real(model, *arguments):
        is_real = model in (DETECTOR, DINOV2, SAM, SIGLIP, SIGLIP_TEXT)
        assert not is_real, f"Only a test that is marked slow may load {model.name}."
        return prepare(model, *arguments)

    inference = FakeInference("cpu")
    monkeypatch.setattr("lcbir._api.collection.get_default_inference", lambda: inference)
    monkeypatch.setattr(passes, "get_worker_inference", lambda *device: inference)
    monkeypatch.setattr(pools, "LocalWorkers", ThreadWorkers)
    monkeypatch.setattr(ModelFiles, "prepare", prepare_unless_real)
    return inference


class FakeGpuRun(NamedTuple):
    """One run of a graph on the fake GPU."""

    is_half: bool
    n_rows: int


class FakeGpu:
    """The CPU, standing in for a GPU. It records its `runs`.

    A test may limit its memory to `max_rows`, take away its half precision, or hold up its runs by
    clearing `may_finish`.
    """

    def __init__(self):
        self.runs = []
        self.max_rows = 1000
        self.has_half_precision = True
        self.may_finish = threading.Event()
        self.may_finish.set()


class FakeGpuSession:
    """A graph on the fake GPU, which fails in the words of a real one."""

    def __init__(self, gpu, graph):
        self._gpu = gpu
        self._is_half = graph.name.startswith("half")
        self._session = _onnx_runtime.open_cpu_session(graph)
        self.get_inputs = self._session.get_inputs

    def run(self, outputs, feeds):
        n_rows = len(feeds[self.get_inputs()[0].name])
        if n_rows > self._gpu.max_rows:
            raise RuntimeError("BFCArena: Failed to allocate memory for requested buffer")
        if self._is_half and not self._gpu.has_half_precision:
            raise RuntimeError("CUDNN_STATUS_NOT_SUPPORTED")
        self._gpu.runs.append(FakeGpuRun(self._is_half, n_rows))
        self._gpu.may_finish.wait()
        exact = self._session.run(outputs, feeds)
        if not self._is_half:
            return exact
        with np.errstate(over="ignore"):  # the CPU computes in full precision whatever the graph
            return [array.astype("f2").astype("f4") for array in exact]


def use_fake_gpu(monkeypatch):
    """Give this process a fake GPU, on which half precision is trusted after one trial."""
    gpu = FakeGpu()
    monkeypatch.setattr(_gpu_network, "open_gpu_session", lambda graph: FakeGpuSession(gpu, graph))
    monkeypatch.setattr(_gpu_network, "TRIAL_RUNS", 1)
    monkeypatch.setattr(_onnx_runtime, "explain_missing_gpu", lambda: None)
    return gpu
