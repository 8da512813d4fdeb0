"""Real files from cameras and other programs, against what their sources say a viewer shows."""

import numpy as np
import pytest

from lcbir import Collection
from segmentation.media import decode
from tests.helpers import photos
from tests.pictures import difference

pytestmark = pytest.mark.slow

SIZES = {
    "jpeg-cmyk/flower_small.cmyk.jpg": (510, 532),
    "jpeg-progressive/flower.png.im_q85_420_progr.jpg": (2268, 1512),
    "jpeg-grayscale/hopper_gray.jpg": (128, 128),
    "mpo/sugarshack.mpo": (640, 480),
    "heic/arrow.heic": (3024, 4032),
    "heic/xiaomi.heic": (2592, 1944),
    "heic/IMG_5195.HEIC": (2566, 3313),
    "avif/paris_icc_exif_xmp.avif": (403, 302),
    "avif/abc_color_irot_alpha_irot.avif": (256, 512),
    "webp/anim.webp": (200, 200),
    "bmp/pal8rle.bmp": (127, 64),
    "tiff-16bit/tiff_16bit_RGB.tiff": (100, 40),
    "tiff-multipage/g4-multi.tiff": (3307, 4677),
}
MEANS = {
    "icc/P3-sRGB-red.jpg": (255, 3, 2),
    "icc/Nikon-D300-12bit_2020_g1_dt.png": (192, 195, 199),
    "icc/Nikon-D300-12bit_srgb8_dt.png": (192, 195, 199),
    "avif/colors-animated-8bpc.avif": (0, 0, 0),
    "tiff-multipage/multipage.tiff": (0, 128, 0),
}


@pytest.fixture
def folder(shared_data):
    return shared_data / "image-formats"


@pytest.fixture
def read_pixels(folder):
    return lambda name, side=None: np.asarray(decode((folder / name).read_bytes(), side).image)


def test_all_index_with_none_skipped(folder, tmp_path):
    report = Collection.open(tmp_path / "c", "classic").add([folder])
    assert (report.added, report.duplicates, report.skipped) == (216, 6, [])


@pytest.mark.parametrize("name", SIZES)
def test_sizes_are_as_a_viewer_shows_them(folder, name):
    picture = decode((folder / name).read_bytes(), 448)
    assert picture.size == SIZES[name]
    assert np.divide(*picture.image.size) == pytest.approx(np.divide(*SIZES[name]), rel=0.01)


@pytest.mark.parametrize("name", MEANS)
def test_mean_colours_are_as_a_viewer_shows_them(read_pixels, name):
    np.testing.assert_allclose(read_pixels(name).mean(axis=(0, 1)), MEANS[name], atol=3)


@pytest.mark.parametrize("shape", ["Landscape", "Portrait"])
def test_eight_orientations_agree(read_pixels, shape):
    first, *rest = (read_pixels(f"exif-orientation/{shape}_{n}.jpg", 450) for n in range(1, 9))
    assert max(difference(first, other) for other in rest) < 2


def test_profiles_are_applied(read_pixels):
    red, green, blue = read_pixels("icc/rgb-to-gbr-test.jpg")[30, 500]
    assert red > 200 > 60 > max(green, blue)
    for name in ("adobe-rgb", "display-p3"):
        assert (
            difference(read_pixels(f"icc/flower-{name}.jpg"), read_pixels("icc/flower-srgb.jpg"))
            < 2
        )


def test_one_picture_in_two_encodings_looks_the_same(read_pixels, folder):
    interlaced = [path.name for path in folder.glob("pngsuite/basi*")]
    assert len(interlaced) == 15
    for name in interlaced:
        assert (
            difference(read_pixels(f"pngsuite/{name}"), read_pixels(f"pngsuite/basn{name[4:]}"))
            == 0
        )
    assert (
        difference(read_pixels("webp/hopper_orientation_6.webp"), read_pixels("gif/hopper.gif"))
        < 10
    )
    assert difference(read_pixels("bmp/pal8topdown.bmp"), read_pixels("bmp/pal8rle.bmp")) == 0
    assert (
        difference(
            read_pixels("jpeg-cmyk/pil_sample_cmyk.jpg"),
            read_pixels("jpeg-cmyk/pil_sample_rgb.jpg"),
        )
        < 40
    )


def test_sixteen_bits_are_stretched(read_pixels):
    first, *rest = (
        read_pixels(f"tiff-16bit/16bit.{n}.tif") for n in ("cropped", "MM.cropped", "deflate")
    )
    assert first.mean() == pytest.approx((1573327 / 64**2 - 291) / (694 - 291) * 255, abs=0.5)
    assert all(difference(first, other) == 0 for other in rest)
    assert read_pixels("pngsuite/basn0g16.png").std() > 40


def test_unusual_files_of_one_scene_all_show_it(shared_data, tmp_path):
    reported = shared_data / "reported"
    collection = Collection.open(tmp_path / "c", "classic")
    others = "bags", "coco", "layouts"
    report = collection.add(path for path in reported.glob("*/") if path.name not in others)
    assert (report.added, report.duplicates, report.skipped) == (19, 1, [])
    assert [name.rpartition("/")[2] for name, _ in report.warnings] == ["last-percent-lost.JPG"]
    truth = decode(reported / "truth.png").image
    images = {photo.location.path.name: photo.read_picture() for photo in photos(collection)}
    assert images.pop("colorchart.dng").size == (1734, 1156)
    assert images.pop("two-channels.ome.tif").getpixel((158, 26))[0] > 200
    for name, image in images.items():
        assert image.size == ((384, 256) if name == "example.dng" else (192, 128))
        expected = (
            truth if np.ptp(np.asarray(image), axis=2).any() else truth.convert("L").convert("RGB")
        )
        rows = (np.asarray(picture.resize((192, 128)))[8:-8] for picture in (image, expected))
        assert difference(*rows) < 4, name
