"""From logits to paths and back, against areas and masks that are known."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from segmentation.outlines import (
    clean_logits,
    compute_signed_area,
    merge_rings,
    rasterize_path,
    rings_to_path,
    trace_contours,
)

Y, X = np.indices((90, 120)) + 0.5


def make_disc(x, y, radius):
    """Return logits that are above 0 within a disc."""
    return radius - np.hypot(X - x, Y - y)


# A ring that the image's edge crosses, and a disc beside it.
SHAPES = np.maximum(
    np.minimum(make_disc(20, 40, 30), -make_disc(20, 40, 10)), make_disc(90, 50, 20)
)


def test_a_traced_disc_has_its_area_and_box():
    (ring,) = trace_contours(make_disc(70, 40, 25))
    assert compute_signed_area(ring) * 90 * 120 == pytest.approx(np.pi * 25**2, rel=0.01)
    np.testing.assert_allclose(ring.min(axis=0) * (120, 90), (45, 15), atol=0.2)


def test_a_path_gives_its_mask_back_with_holes_pieces_and_the_edge():
    rings = trace_contours(SHAPES)
    mask = rasterize_path(rings_to_path(rings), (0, 0, 1, 1), SHAPES.shape)
    assert (mask != (SHAPES > 0)).sum() < 0.01 * mask.sum()
    assert (len(rings), np.vstack(rings)[:, 0].min()) == (3, 0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_one_ring_fills_as_the_rings_did():
    joined = (merge_rings(trace_contours(SHAPES)) * (120, 90)).ravel().tolist()
    mask = coco_mask.decode(coco_mask.frPyObjects([joined], 90, 120))[..., 0] > 0
    assert (mask != (SHAPES > 0)).sum() < 0.02 * mask.sum()


def test_an_object_smaller_than_a_cell_still_has_one():
    assert rasterize_path("M500 500 501 500 501 501Z", (0.5, 0.5, 0.501, 0.501), (9, 12)).sum() == 1


def test_strays_and_pinholes_go_and_real_holes_stay():
    noisy = np.minimum(np.maximum(SHAPES, make_disc(110, 8, 3)), -make_disc(90, 50, 2))
    assert ((clean_logits(noisy) > 0) == (SHAPES > 0)).all()
