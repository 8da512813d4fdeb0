"""The real OWL-ViT, against its implementation in transformers and on a sample photo."""

import numpy as np
import pytest
from PIL import Image

from segmentation.models import DETECTOR
from segmentation.vectors import normalize
from tests.helpers import iou, sample, sample_boxes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def reference():
    from transformers import OwlViTForObjectDetection, OwlViTProcessor

    source = DETECTOR.sources[0]
    return [
        kind.from_pretrained(source.repository, revision=source.revision)
        for kind in (OwlViTForObjectDetection, OwlViTProcessor)
    ]


@pytest.mark.torch
def test_boxes_logits_and_texts_agree_with_transformers(inference, reference):
    import torch

    model, processor = reference
    image = Image.open(sample(91)).convert("RGB")
    prompts = ["a photo of a fish", "The Café's 23 BOWLS, (red)", "風車", "long " * 30]
    inputs = processor(text=[prompts], images=image, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        expected = model(**inputs)
    texts = normalize(expected.text_embeds[0].numpy())
    centres, sides = np.split(expected.pred_boxes[0].numpy(), 2, axis=1)

    detector = inference.load_detector()
    ((boxes, weights, biases, _),) = detector.detect([image])
    corners = np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1)
    np.testing.assert_allclose(boxes, corners, atol=1e-3)
    np.testing.assert_allclose(weights @ texts.T + biases[:, None], expected.logits[0], atol=0.02)
    assert (detector.prompt_encoder.embed_prompts(prompts) * texts).sum(axis=1).min() > 0.998


def test_the_best_box_for_a_name_is_that_thing(inference):
    detector, path = inference.load_detector(), sample(91)
    ((boxes, weights, biases, objectness),) = detector.detect([Image.open(path).convert("RGB")])
    fish, tractor = (weights @ detector.embed_text(name) + biases for name in ("fish", "tractor"))
    assert max(iou(boxes[fish.argmax()], box) for box in sample_boxes("fish")[path.name]) > 0.7
    assert fish.max() > tractor.max() + 3
    assert objectness[fish.argmax()] > np.quantile(objectness, 0.95)
