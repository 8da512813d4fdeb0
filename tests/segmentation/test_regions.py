import numpy as np
import pytest
from PIL import Image

from segmentation import decode
from segmentation.extractors._deep import classic_regions, deep_regions
from segmentation.models._dinov2 import Network
from segmentation.models._download import REPOSITORY, REVISION
from tests.helpers import painting, sample


@pytest.fixture(scope="module")
def network():
    return Network("cpu")


@pytest.fixture(params=["classic", "deep"])
def extract(request):
    if request.param == "classic":
        return classic_regions
    network = request.getfixturevalue("network")
    return lambda images: deep_regions(images, network)


def test_outlines_follow_the_objects_edge(extract):
    image = painting(1, disc=True, size=(400, 300))
    labels = extract([image])[0].labels
    disc = np.asarray(image.resize(labels.shape[::-1]))[..., 0] > 145
    share = np.bincount(labels.ravel(), disc.ravel()) / np.bincount(labels.ravel())
    found = (share > 0.5)[labels]
    assert labels.shape == (144, 192)
    patches = Image.fromarray(disc * 1.0).resize((18, 14), Image.Resampling.BOX)
    best_blocks = np.asarray(patches.resize((192, 144), Image.Resampling.NEAREST)) > 0.5
    assert (found != disc).sum() < (best_blocks != disc).sum() / 2


@pytest.mark.parametrize("size", [(1, 1), (2, 448), (448, 1), (40, 30)])
def test_any_shape_of_flat_image_gives_described_regions(extract, size):
    (regions,) = extract([Image.new("RGB", size, "grey")])
    assert np.unique(regions.labels).tolist() == list(range(len(regions.appearance)))
    assert len(regions.content) == len(regions.appearance)
    assert np.isfinite(regions.appearance).all()
    assert np.isfinite(regions.content).all()


def test_appearance_tells_colours_and_textures_apart():
    rng = np.random.default_rng(0)

    def look(colour, noise):
        pixels = np.clip(colour + noise * rng.normal(size=(144, 192, 1)), 0, 255)
        return classic_regions([Image.fromarray(pixels.astype(np.uint8))])[0].whole

    red, blue = (200, 40, 40), (40, 40, 200)
    rough = look(red, 25)
    gaps = [np.linalg.norm(rough - look(*other)) for other in [(red, 25), (red, 0), (blue, 25)]]
    assert 10 * gaps[0] < min(gaps[1:])


def test_a_batch_of_mixed_shapes_keeps_its_order(network):
    images = [painting(0), painting(1, size=(60, 160)), painting(2)]
    for image, (whole, _) in zip(images, network.embed(images), strict=True):
        np.testing.assert_allclose(whole, network.embed([image])[0][0], atol=1e-3)


@pytest.mark.torch
def test_network_agrees_with_transformers(network):
    import torch
    from transformers import AutoModel

    pixels = np.asarray(decode(sample(13).read_bytes()).image.resize((266, 196)))[None]
    scaled = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION)
    expected = model(torch.tensor(scaled).float().permute(0, 3, 1, 2)).last_hidden_state
    np.testing.assert_allclose(network.tokens(pixels), expected.detach().numpy(), atol=2e-3)
