import numpy as np
import pytest
from PIL import Image

from segmentation.extractors import StoredRegions
from segmentation.extractors.descriptors import WORDS
from segmentation.extractors.descriptors._words import region_means
from segmentation.models import SIGLIP_TEXT, query, siglip, text_tower
from segmentation.models.networks._siglip import WEIGHTS
from segmentation.vectors import normalize
from tests.helpers import sample


def test_a_regions_mean_is_that_of_its_pixels():
    rng = np.random.default_rng(0)
    labels, values = rng.integers(3, size=(6, 20)), rng.normal(size=(2, 5, 4))
    pixels = values.repeat(3, axis=0).repeat(4, axis=1)
    expected = [pixels[labels == region].mean(axis=0) for region in range(3)]
    np.testing.assert_allclose(region_means(labels, values), expected, atol=1e-6)


@pytest.mark.slow
def test_each_region_of_a_batch_is_called_what_is_in_it_also_from_tiles():
    sheet, labels = Image.new("RGB", (448, 336), "grey"), np.zeros((144, 192), np.uint8)
    sheet.paste(Image.open(sample(54)).resize((224, 168)), (224, 0))
    sheet.paste(Image.open(sample(13)).resize((224, 168)), (0, 168))
    labels[:72, 96:], labels[72:, :96] = 1, 2
    images = [StoredRegions(sheet, labels, 2), StoredRegions(sheet, (labels + 1) % 3, 1)]
    texts = np.transpose([query(text).vector for text in ("fish", "windmill")])
    best = [
        (normalize(one.regions) @ texts).argmax(axis=0) for one in WORDS.describe(images, "cpu")
    ]
    assert np.array(best).tolist() == [[1, 2], [2, 0]]


@pytest.fixture(scope="module")
def original():
    from transformers import AutoModel

    return AutoModel.from_pretrained(WEIGHTS.repository, revision=WEIGHTS.revision)


@pytest.mark.torch
def test_the_image_tower_agrees_with_transformers(original):
    import torch

    image, head = Image.open(sample(13)).resize((224, 224)), original.vision_model.head
    mixed, values = (network := siglip("cpu")).values([image])
    with torch.inference_mode():
        seen = original.vision_model(
            torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1
        )
        one_patch = head(seen.last_hidden_state[:, 33:34])  # with one patch, its value is the mix
    np.testing.assert_allclose(network.vectors(mixed), seen.pooler_output, atol=2e-3)
    np.testing.assert_allclose(network.vectors(values[:, 2, 5]), one_patch, atol=5e-3)


@pytest.mark.torch
@pytest.mark.parametrize("words", ["Red kayak", "風車 🐟", "long " * 80])
def test_the_text_tower_agrees_with_transformers(original, words):
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(SIGLIP_TEXT.prepare()[2]), pad_token="<pad>"
    )
    options = {"padding": "max_length", "max_length": 64, "truncation": True}
    ids = tokenizer([f"a photo of a {words.lower()}."], return_tensors="pt", **options).input_ids
    expected = normalize(original.text_model(ids).pooler_output.detach().numpy()[0])
    assert text_tower()[0].read(words).vector @ expected > 0.999
