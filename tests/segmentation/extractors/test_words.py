"""The words descriptor, which lets regions be compared with text."""

import numpy as np
import pytest
from PIL import Image

from segmentation.extractors import StoredRegions
from segmentation.extractors.descriptors import WORDS
from segmentation.extractors.descriptors._words import average_over_regions
from segmentation.vectors import normalize
from tests.fakes import COLOURS
from tests.helpers import sample


def test_a_regions_mean_is_that_of_its_pixels():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=(6, 20))
    values = rng.normal(size=(2, 5, 4))
    pixels = values.repeat(3, axis=0).repeat(4, axis=1)
    expected = [pixels[labels == region].mean(axis=0) for region in range(3)]
    np.testing.assert_allclose(average_over_regions(labels, values), expected, atol=1e-6)


def assert_texts_find_their_regions(inference, images_by_text):
    """Put two images on a sheet, and extract it as a batch: with tiles, and relabelled without."""
    top_right, bottom_left = (image.resize((224, 168)) for image in images_by_text.values())
    sheet = Image.new("RGB", (448, 336), "grey")
    sheet.paste(top_right, (224, 0))
    sheet.paste(bottom_left, (0, 168))
    labels = np.zeros((144, 192), np.uint8)
    labels[:72, 96:] = 1
    labels[72:, :96] = 2
    batch = [StoredRegions(sheet, labels, tiles=2), StoredRegions(sheet, (labels + 1) % 3, tiles=1)]
    encoder = inference.load_text_encoder()
    texts = np.transpose([encoder.embed(text).vector for text in images_by_text])
    best_regions = [
        (normalize(vectors.regions) @ texts).argmax(axis=0).tolist()
        for vectors in WORDS.extract(batch, inference)
    ]
    assert best_regions == [[1, 2], [2, 0]]


def test_each_region_of_a_batch_matches_its_colour_with_or_without_tiles(inference):
    images = {name: Image.new("RGB", (1, 1), COLOURS[name]) for name in ("red", "blue")}
    assert_texts_find_their_regions(inference, images)


@pytest.mark.slow
def test_each_region_of_a_batch_matches_the_name_of_its_thing_with_or_without_tiles(inference):
    images = {"fish": Image.open(sample(54)), "windmill": Image.open(sample(13))}
    assert_texts_find_their_regions(inference, images)
