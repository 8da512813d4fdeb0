"""The networks in 8 bits agree with full precision, so a collection may hold vectors of both."""

import numpy as np
import pytest
from PIL import Image

from segmentation.models import Inference
from segmentation.models.runtime import _onnx_runtime
from segmentation.vectors import normalize
from tests.helpers import iou, sample

pytestmark = pytest.mark.slow


def open_photos():
    return [Image.open(sample(number)).convert("RGB") for number in (13, 50, 91)]


def compute_cosines(one, other):
    return (normalize(one) * normalize(other)).sum(axis=-1)


def test_dinov2_agrees(inference):
    pixels = np.array([photo.resize((266, 196)) for photo in open_photos()])
    tokens = [
        inference.load_dinov2().compute_tokens(pixels, in_8_bits=each) for each in (True, False)
    ]
    assert not np.array_equal(*tokens)
    assert compute_cosines(*tokens).mean(axis=1).min() > 0.997


def test_siglip_agrees(inference, full_precision):
    photos = [photo.resize((224, 224)) for photo in open_photos()]
    networks = [each.load_siglip() for each in (inference, full_precision)]
    wholes = [siglip.project(siglip.compute_values(photos)[0]) for siglip in networks]
    assert not np.array_equal(*wholes)
    assert compute_cosines(*wholes).min() > 0.997


def test_the_detector_agrees(inference, full_precision):
    found = []
    for detector in (inference.load_detector(), full_precision.load_detector()):
        ((boxes, weights, biases, _),) = detector.detect(open_photos()[-1:])
        logits = weights @ detector.embed_text("fish") + biases
        found.append((boxes[logits.argmax()], logits.max()))
    (box, logit), (exact_box, exact_logit) = found
    assert iou(box, exact_box) > 0.95
    assert 0 < abs(logit - exact_logit) < 0.3


def test_a_processor_whose_products_saturate_takes_a_way_with_the_same_results(monkeypatch):
    pixels = np.array([photo.resize((266, 196)) for photo in open_photos()])
    usual = Inference("cpu").load_dinov2().compute_tokens(pixels, in_8_bits=True)
    monkeypatch.setattr(_onnx_runtime, "_has_overflowing_products", lambda: True)
    guarded = Inference("cpu").load_dinov2().compute_tokens(pixels, in_8_bits=True)
    assert compute_cosines(usual, guarded).mean() > 0.9995
