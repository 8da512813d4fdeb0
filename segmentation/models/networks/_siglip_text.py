"""SigLIP 2's text encoder, which turns words into a vector among those of the image encoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from segmentation.models.networks._siglip import WEIGHTS
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import open_cpu_session
from segmentation.models.vocabulary import load_vocabulary
from segmentation.vectors import normalize

# The length of a text in tokens, and the width of a token. The network fixes both.
N_TOKENS = 64
WIDTH = 768
# Every round of a search embeds its text again.
CACHED_TEXTS = 256
PROMPT_TEMPLATE = "a photo of a {}."
# Every prompt's vector has much in common with every other's. Subtracting the mean vector of these
# words leaves what is particular to a text.
GENERIC_WORDS = (
    "thing object scene wall sky texture background ground surface pattern place view area shape "
    "colour detail landscape material floor shadow"
).split()
# For whole images, subtracting this share of it finds a caption's photo best.
SCENE_GENERIC_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class TextEmbedding:
    """A text's vectors, of unit length. If the text was `truncated`, they are its beginning's.

    `vector` is for comparing with regions and with other texts, and `scene_vector` with whole
    images.
    """

    vector: np.ndarray
    scene_vector: np.ndarray
    truncated: bool


class TextTower:
    """The tokenizer and the network, without the subtraction that `TextEncoder` adds.

    The token table may be memory-mapped: only the rows that a text uses are then read.
    """

    def __init__(self, network: Path | bytes, token_table: np.ndarray, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(N_TOKENS)
        self._tokenizer.encode_special_tokens = True  # so that a typed "<eos>" is text
        self._network = open_cpu_session(network, threads=0)
        self._token_table = token_table.reshape(-1, WIDTH)

    def embed(self, text: str) -> TextEmbedding:
        """Return the embedding of a text, in lower case and within the prompt template."""
        encoding = self._tokenizer.encode(PROMPT_TEMPLATE.format(text.lower()))
        tokens = self._token_table[encoding.ids][None].astype(np.float32)
        (vectors,) = self._network.run(None, {"tokens": tokens})
        vector = normalize(vectors[0])
        return TextEmbedding(vector, vector, truncated=bool(encoding.overflowing))


def _build_parts(weights_file: Path, tokenizer_file: Path) -> Iterator[bytes]:
    from segmentation.models.networks._clip_towers import build_token_table
    from segmentation.models.networks._siglip_graph import TEXT_PREFIX, build_text_graph

    network = build_text_graph(weights_file)
    yield network
    token_table = build_token_table(weights_file, TEXT_PREFIX)
    yield token_table
    yield tokenizer_file.read_bytes()
    tower = TextTower(network, np.frombuffer(token_table, "<f2"), tokenizer_file)
    generic_vector = np.mean([tower.embed(word).vector for word in GENERIC_WORDS], axis=0)
    yield generic_vector.astype("<f4").tobytes()


TOKENIZER = replace(
    WEIGHTS,
    file="tokenizer.json",
    sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    megabytes=34,
)
SIGLIP_TEXT = ModelFiles(
    name="siglip2-text",
    version=1,
    sources=[WEIGHTS, TOKENIZER],
    parts=["network.onnx", "table.f2", "tokenizer.json", "generic.f4"],
    build=_build_parts,
)


class TextEncoder:
    """The text encoder, loaded from the parts of `SIGLIP_TEXT`. It always runs on the CPU."""

    def __init__(self, network: Path, token_table: Path, tokenizer: Path, generic: Path) -> None:
        self.tower = TextTower(network, np.memmap(token_table, "<f2", "r"), tokenizer)
        self._generic_vector = np.fromfile(generic, "<f4")
        self.vocabulary = load_vocabulary()
        self._get_embedding = lru_cache(maxsize=CACHED_TEXTS)(self._compute_embedding)

    def embed(self, text: str) -> TextEmbedding:
        """Return a text's embedding, less what all texts have in common."""
        return self._get_embedding(text)

    def _compute_embedding(self, text: str) -> TextEmbedding:
        embedding = self.tower.embed(text)
        vector, scene_vector = (
            normalize(embedding.vector - share * self._generic_vector)
            for share in (1, SCENE_GENERIC_SHARE)
        )
        return TextEmbedding(vector, scene_vector, embedding.truncated)
