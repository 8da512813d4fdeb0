"""Segmenting images into regions, and the descriptors that every collection has."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from segmentation.extractors import EXTRACTORS
from segmentation.extractors.descriptors import DESCRIPTORS, select_descriptors
from tests.helpers import painting

ON_FAKE_NETWORKS = [pytest.param(extractor, id=name) for name, extractor in EXTRACTORS.items()]
ON_REAL_NETWORKS = [
    pytest.param(extractor, id=f"real {name}", marks=pytest.mark.slow)
    for name, extractor in EXTRACTORS.items()
    if extractor.model
]


@pytest.fixture(params=ON_FAKE_NETWORKS + ON_REAL_NETWORKS)
def extractor(request):
    return request.param


def test_regions_follow_an_objects_edge_better_than_patches_could(extractor, inference):
    image = painting(1, disc=True, size=(400, 300))
    (regions,) = extractor.segment([image], inference)
    labels = regions.labels
    assert labels.shape == (144, 192)
    disc = np.asarray(image.resize(labels.shape[::-1]))[..., 0] > 145
    share_in_disc = np.bincount(labels.ravel(), disc.ravel()) / np.bincount(labels.ravel())
    best_regions = (share_in_disc > 0.5)[labels]
    patches = Image.fromarray(disc * 1.0).resize((18, 14), Image.Resampling.BOX)
    best_patches = np.asarray(patches.resize((192, 144), Image.Resampling.NEAREST)) > 0.5
    assert (best_regions != disc).sum() < (best_patches != disc).sum() / 2


@pytest.mark.parametrize("size", [(1, 1), (2, 448), (448, 1), (40, 30)])
def test_a_flat_image_of_any_shape_gives_a_vector_for_each_region(extractor, inference, size):
    (regions,) = extractor.segment([Image.new("RGB", size, "grey")], inference)
    for descriptor in select_descriptors(extractor):
        (vectors,) = descriptor.extract([regions], inference)
        assert np.unique(regions.labels).tolist() == list(range(len(vectors.regions)))
        assert np.isfinite(vectors.regions).all()


def test_appearance_tells_colours_and_textures_apart(inference):
    rng = np.random.default_rng(0)

    def extract_appearance(colour, noise):
        pixels = np.clip(colour + noise * rng.normal(size=(144, 192, 1)), 0, 255)
        image = Image.fromarray(pixels.astype(np.uint8))
        (regions,) = EXTRACTORS["classic"].segment([image], inference)
        merged = replace(regions, superpixel_regions=np.zeros_like(regions.superpixel_regions))
        (vectors,) = DESCRIPTORS["appearance"].extract([merged], inference)
        return vectors.regions[0]

    red, blue = (200, 40, 40), (40, 40, 200)
    noisy_red = extract_appearance(red, 25)
    to_noisy_red, to_smooth_red, to_noisy_blue = (
        np.linalg.norm(noisy_red - extract_appearance(colour, noise))
        for colour, noise in [(red, 25), (red, 0), (blue, 25)]
    )
    assert 10 * to_noisy_red < min(to_smooth_red, to_noisy_blue)
