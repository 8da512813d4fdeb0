"""What decoding does for every format: first frame, orientation, colour and limits."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from segmentation.media import UnreadableImageError, decode, looks_like_image
from tests.helpers import encoded, painting
from tests.pictures import STORED, difference, oriented, tiff

SCENE = painting(0, disc=True)


def decode_to_array(data, side=None):
    return np.asarray(decode(data, side).image).astype(int)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("PNG", "RGB", {}),
        ("BMP", "RGB", {}),
        *[
            (kind, "RGB", {"save_all": True, "append_images": [painting(1)]})
            for kind in ("MPO", "GIF", "WEBP", "AVIF", "TIFF", "PNG")
        ],
    ],
)
def test_each_format_gives_its_first_frame(kind, mode, options):
    data = encoded(SCENE.convert(mode), kind, **options)
    assert looks_like_image(data[:32])
    assert difference(decode_to_array(data), SCENE) < 5


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_every_orientation_comes_out_upright(kind, orientation):
    picture = decode(oriented(SCENE, orientation, kind), 80)
    assert picture.size == (160, 120)
    assert difference(picture.image, SCENE.reduce(2)) < 6


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    red = Image.new("RGB", (4, 4), "red")
    assert difference(decode_to_array(encoded(red, icc_profile=swapped)), [0, 0, 255]) < 2
    assert difference(decode_to_array(encoded(red, icc_profile=b"rubbish")), [255, 0, 0]) == 0


@pytest.mark.parametrize("kind", [np.uint16, np.int32, np.float32, np.float64])
def test_deep_greys_are_stretched(kind):
    data = tiff(np.array([[300, 400, 700]], kind), photometric="minisblack")
    assert decode_to_array(data)[0, :, 0].tolist() == [0, 64, 255]


def test_float_colour_with_gaps_is_stretched():
    values = np.array([[[2, 1, 0], [np.nan, 0, 0]]], np.float32)
    data = tiff(values, photometric="rgb")
    assert decode_to_array(data).tolist() == [[[255, 128, 0], [0, 0, 0]]]


@pytest.mark.parametrize("ink", ["black", "white"])
def test_lines_on_transparency_stay_visible(ink):
    drawing = Image.new("RGBA", (20, 20))
    ImageDraw.Draw(drawing).line((0, 10, 20, 10), fill=ink)
    pixels = decode_to_array(encoded(drawing))
    assert difference(pixels[10], pixels[0]) > 100


@pytest.mark.parametrize(
    ("size", "reduced"),
    [((1, 1), (1, 1)), ((800, 37_000), (10, 448)), ((16_320, 12_240), (448, 336))],
)
def test_extreme_sizes_are_reduced_in_proportion(size, reduced):
    picture = decode(encoded(Image.new("L", size, 90), "JPEG"), 448)
    assert (picture.size, picture.image.size) == (size, reduced)


def test_past_the_pixel_limit_a_file_is_refused_from_its_header():
    data = encoded(SCENE)
    header = b"IHDR" + struct.pack(">IIBBBBB", 90_000, 90_000, 8, 2, 0, 0, 0)
    with pytest.raises(UnreadableImageError, match="90,000 x 90,000 pixels is over the limit"):
        decode(data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])
    with pytest.raises(UnreadableImageError, match="LCBIR_MAX_PIXELS"):
        decode(data, max_pixels=1000)
