"""Stand-ins for the networks, which see nothing but colour, and workers in this process.

They let the logic around the networks be tested without a download. To the fake text encoder, a
text means the first colour that it names.
"""

import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image
from scipy import ndimage

from lcbir._workers import passes, pools
from segmentation.models import Inference, ModelFiles, TextEmbedding
from segmentation.models.networks._dinov2 import patch_grid
from segmentation.models.networks._sam import Encoding
from segmentation.vectors import normalize

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 80), "blue": (30, 80, 220)}


def embed_colours(pixels, width):
    """Return random Fourier features, whose cosine falls with the distance between two colours."""
    rng = np.random.default_rng(width)
    angles = np.asarray(pixels, np.float32) @ rng.normal(0, 1 / 50, (3, width // 2)).astype("f4")
    return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)


def reduce(image, rows, columns):
    return np.asarray(image.convert("RGB").resize((columns, rows), Image.Resampling.BOX))


class FakeDinov2:
    def embed(self, images, patches):
        grids = [embed_colours(reduce(i, *patch_grid(i.size, patches)), 384) for i in images]
        return [(grid.mean(axis=(0, 1)), grid) for grid in grids]


class FakeSiglip:
    def values(self, images):
        values = embed_colours([reduce(image, 14, 14) for image in images], 768)
        return values.mean(axis=(1, 2)), values

    def vectors(self, mixes):
        return mixes


class FakeTextEncoder:
    def embed(self, text):
        words = text.lower().split()
        vector = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(768, np.float32)
        if colour := next(filter(None, map(COLOURS.get, words)), None):
            vector = embed_colours(colour, 768)
        return TextEmbedding(normalize(vector), len(words) > 60)


class FakeSam:
    def encode(self, image, size):
        colours = reduce(image, size[1] // 4, size[0] // 4).astype(np.float32)
        return Encoding(colours[::4, ::4], colours[::2, ::2], colours)

    def masks(self, encoding, prompts):
        """Return, four times, the patch of one colour that lies in the middle of each prompt."""
        colours, logits = encoding.fine, []
        for x, y in prompts.reshape(len(prompts), -1, 2).mean(axis=1).clip(0, 0.999):
            cell = int(y * colours.shape[0]), int(x * colours.shape[1])
            patches, _ = ndimage.label(np.abs(colours - colours[cell]).max(axis=-1) < 40)
            logits.append([np.where(patches == patches[cell], 5, -5)] * 4)
        return np.array(logits, np.float32), np.ones((len(prompts), 4), np.float32)


class FakeInference(Inference):
    def download(self, models, progress=None):
        pass

    def dinov2(self, progress=None):
        return FakeDinov2()

    def siglip(self, progress=None):
        return FakeSiglip()

    def text_encoder(self, progress=None):
        return FakeTextEncoder()

    def sam(self, progress=None):
        return FakeSam()


class ThreadWorkers(pools.LocalWorkers):
    """Workers that start at once, and that see what a test has patched."""

    def submit(self, work, payloads):
        self._pool = self._pool or ThreadPoolExecutor(1)
        return self._pool.submit(work, payloads)

    def close(self):
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def use_fake_networks(monkeypatch):
    """Give every collection the fake networks, and make it an error to ask for a real one."""

    def refuse(model, *_):
        raise AssertionError(f"Only a test that is marked slow may load {model.name}.")

    inference = FakeInference("cpu")
    monkeypatch.setattr("lcbir._api.collection.default_inference", lambda: inference)
    monkeypatch.setattr(passes, "get_worker_inference", lambda device: inference)
    monkeypatch.setattr(pools, "LocalWorkers", ThreadWorkers)
    monkeypatch.setattr(ModelFiles, "prepare", refuse)
    return inference
