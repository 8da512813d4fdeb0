"""OWL-ViT, a detector of anything that can be named (Minderer and others, arXiv 2205.06230).

Its boxes do not depend on the text, so they can be stored. The rest of lcbir knows a detector only
by `DETECTOR`, `Detections`, `Detector.detect` and `Detector.embed_text`.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from segmentation.models.runtime._download import WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import GraphSession, SessionFactory, open_cpu_session
from segmentation.vectors import normalize

# The side of the square input in pixels, the length of a text in tokens, and the width of a token.
# The network fixes all three.
INPUT_SIDE = 768
N_TOKENS = 16
WIDTH = 512
# A text's vector is the mean of those of these prompts.
PROMPT_TEMPLATES = "{}", "a photo of a {}", "a {} in the scene"
# A box's objectness is its best logit for any of these.
GENERIC_NOUNS = (
    "object thing animal person vehicle building plant tool furniture food container device "
    "clothing toy structure"
).split()
# Every round of a search embeds its text again.
CACHED_TEXTS = 256
# CLIP's tokenizer splits a text at this pattern, and puts these tokens round it.
WORD_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
START_TOKEN = "<|startoftext|>"
END_TOKEN = "<|endoftext|>"


class Detections(NamedTuple):
    """The boxes of an image. A box's logit for a text is `weights @ text + bias`.

    Attributes
    ----------
    boxes : ndarray of shape (boxes, 4)
        Each (x0, y0, x1, y1), in fractions of the image.
    weights : ndarray of shape (boxes, width)
        Their directions say what each box shows, whatever the text.
    biases : ndarray of shape (boxes,)
    objectness : ndarray of shape (boxes,)
        Each box's logit for being a whole thing of any kind.
    """

    boxes: np.ndarray
    weights: np.ndarray
    biases: np.ndarray
    objectness: np.ndarray


class PromptEncoder:
    """The tokenizer and the text network. It knows English only, and always runs on the CPU."""

    def __init__(self, network: Path | bytes, token_table: np.ndarray, tokenizer: bytes) -> None:
        from tokenizers import Tokenizer

        self._network = open_cpu_session(network, threads=0)
        self._token_table = token_table.reshape(-1, WIDTH)
        self._tokenizer = Tokenizer.from_buffer(tokenizer)

    def embed(self, text: str) -> np.ndarray:
        """Return the mean vector of a text within each prompt template, of unit length."""
        prompts = [template.format(text) for template in PROMPT_TEMPLATES]
        return normalize(self.embed_prompts(prompts).mean(axis=0))

    def embed_prompts(self, prompts: Sequence[str]) -> np.ndarray:
        """Return the vector of each prompt as it stands, of unit length."""
        encodings = [self._tokenizer.encode(prompt) for prompt in prompts]
        tokens = self._token_table[[encoding.ids for encoding in encodings]].astype(np.float32)
        (vectors,) = self._network.run(None, {"tokens": tokens})
        closing_tokens = [sum(encoding.attention_mask) - 1 for encoding in encodings]
        return normalize(vectors[np.arange(len(prompts)), closing_tokens])


def _build_parts(weights_file: Path, vocabulary: Path, merges: Path) -> Iterator[bytes]:
    from segmentation.models.networks import _owlvit_graph
    from segmentation.models.networks._clip_towers import build_token_table

    yield _owlvit_graph.build_detector_graph(weights_file)
    text_network = _owlvit_graph.build_text_graph(weights_file)
    token_table = build_token_table(weights_file, _owlvit_graph.TEXT_PREFIX)
    tokenizer = _build_tokenizer(vocabulary, merges).encode()
    yield from (text_network, token_table, tokenizer)
    tower = PromptEncoder(text_network, np.frombuffer(token_table, "<f2"), tokenizer)
    yield np.array([tower.embed(noun) for noun in GENERIC_NOUNS], "<f4").tobytes()


def _build_tokenizer(vocabulary: Path, merges: Path) -> str:
    """Return CLIP's tokenizer as JSON. It has no special tokens, so a typed one is text."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

    tokenizer = Tokenizer(
        models.BPE.from_file(str(vocabulary), str(merges), end_of_word_suffix="</w>")
    )
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(WORD_PATTERN), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    ids = json.loads(vocabulary.read_bytes())
    tokenizer.post_processor = processors.RobertaProcessing(
        (END_TOKEN, ids[END_TOKEN]), (START_TOKEN, ids[START_TOKEN])
    )
    tokenizer.enable_truncation(N_TOKENS)
    tokenizer.enable_padding(length=N_TOKENS)
    return str(tokenizer.to_str())


WEIGHTS = WeightsFile(
    repository="google/owlvit-base-patch32",
    revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    file="model.safetensors",
    sha256="4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
    megabytes=613,
    alternative="make do with the pieces of the highlight",
)
VOCABULARY = replace(
    WEIGHTS,
    file="vocab.json",
    sha256="e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
    megabytes=1,
)
MERGES = replace(
    WEIGHTS,
    file="merges.txt",
    sha256="9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
    megabytes=1,
)
DETECTOR = ModelFiles(
    name="owlvit",
    version=1,
    sources=[WEIGHTS, VOCABULARY, MERGES],
    parts=["detector.onnx", "text.onnx", "table.f2", "tokenizer.json", "generic.f4"],
    build=_build_parts,
)


class Detector:
    """The detector, from the parts of `DETECTOR`. Each network is opened when it is first used."""

    def __init__(
        self,
        network: Path,
        text_network: Path,
        token_table: Path,
        tokenizer: Path,
        generic: Path,
        *,
        open_session: SessionFactory,
    ) -> None:
        self._open_network = partial(open_session, network)
        self._open_prompt_encoder: Callable[[], PromptEncoder] = lambda: PromptEncoder(
            text_network, np.memmap(token_table, "<f2", "r"), tokenizer.read_bytes()
        )
        self._generic_vectors = np.fromfile(generic, "<f4").reshape(-1, WIDTH)
        self._get_text_vector = lru_cache(CACHED_TEXTS)(
            lambda text: self.prompt_encoder.embed(text)
        )

    @cached_property
    def prompt_encoder(self) -> PromptEncoder:
        """What embeds text."""
        return self._open_prompt_encoder()

    def detect(self, images: Sequence[Image.Image]) -> list[Detections]:
        """Return the 576 boxes of each image, which is squashed to a square."""
        size = INPUT_SIDE, INPUT_SIDE
        pixels = np.array([image.resize(size, Image.Resampling.BICUBIC) for image in images])
        boxes, vectors, shifts, scales = self._network.run(None, {"pixels": pixels})
        centres, sides = np.split(boxes, 2, axis=-1)
        corners = np.concatenate([centres - sides / 2, centres + sides / 2], axis=-1).clip(0, 1)
        weights = normalize(vectors) * scales
        biases = (shifts * scales)[..., 0]
        objectness = (weights @ self._generic_vectors.T).max(axis=-1) + biases
        return list(map(Detections, corners, weights, biases, objectness))

    def embed_text(self, text: str) -> np.ndarray:
        """Return a text's vector, by which boxes get their logits."""
        return self._get_text_vector(text)

    @cached_property
    def _network(self) -> GraphSession:
        return self._open_network()
