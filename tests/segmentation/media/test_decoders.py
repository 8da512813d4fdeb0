"""RAW, JPEG XL, HDR, deep and scientific files, each against the scene that it was drawn from."""

import io
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.color import rgb2lab

from segmentation.media import NoMemoryError, UnreadableImageError, _picture, decode
from segmentation.media.decoders import base
from tests.helpers import dated, encoded
from tests.pictures import (
    GREY,
    RGB,
    STORED,
    difference,
    dng,
    hdr,
    of_every_kind,
    oriented,
    sony_ycbcr,
    tiff,
)

GDAL_NODATA = 42113
# The scene as cjxl 0.7 writes it, in codings that imagecodecs cannot write.
FIXTURES = Path(__file__).with_name("fixtures")
FILES = of_every_kind()
IN_GREY = GREY[..., None]
TWELVE_BITS = 16 * RGB.astype("u2")
NOISE = np.random.default_rng(0).integers(0, 255, (240, 160, 3), np.uint8)


def decoding_error(data, truth=RGB, **options):
    """Return the mean difference between a decoded file and the pixels it should show."""
    return difference(decode(data, **options).image, truth)


@pytest.mark.parametrize("orientation", STORED)
def test_a_raw_is_developed_upright_and_never_its_thumbnail(orientation):
    picture = decode(dng(orientation=orientation))
    assert (picture.size, picture.taken) == ((160, 120), datetime(2021, 3, 4, 5, 6, 7))
    assert difference(picture.image, RGB) < 5


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_preview_serves_where_it_is_large_enough_and_of_the_same_shape(orientation):
    negative = 255 - RGB
    data = dng(orientation=orientation, preview=negative[::2, ::2])
    assert decode(data, 80).size == (160, 120)
    assert decoding_error(data, negative[::2, ::2], max_side=80) < 8
    assert decoding_error(data) < 5
    assert decoding_error(dng(preview=negative[15:-15]), RGB[::2, ::2], max_side=80) < 8


@pytest.mark.parametrize("orientation", [1, 6])
def test_sonys_small_raws_are_no_ordinary_tiffs(orientation):
    picture = decode(sony_ycbcr(orientation), 160)
    assert (picture.size, picture.taken) == ((160, 120), datetime(2021, 3, 4, 5, 6, 7))
    assert difference(picture.image, RGB) < 5


def test_a_tiff_that_begins_with_its_thumbnail_gives_the_picture():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, extratags=[(271, "s", 0, "Scanner")])
        writer.write(RGB)
    assert decoding_error(file.getvalue()) == 0


@pytest.mark.parametrize(
    "head", [b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW ", b"IIRO", b"IIU\0", b"II*\0\x10\0\0\0CR"]
)
def test_other_makers_files_go_to_libraw(head):
    with pytest.raises(UnreadableImageError, match="camera RAW"):
        decode(head + bytes(100_000))


@pytest.mark.parametrize("container", [False, True])
def test_lossless_jpeg_xl_is_exact_and_obeys_the_pixel_limit(container):
    for values, truth in ((RGB, RGB), (GREY, IN_GREY), (257 * RGB.astype("u2"), RGB)):
        data = imagecodecs.jpegxl_encode(values, lossless=True, usecontainer=container)
        assert decoding_error(data, truth) == 0
    with pytest.raises(UnreadableImageError, match="160 x 120 pixels is over"):
        decode(data, max_pixels=1000)


def test_animated_and_repacked_jpeg_xl_are_read():
    assert decoding_error(imagecodecs.jpegxl_encode(np.stack([RGB, 255 - RGB]), lossless=True)) == 0
    assert decoding_error(imagecodecs.jpegxl_encode_jpeg(oriented(RGB, 6, "JPEG"))) < 5
    repacked = imagecodecs.jpegxl_encode_jpeg(dated(Image.fromarray(RGB), "2021:03:04 05:06:07"))
    assert decode(repacked).taken == datetime(2021, 3, 4, 5, 6, 7)


@pytest.mark.parametrize(("name", "tolerance"), [("pq", 4), ("hlg", 4), ("p3", 1)])
def test_jpeg_xl_in_hdr_or_a_wide_gamut_looks_as_the_scene_does(name, tolerance):
    assert decoding_error(FIXTURES / f"{name}.jxl") < tolerance


def test_a_sidecar_takes_the_place_of_a_jpeg_xls_own_orientation():
    path = FIXTURES / "turned.jxl"
    assert (decode(path).orientation, decoding_error(path) < 5) == (6, True)
    assert decoding_error(path, orientation=6) < 5
    assert decoding_error(path, STORED[6](RGB), orientation=1) < 5


@pytest.mark.parametrize("transfer", [16, 18])
@pytest.mark.parametrize("kind", ["avif", "heic"])
def test_hdr_looks_as_the_scene_does(kind, transfer):
    pixels = np.asarray(decode(hdr(kind, transfer)).image)
    assert difference(pixels, RGB) < 6
    assert pixels[-5, 5].min() > 240


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_fewer_bits_stored_in_sixteen_fill_the_range(bits):
    values = np.round(RGB / 255 * (2**bits - 1)).astype("u2")
    assert decoding_error(imagecodecs.png_encode(values)) == decoding_error(tiff(values)) == 0


def test_a_sixteen_bit_photo_with_no_white_keeps_its_brightness():
    assert (
        decoding_error(
            imagecodecs.png_encode(257 * (RGB * 0.8).astype("u2")), (RGB * 0.8).astype("u1")
        )
        == 0
    )


def test_a_twelve_bit_jpeg_is_read():
    assert (
        decoding_error(
            imagecodecs.jpeg8_encode(TWELVE_BITS, 98, bitspersample=12, subsampling="444")
        )
        < 4
    )


@pytest.mark.parametrize("write", [tiff, imagecodecs.png_encode])
@pytest.mark.parametrize("truth", [RGB, IN_GREY])
def test_hot_and_dead_pixels_do_not_set_the_range(write, truth):
    values = np.squeeze(3 * truth.astype("u2") + 2000)
    values[50, 50:53] = 65535
    values[60, 60] = 0
    assert decoding_error(write(values), truth) < 0.1


@pytest.mark.parametrize(
    ("no_data", "declared", "kind"),
    [
        (-9999, "-9999", "f4"),
        (-9999, None, "f4"),
        (-32768, "-32768", "i2"),
        (-32768, None, "i2"),
        (65535, "65535", "u2"),
        (np.nan, "nan", "f4"),
        (-3.4e38, None, "f4"),
    ],
)
def test_no_data_is_left_out_of_the_range(no_data, declared, kind):
    values = (GREY + 120.0).astype(kind)
    values[:, 100:] = no_data
    tags = [(GDAL_NODATA, "s", 0, declared)] if declared else []
    pixels = np.asarray(decode(tiff(values, tags)).image)
    assert (difference(pixels[:, :100], IN_GREY[:, :100]), pixels[:, 100:].max()) == (0, 0)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i1", "i2", "u2", "i4", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw", "predictor": True}, {"compression": "zstd", "tile": (48, 32)}],
)
def test_every_tiff_sample_type_is_read(kind, order, options):
    scale = {"i1": 1, "f2": 1, "u4": 16_843_009}.get(kind, 100)
    offset = 0.0 if kind.startswith("u") else 128.0
    options = {} if kind == "i8" else options
    for truth in (RGB, IN_GREY):
        values = np.squeeze(scale * (truth - offset)).astype(kind)
        assert decoding_error(tiff(values, byteorder=order, **options), truth) < 0.1


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(0.5)])
def test_planar_inverted_and_many_band_tiffs_are_read(scale):
    planes = np.moveaxis(scale * np.dstack([RGB, NOISE[:120, :, :2]]), 2, 0)
    for count, kind in ((3, "rgb"), (4, "minisblack"), (5, "minisblack")):
        assert decoding_error(tiff(planes[:count], planarconfig="separate", photometric=kind)) == 0
    assert decoding_error(tiff(scale * (255 - GREY), photometric="miniswhite"), IN_GREY) == 0


@pytest.mark.parametrize("orientation", STORED)
def test_a_deep_tiff_is_upright(orientation):
    assert decoding_error(tiff(STORED[orientation](TWELVE_BITS), [(274, "H", 1, orientation)])) == 0


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("HEIF", "RGB"), ("AVIF", "RGB"), ("TIFF", "CMYK")]
)
def test_a_sidecars_orientation_replaces_the_files_own(kind, mode, orientation):
    exif = Image.Exif()
    exif[274] = 6
    stored = Image.fromarray(STORED[orientation](RGB)).convert(mode)
    picture = decode(encoded(stored, kind, exif=exif.tobytes()), orientation=orientation)
    assert (picture.size, picture.orientation) == ((160, 120), 6)
    assert difference(picture.image, RGB) < 6


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2,), {"ome": True, "metadata": {"axes": "CYX"}}),
        ((3, 2), {"imagej": True, "metadata": {"axes": "ZCYX"}}),
        ((2, 3), {"ome": True, "metadata": {"axes": "CZYX"}}),
        ((2,), {"metadata": None}),
    ],
)
def test_channels_in_pages_make_a_composite(shape, options):
    values = np.zeros((*shape, 120, 160), "u2")
    axes = options["metadata"]["axes"] if options["metadata"] else "C"
    channels = np.moveaxis(values, axes.index("C"), 0)
    channels[0, ..., :40] = 900
    channels[1, ..., 120:] = 30
    pixels = np.asarray(decode(tiff(values, photometric="minisblack", **options)).image)
    assert pixels[60, [20, 80, 140]].tolist() == [[0, 255, 0], [0, 0, 0], [255, 0, 255]]


def test_a_fourth_band_is_transparency_only_if_it_looks_it():
    infrared = NOISE[:120, :, 0]
    alpha = np.where(np.arange(160) < 40, 0, np.full((120, 1), 255))
    assert decoding_error(tiff(np.dstack([RGB, infrared]), extrasamples=["unassalpha"])) == 0
    data = tiff(np.dstack([RGB, alpha]).astype("u1"), extrasamples=["unassalpha"])
    assert decoding_error(data, np.where(alpha[..., None], RGB, 255)) == 0


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"progressive": True}])
def test_a_jpeg_that_lost_its_last_few_percent_has_a_warning(options, padding):
    data = encoded(Image.fromarray(NOISE), "JPEG", **options)
    whole = decode(data)
    truncated = decode(data[: int(0.97 * len(data))] + bytes(padding))
    assert whole.warning is None
    assert decode(data[:-2]).warning is None
    assert decode(data + bytes(9)).warning is None
    assert "cut short" in truncated.warning
    assert difference(np.asarray(truncated.image)[:160], np.asarray(whole.image)[:160]) == 0
    with pytest.raises(UnreadableImageError, match="cut off"):
        decode(data[: len(data) // 2] + bytes(padding))


def test_no_truncated_jpeg_passes_for_whole():
    data = encoded(Image.fromarray(RGB), "JPEG")
    for length in range(len(data) - 8):
        with suppress(UnreadableImageError):
            assert decode(data[:length]).warning, length


def test_only_damage_is_called_damage(monkeypatch):
    unheard_of = tiff(RGB).replace(b"\3\1\3\0\1\0\0\0\1\0", b"\3\1\3\0\1\0\0\0\x39\x30")
    bmp = encoded(Image.fromarray(RGB), "BMP")
    for data in (unheard_of, bmp[:30] + b"\4" + bmp[31:], tiff(GREY.astype("c8"))):
        with pytest.raises(UnreadableImageError, match="cannot decode this kind"):
            decode(data)
    for data in (tiff(TWELVE_BITS), imagecodecs.png_encode(TWELVE_BITS), bmp):
        with pytest.raises(UnreadableImageError, match="damaged or cut off"):
            decode(data[: len(data) // 2])
    monkeypatch.setattr(_picture, "convert_to_8_bit", lambda *_: np.empty(2**50, "u1"))
    with pytest.raises(NoMemoryError, match="too little memory"):
        decode(bmp)


def test_a_files_name_has_no_say_in_the_kind_of_error(tmp_path):
    path = tmp_path / "allocation.png"
    path.write_bytes(b"\x89PNG" + bytes(100))
    with pytest.raises(UnreadableImageError, match="header cannot be understood"):
        decode(path)


@pytest.mark.parametrize("name", FILES)
def test_a_huge_file_is_reduced_first_and_looks_the_same(name, monkeypatch):
    data = FILES[name]
    whole = decode(data, 8)
    monkeypatch.setattr(base, "HUGE_BYTES", 0)
    assert decode(data, 8).size == whole.size
    assert decoding_error(data, whole.image, max_side=8) < (60 if name == "fax.tif" else 12)


def test_huge_files_are_decoded_one_at_a_time(monkeypatch):
    barrier = threading.Barrier(2)
    overlapped = []

    def wait_for_the_other_thread(image, reduction):
        try:
            overlapped.append(barrier.wait(0.5) >= 0)
        except threading.BrokenBarrierError:
            overlapped.append(False)
        return image

    monkeypatch.setattr(_picture, "convert_to_8_bit", wait_for_the_other_thread)
    monkeypatch.setattr(base, "HUGE_BYTES", 0)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(decode, [tiff(RGB)] * 2))
    assert overlapped == [False, False]


def test_decoding_in_threads_leaves_warnings_on():
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(decode, [encoded(Image.fromarray(NOISE))] * 200))
    assert warnings.filters == before


def test_deep_grey_behind_a_thumbnail_is_no_raw():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, subifds=1, extratags=[(271, "s", 0, "Canon")])
        writer.write(257 * GREY.astype("u2"))
    assert decoding_error(file.getvalue(), IN_GREY) == 0


@pytest.mark.parametrize("order", "<>")
def test_sixteen_bit_cmyk_palette_and_lab_keep_their_colours(order):
    inks = 257 * np.moveaxis(np.dstack([255 - RGB, 0 * GREY]), 2, 0).astype("u2")
    assert (
        decoding_error(
            tiff(inks, photometric="separated", planarconfig="separate", byteorder=order)
        )
        == 0
    )
    colours, numbers = np.unique(RGB.reshape(-1, 3) // 8 * 8, axis=0, return_inverse=True)
    palette = np.zeros((3, 2**16), "u2")
    palette[:, : len(colours)] = 257 * colours.T.astype("u2")
    numbers = numbers.reshape(GREY.shape).astype("u2")
    assert (
        decoding_error(tiff(numbers, photometric="palette", colormap=palette, byteorder=order)) < 4
    )
    lab = np.round(rgb2lab(RGB) * [2.55, 1, 1]).astype(int)
    by_pillow = Image.open(io.BytesIO(tiff(lab.astype("u1"), photometric="cielab"))).convert("RGB")
    assert (
        decoding_error(
            tiff(256 * lab.astype("u2"), photometric="cielab", byteorder=order), by_pillow
        )
        == 0
    )
    assert decoding_error(tiff(RGB, compression="jpeg", bigtiff=True, byteorder=order)) < 4


@pytest.mark.parametrize("opaque", [4095, 65535])
@pytest.mark.parametrize(
    "write", [imagecodecs.png_encode, lambda values: tiff(values, extrasamples=["unassalpha"])]
)
def test_what_is_transparent_does_not_set_the_range(write, opaque):
    values = np.dstack([TWELVE_BITS, np.full(GREY.shape, opaque, "u2")])
    values[:, 120:] = (65535, 65535, 65535, 0)
    truth = RGB.copy()
    truth[:, 120:] = 255
    assert decoding_error(write(values), truth) == 0


def test_a_hot_pixel_does_not_hide_faint_spots_on_a_flat_ground():
    values = np.zeros((500, 500), "u2")
    values[:15, :15] = np.linspace(100, 200, 15)
    values[99, 99] = 65535
    assert np.asarray(decode(tiff(values)).image)[7, 14].tolist() == [255] * 3
