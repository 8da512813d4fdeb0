"""SigLIP 2's text tower, which turns words into a direction among the image tower's vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from segmentation.models.networks._siglip import WEIGHTS
from segmentation.models.runtime._devices import SessionFactory
from segmentation.models.runtime._download import Progress
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import on_cpu
from segmentation.vectors import normalize

TOKENS, WIDTH = 64, 768
# Every round of a search embeds its text again.
CACHED_TEXTS = 256
PROMPT = "a photo of a {}."
# Every prompt has much in common with every other. Less the mean of these, it says what it names.
GENERIC = (
    "thing object scene wall sky texture background ground surface pattern place view area shape "
    "colour detail landscape material floor shadow"
).split()
TOKENIZER = replace(
    WEIGHTS,
    file="tokenizer.json",
    sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    megabytes=34,
)


@dataclass(frozen=True, eq=False)
class TextEmbedding:
    """`vector` has length one. If the words were `truncated`, it stands for their beginning."""

    vector: np.ndarray
    truncated: bool


class TextTower:
    """The tower itself. Only the rows of `table` that a text uses are read from the disk."""

    def __init__(self, network: Path | bytes, table: np.ndarray, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.encode_special_tokens = True  # so that a typed "<eos>" is text
        self._network, self._table = on_cpu(network, threads=0), table.reshape(-1, WIDTH)

    def read(self, words: str) -> TextEmbedding:
        tokens = self._tokenizer.encode(PROMPT.format(words.lower()))
        rows = self._table[tokens.ids][None].astype(np.float32)
        return TextEmbedding(
            normalize(self._network.run(None, {"tokens": rows})[0][0]), bool(tokens.overflowing)
        )


def _build(weights: Path, tokenizer: Path) -> Iterator[bytes]:
    from segmentation.models.networks._siglip_graph import text_graph, token_table

    yield (network := text_graph(weights))
    yield (table := token_table(weights))
    yield tokenizer.read_bytes()
    reader = TextTower(network, np.frombuffer(table, "<f2"), tokenizer)
    yield np.mean([reader.read(word).vector for word in GENERIC], axis=0).astype("<f4").tobytes()


PARTS = ["network.onnx", "table.f2", "tokenizer.json", "generic.f4"]
SIGLIP_TEXT = ModelFiles("siglip2-text", 1, [WEIGHTS, TOKENIZER], PARTS, _build)


class TextEncoder:
    """Turns text into a direction among the image tower's vectors. It runs on the processor."""

    def __init__(self, open_session: SessionFactory, progress: Progress) -> None:
        network, table, tokenizer, generic = SIGLIP_TEXT.prepare(progress)
        self.tower = TextTower(network, np.memmap(table, "<f2", "r"), tokenizer)
        self._generic = np.fromfile(generic, "<f4")
        self.embed = lru_cache(maxsize=CACHED_TEXTS)(self._embed)

    def _embed(self, text: str) -> TextEmbedding:
        embedding = self.tower.read(text)
        return replace(embedding, vector=normalize(embedding.vector - self._generic))
