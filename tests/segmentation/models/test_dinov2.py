"""The real DINOv2."""

import numpy as np
import pytest

from segmentation.media import decode
from segmentation.models import DINOV2
from tests.helpers import painting, sample

pytestmark = pytest.mark.slow


def test_a_batch_of_mixed_shapes_keeps_its_order(inference):
    dinov2 = inference.load_dinov2()
    images = [painting(0), painting(1, size=(60, 160)), painting(2)]
    for image, in_batch in zip(images, dinov2.embed(images, 256), strict=True):
        (alone,) = dinov2.embed([image], 256)
        np.testing.assert_allclose(in_batch.whole, alone.whole, atol=1e-3)


@pytest.mark.torch
def test_it_agrees_with_transformers(inference):
    import torch
    from transformers import AutoModel

    pixels = np.asarray(decode(sample(13).read_bytes()).image.resize((266, 196)))[None]
    scaled = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    source = DINOV2.sources[0]
    reference = AutoModel.from_pretrained(source.repository, revision=source.revision)
    expected = reference(torch.tensor(scaled).float().permute(0, 3, 1, 2)).last_hidden_state
    tokens = inference.load_dinov2().compute_tokens(pixels)
    np.testing.assert_allclose(tokens, expected.detach().numpy(), atol=2e-3)
