"""The real SAM."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from segmentation.models import SAM
from tests.helpers import sample

pytestmark = pytest.mark.slow


def test_a_point_or_a_box_gives_the_painted_shape(inference):
    ellipse = 200, 30, 320, 130
    image = Image.new("RGB", (360, 240), "wheat")
    ImageDraw.Draw(image).ellipse(ellipse, "navy")
    silhouette = Image.new("1", (168, 112))
    ImageDraw.Draw(silhouette).ellipse([value * 168 / 360 for value in ellipse], 1)
    truth = np.array(silhouette)
    sam = inference.load_sam()
    features = sam.encode(image, (672, 448))
    for prompt in ([0.7, 0.3], [0.5, 0.1, 0.92, 0.6]):
        logits, quality = sam.predict_masks(features, np.array([prompt]))
        mask = logits[0, quality.argmax()] > 0
        assert (mask & truth).sum() / (mask | truth).sum() > 0.9


@pytest.mark.torch
@pytest.mark.parametrize("kind", ["points", "boxes"])
def test_it_agrees_with_transformers(inference, kind):
    import torch
    from transformers import Sam2Model

    width, height = 672, 448
    source = SAM.sources[0]
    reference = Sam2Model.from_pretrained(source.repository, revision=source.revision)
    reference.backbone_feature_sizes = [[height // n, width // n] for n in (4, 8, 16)]
    reference.prompt_encoder.image_embedding_size = (height // 16, width // 16)
    image = Image.open(sample(13)).resize((width, height))
    pixels = (np.array(image) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    boxes = np.array([[0.2, 0.3, 0.7, 0.9], [0.55, 0.4, 0.9, 0.6]])
    prompts = boxes if kind == "boxes" else boxes[:, :2]
    in_pixels = torch.tensor(1024 * prompts - 0.5).float()
    inputs = {f"input_{kind}": in_pixels[None] if kind == "boxes" else in_pixels[None, :, None]}
    with torch.inference_mode():
        expected = reference(torch.tensor(pixels).float().permute(2, 0, 1)[None], **inputs)
    sam = inference.load_sam()
    logits, quality = sam.predict_masks(sam.encode(image, image.size), prompts)
    np.testing.assert_allclose(logits[:, 1:], expected.pred_masks[0], atol=0.01)
    np.testing.assert_allclose(quality[:, 1:], expected.iou_scores[0], atol=1e-4)
