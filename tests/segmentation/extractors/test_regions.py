from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from segmentation.extractors import EXTRACTORS
from segmentation.extractors.descriptors import DESCRIPTORS, descriptors_for
from segmentation.media import decode
from segmentation.models import dinov2
from segmentation.models.networks._dinov2 import WEIGHTS
from tests.helpers import painting, sample


@pytest.fixture
def network():
    return dinov2("cpu")


@pytest.fixture(params=EXTRACTORS.values(), ids=EXTRACTORS)
def extractor(request):
    return request.param


def test_outlines_follow_the_objects_edge(extractor):
    image = painting(1, disc=True, size=(400, 300))
    labels = extractor.cut([image], "cpu")[0].labels
    disc = np.asarray(image.resize(labels.shape[::-1]))[..., 0] > 145
    share = np.bincount(labels.ravel(), disc.ravel()) / np.bincount(labels.ravel())
    found = (share > 0.5)[labels]
    assert labels.shape == (144, 192)
    patches = Image.fromarray(disc * 1.0).resize((18, 14), Image.Resampling.BOX)
    best_blocks = np.asarray(patches.resize((192, 144), Image.Resampling.NEAREST)) > 0.5
    assert (found != disc).sum() < (best_blocks != disc).sum() / 2


@pytest.mark.parametrize("size", [(1, 1), (2, 448), (448, 1), (40, 30)])
def test_any_shape_of_flat_image_gives_described_regions(extractor, size):
    (regions,) = extractor.cut([Image.new("RGB", size, "grey")], "cpu")
    for descriptor in descriptors_for(extractor):
        (vectors,) = descriptor.describe([regions], "cpu")
        assert np.unique(regions.labels).tolist() == list(range(len(vectors.regions)))
        assert np.isfinite(vectors.regions).all()


def test_appearance_tells_colours_and_textures_apart():
    rng = np.random.default_rng(0)

    def look(colour, noise):
        pixels = np.clip(colour + noise * rng.normal(size=(144, 192, 1)), 0, 255)
        (regions,) = EXTRACTORS["classic"].cut([Image.fromarray(pixels.astype(np.uint8))], "cpu")
        as_one = replace(regions, region_of=0 * regions.region_of)
        return DESCRIPTORS["appearance"].describe([as_one], "cpu")[0].regions[0]

    red, blue = (200, 40, 40), (40, 40, 200)
    rough = look(red, 25)
    gaps = [np.linalg.norm(rough - look(*other)) for other in [(red, 25), (red, 0), (blue, 25)]]
    assert 10 * gaps[0] < min(gaps[1:])


def test_a_batch_of_mixed_shapes_keeps_its_order(network):
    images = [painting(0), painting(1, size=(60, 160)), painting(2)]
    for image, (whole, _) in zip(images, network.embed(images, 256), strict=True):
        np.testing.assert_allclose(whole, network.embed([image], 256)[0][0], atol=1e-3)


@pytest.mark.torch
def test_network_agrees_with_transformers(network):
    import torch
    from transformers import AutoModel

    pixels = np.asarray(decode(sample(13).read_bytes()).image.resize((266, 196)))[None]
    scaled = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    model = AutoModel.from_pretrained(WEIGHTS.repository, revision=WEIGHTS.revision)
    expected = model(torch.tensor(scaled).float().permute(0, 3, 1, 2)).last_hidden_state
    np.testing.assert_allclose(network.tokens(pixels), expected.detach().numpy(), atol=2e-3)
