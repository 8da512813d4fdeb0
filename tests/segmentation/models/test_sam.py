"""The network that outlines things."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from segmentation.models import SAM, sam
from tests.helpers import sample


def test_a_point_or_a_box_gives_the_painted_shape():
    image, truth = Image.new("RGB", (360, 240), "wheat"), Image.new("1", (168, 112))
    ImageDraw.Draw(image).ellipse((200, 30, 320, 130), "navy")
    ImageDraw.Draw(truth).ellipse([value * 168 / 360 for value in (200, 30, 320, 130)], 1)
    network, truth = sam("cpu"), np.array(truth)
    seen = network.encode(image, (672, 448))
    for prompt in ([0.7, 0.3], [0.5, 0.1, 0.92, 0.6]):
        logits, quality = network.masks(seen, np.array([prompt]))
        mask = logits[0, quality.argmax()] > 0
        assert (mask & truth).sum() / (mask | truth).sum() > 0.9


@pytest.mark.torch
@pytest.mark.parametrize("kind", ["points", "boxes"])
def test_it_agrees_with_transformers(kind):
    import torch
    from transformers import Sam2Model

    (width, height), source = (672, 448), SAM.sources[0]
    original = Sam2Model.from_pretrained(source.repository, revision=source.revision)
    original.backbone_feature_sizes = [[height // n, width // n] for n in (4, 8, 16)]
    original.prompt_encoder.image_embedding_size = (height // 16, width // 16)
    image = Image.open(sample(13)).resize((width, height))
    pixels = (np.array(image) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    prompts = np.array([[0.2, 0.3, 0.7, 0.9], [0.55, 0.4, 0.9, 0.6]])[
        :, : 2 + 2 * (kind == "boxes")
    ]
    placed = torch.tensor(1024 * prompts - 0.5).float()
    given = {f"input_{kind}": placed[None] if kind == "boxes" else placed[None, :, None]}
    with torch.inference_mode():
        expected = original(torch.tensor(pixels).float().permute(2, 0, 1)[None], **given)
    logits, quality = sam("cpu").masks(sam("cpu").encode(image, image.size), prompts)
    np.testing.assert_allclose(logits[:, 1:], expected.pred_masks[0], atol=0.01)
    np.testing.assert_allclose(quality[:, 1:], expected.iou_scores[0], atol=1e-4)
