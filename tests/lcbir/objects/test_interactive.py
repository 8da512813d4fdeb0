"""Making and editing objects by clicks and boxes, on the painted `shapes()`."""

import numpy as np
import pytest

from lcbir import Collection, Object
from lcbir._objects.interactive import InteractiveSegmenter
from tests.helpers import DISC, find_photo, iou, shapes

FIRST_DISC = 0.1, 0.2, 0.3, 0.5
SECOND_DISC = 0.5, 0.4, 0.7, 0.7
SECOND_DISC_AND_BLOCK = 0.5, 0.4, 0.833, 0.7
IN_BLOCK = 0.78, 0.55


def make_segmenter(collection, path, quick):
    backend = collection._backend
    photo = find_photo(collection, path)
    return InteractiveSegmenter(backend.store, backend.inference, photo, quick)


@pytest.fixture(params=["fake SAM", pytest.param("real SAM", marks=pytest.mark.slow)])
def segmenter(tmp_path):
    path = tmp_path / "shapes.png"
    shapes().save(path, compress_level=1)
    collection = Collection.named("shapes")
    collection.add(path)
    return make_segmenter(collection, path, quick=False)


def test_a_click_or_a_box_makes_an_object(segmenter):
    assert segmenter.segment_point((0.2, 0.35)).box == pytest.approx(FIRST_DISC, abs=0.01)
    loose_box = 0.08, 0.17, 0.33, 0.53
    assert segmenter.segment_box(loose_box, snap=True).box == pytest.approx(FIRST_DISC, abs=0.01)
    unsnapped = segmenter.segment_box(loose_box)
    assert unsnapped.box == loose_box
    assert unsnapped.mask().mean() == pytest.approx(np.pi * 0.1 * 0.15, rel=0.1)


def test_a_click_adds_or_removes_a_part_and_leaves_the_rest_alone(segmenter):
    disc = segmenter.segment_box(SECOND_DISC, snap=True)
    joined = segmenter.edit_outline(disc, IN_BLOCK, add=True)
    assert joined.box == pytest.approx(SECOND_DISC_AND_BLOCK, abs=0.01)
    assert joined.outline.count("M") == 1
    without_block = segmenter.edit_outline(joined, IN_BLOCK, add=False)
    assert without_block.box == pytest.approx(SECOND_DISC, abs=0.015)

    islet = "M100 200 130 200 130 240 100 240Z"
    with_islet = Object((0.1, 0.2, 0.833, 0.7), joined.outline + islet)
    without_block = segmenter.edit_outline(with_islet, IN_BLOCK, add=False)
    assert without_block.box == pytest.approx((0.1, 0.2, 0.7, 0.7), abs=0.015)
    assert segmenter.move_box(with_islet, (0.09, 0.2, 0.84, 0.7)).outline == with_islet.outline


def test_a_tiny_thing_is_outlined_from_the_originals_pixels(segmenter):
    speck = np.divide((2700, 300, 2725, 319), (3000, 2000) * 2)
    clicked = segmenter.segment_point((0.904, 0.1545), view=(0.87, 0.12, 0.94, 0.19))
    assert iou(clicked.box, speck) > 0.8
    boxed = segmenter.segment_box(tuple(speck + np.repeat([-0.001, 0.001], 2)), snap=True)
    assert iou(boxed.box, speck) > 0.8


def test_without_the_networks_clicks_and_boxes_follow_the_regions(paintings, painted):
    segmenter = make_segmenter(paintings, painted / "000-disc.png", quick=True)
    clicked = segmenter.segment_point((0.75, 0.4))
    boxed = segmenter.segment_box(DISC)
    assert (clicked.quick, boxed.quick, boxed.box) == (True, True, DISC)
    assert (clicked.mask() & boxed.mask()).sum() > 0.9 * clicked.mask().sum()
    assert boxed.mask().mean() == pytest.approx(np.pi * 0.15 * 0.2, rel=0.15)
