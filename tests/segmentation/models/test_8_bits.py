"""SigLIP in 8 bits agrees with full precision, so a collection may hold vectors of both."""

import numpy as np
import pytest
from PIL import Image

from segmentation.models import Inference
from segmentation.models.runtime import _onnx_runtime
from segmentation.vectors import normalize
from tests.helpers import sample

pytestmark = pytest.mark.slow


def embed_wholes(inference):
    photos = [Image.open(sample(n)).convert("RGB").resize((224, 224)) for n in (13, 50, 91)]
    siglip = inference.load_siglip()
    return siglip.project(siglip.compute_values(photos)[0])


def compute_cosines(one, other):
    return (normalize(one) * normalize(other)).sum(axis=-1)


def test_siglip_agrees(inference, full_precision):
    wholes = [embed_wholes(each) for each in (inference, full_precision)]
    assert not np.array_equal(*wholes)
    assert compute_cosines(*wholes).min() > 0.997


def test_a_processor_whose_products_saturate_takes_a_way_with_the_same_results(monkeypatch):
    usual = embed_wholes(Inference("cpu"))
    monkeypatch.setattr(_onnx_runtime, "_has_overflowing_products", lambda: True)
    assert compute_cosines(usual, embed_wholes(Inference("cpu"))).mean() > 0.9995
