"""The real SigLIP, against its implementation in transformers."""

import numpy as np
import pytest
from PIL import Image

from segmentation.models import SIGLIP, SIGLIP_TEXT
from segmentation.vectors import normalize
from tests.helpers import sample

pytestmark = [pytest.mark.slow, pytest.mark.torch]


@pytest.fixture(scope="module")
def reference():
    from transformers import AutoModel

    source = SIGLIP.sources[0]
    return AutoModel.from_pretrained(source.repository, revision=source.revision)


def test_the_image_tower_agrees_with_transformers(full_precision, reference):
    import torch

    image = Image.open(sample(13)).resize((224, 224))
    siglip = full_precision.load_siglip()
    pooled, values = siglip.compute_values([image])
    pixels = torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1
    with torch.inference_mode():
        expected = reference.vision_model(pixels)
        # Pooling a single patch, that of row 2 and column 5, gives that patch's value.
        one_patch = reference.vision_model.head(expected.last_hidden_state[:, 33:34])
    np.testing.assert_allclose(siglip.project(pooled), expected.pooler_output, atol=2e-3)
    np.testing.assert_allclose(siglip.project(values[:, 2, 5]), one_patch, atol=5e-3)


@pytest.mark.parametrize("text", ["Red kayak", "風車 🐟", "long " * 80])
def test_the_text_tower_agrees_with_transformers(inference, reference, text):
    from transformers import PreTrainedTokenizerFast

    _, _, tokenizer_file, _ = SIGLIP_TEXT.prepare()
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(tokenizer_file), pad_token="<pad>")
    options = {"padding": "max_length", "max_length": 64, "truncation": True}
    ids = tokenizer([f"a photo of a {text.lower()}."], return_tensors="pt", **options).input_ids
    expected = normalize(reference.text_model(ids).pooler_output.detach().numpy()[0])
    assert inference.load_text_encoder().tower.embed(text).vector @ expected > 0.999
