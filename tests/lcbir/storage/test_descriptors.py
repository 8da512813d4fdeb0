"""The stored form of descriptors."""

import numpy as np

from lcbir._storage.descriptors import PackedDescriptor
from segmentation.vectors import normalize


def test_coarse_descriptors_take_about_two_bits_a_value_and_keep_their_products():
    rng = np.random.default_rng(0)
    rows = normalize(rng.normal(size=768) + 0.8 * rng.normal(size=(24, 768)))
    packed = PackedDescriptor.pack(5 * rows, rows[0], coarse=True)
    texts = normalize(rng.normal(size=(100, 768))).T
    assert len(packed.regions) < 5_500
    assert np.std(packed.unpack(24)[0] @ texts - rows @ texts) < 0.008
