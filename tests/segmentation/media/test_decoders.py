"""RAW, JPEG XL, HDR, deep and scientific files, each against the scene that it was drawn from."""

import io
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.color import rgb2lab

from segmentation.media import NoMemoryError, UnreadableImageError, _picture, decode
from segmentation.media.decoders import base
from tests.helpers import dated, encoded
from tests.pictures import GREY, RGB, STORED, difference, dng, hdr, of_every_kind, oriented, tiff

IN_GREY = GREY[..., None]
TWELVE_BITS = 16 * RGB.astype("u2")
NOISE = np.random.default_rng(0).integers(0, 255, (240, 160, 3), np.uint8)


def off(data, truth=RGB, **options):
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
    assert off(data, negative[::2, ::2], max_side=80) < 8
    assert off(data) < 5
    assert off(dng(preview=negative[15:-15]), RGB[::2, ::2], max_side=80) < 8


def test_a_tiff_that_begins_with_its_thumbnail_gives_the_picture():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, extratags=[(271, "s", 0, "Scanner")])
        writer.write(RGB)
    assert off(file.getvalue()) == 0


@pytest.mark.parametrize(
    "head", [b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW ", b"IIRO", b"IIU\0", b"II*\0\x10\0\0\0CR"]
)
def test_other_makers_files_go_to_libraw(head):
    with pytest.raises(UnreadableImageError, match="camera RAW"):
        decode(head + bytes(100_000))


@pytest.mark.parametrize("container", [False, True])
def test_jpeg_xl(container):
    for values, truth in ((RGB, RGB), (GREY, IN_GREY), (257 * RGB.astype("u2"), RGB)):
        data = imagecodecs.jpegxl_encode(values, lossless=True, usecontainer=container)
        assert off(data, truth) == 0
    with pytest.raises(UnreadableImageError, match="160 x 120 pixels is over"):
        decode(data, max_pixels=1000)


def test_jpeg_xl_animated_or_repacked():
    assert off(imagecodecs.jpegxl_encode(np.stack([RGB, 255 - RGB]), lossless=True)) == 0
    assert off(imagecodecs.jpegxl_encode_jpeg(oriented(RGB, 6, "JPEG"))) < 5
    repacked = imagecodecs.jpegxl_encode_jpeg(dated(Image.fromarray(RGB), "2021:03:04 05:06:07"))
    assert decode(repacked).taken == datetime(2021, 3, 4, 5, 6, 7)


@pytest.mark.parametrize("transfer", [16, 18])
@pytest.mark.parametrize("kind", ["avif", "heic"])
def test_hdr_looks_as_the_scene_does(kind, transfer):
    shown = np.asarray(decode(hdr(kind, transfer)).image)
    assert difference(shown, RGB) < 6
    assert shown[-5, 5].min() > 240


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_fewer_bits_in_sixteen(bits):
    values = np.round(RGB / 255 * (2**bits - 1)).astype("u2")
    assert off(imagecodecs.png_encode(values)) == off(tiff(values)) == 0


def test_a_sixteen_bit_photo_with_no_white_keeps_its_brightness():
    assert (
        off(imagecodecs.png_encode(257 * (RGB * 0.8).astype("u2")), (RGB * 0.8).astype("u1")) == 0
    )


def test_a_twelve_bit_jpeg():
    assert off(imagecodecs.jpeg8_encode(TWELVE_BITS, 98, bitspersample=12, subsampling="444")) < 4


@pytest.mark.parametrize("write", [tiff, imagecodecs.png_encode])
@pytest.mark.parametrize("truth", [RGB, IN_GREY])
def test_hot_and_dead_pixels_do_not_set_the_range(write, truth):
    values = np.squeeze(3 * truth.astype("u2") + 2000)
    values[50, 50:53], values[60, 60] = 65535, 0
    assert off(write(values), truth) < 0.1


@pytest.mark.parametrize(
    ("gap", "said", "kind"),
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
def test_no_data_is_left_out_of_the_range(gap, said, kind):
    values = (GREY + 120.0).astype(kind)
    values[:, 100:] = gap
    shown = np.asarray(decode(tiff(values, [(42113, "s", 0, said)] * bool(said))).image)
    assert (difference(shown[:, :100], IN_GREY[:, :100]), shown[:, 100:].max()) == (0, 0)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i1", "i2", "u2", "i4", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw", "predictor": True}, {"compression": "zstd", "tile": (48, 32)}],
)
def test_every_sample_type(kind, order, options):
    scale = {"i1": 1, "f2": 1, "u4": 16_843_009}.get(kind, 100)
    options = {} if kind == "i8" else options
    for truth in (RGB, IN_GREY):
        values = np.squeeze(scale * (truth - 128.0 * (kind[0] != "u"))).astype(kind)
        assert off(tiff(values, byteorder=order, **options), truth) < 0.1


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(0.5)])
def test_planes_white_as_zero_and_further_bands(scale):
    planes = np.moveaxis(scale * np.dstack([RGB, NOISE[:120, :, :2]]), 2, 0)
    for count, kind in ((3, "rgb"), (4, "minisblack"), (5, "minisblack")):
        assert off(tiff(planes[:count], planarconfig="separate", photometric=kind)) == 0
    assert off(tiff(scale * (255 - GREY), photometric="miniswhite"), IN_GREY) == 0


@pytest.mark.parametrize("orientation", STORED)
def test_a_deep_tiff_is_upright(orientation):
    assert off(tiff(STORED[orientation](TWELVE_BITS), [(274, "H", 1, orientation)])) == 0


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("HEIF", "RGB"), ("AVIF", "RGB"), ("TIFF", "CMYK")]
)
def test_a_sidecars_orientation_replaces_the_files_own(kind, mode, orientation):
    (exif := Image.Exif())[274] = 6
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
    channels[0, ..., :40], channels[1, ..., 120:] = 900, 30
    shown = np.asarray(decode(tiff(values, photometric="minisblack", **options)).image)
    assert shown[60, [20, 80, 140]].tolist() == [[0, 255, 0], [0, 0, 0], [255, 0, 255]]


def test_a_fourth_band_is_transparency_only_if_it_looks_it():
    infrared, cut_out = NOISE[:120, :, 0], np.where(np.arange(160) < 40, 0, np.full((120, 1), 255))
    assert off(tiff(np.dstack([RGB, infrared]), extrasamples=["unassalpha"])) == 0
    data = tiff(np.dstack([RGB, cut_out]).astype("u1"), extrasamples=["unassalpha"])
    assert off(data, np.where(cut_out[..., None], RGB, 255)) == 0


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"progressive": True}])
def test_a_jpeg_that_lost_its_last_few_percent_has_a_warning(options, padding):
    data = encoded(Image.fromarray(NOISE), "JPEG", **options)
    whole, cut = decode(data), decode(data[: int(0.97 * len(data))] + bytes(padding))
    assert (whole.warning, decode(data[:-2]).warning, decode(data + bytes(9)).warning) == (
        None,
    ) * 3
    assert "cut short" in cut.warning
    assert difference(np.asarray(cut.image)[:160], np.asarray(whole.image)[:160]) == 0
    with pytest.raises(UnreadableImageError, match="cut off"):
        decode(data[: len(data) // 2] + bytes(padding))


def test_no_cut_of_a_jpeg_passes_for_whole():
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
    monkeypatch.setattr(_picture, "eight_bit", lambda *_: np.empty(2**50, "u1"))
    with pytest.raises(NoMemoryError, match="too little memory"):
        decode(bmp)


@pytest.mark.parametrize("name", of_every_kind())
def test_a_huge_file_is_reduced_first_and_looks_the_same(name, monkeypatch):
    data = of_every_kind()[name]
    whole = decode(data, 8)
    monkeypatch.setattr(base, "HUGE_BYTES", 0)
    assert decode(data, 8).size == whole.size
    assert off(data, whole.image, max_side=8) < (60 if name == "fax.tif" else 12)


def test_huge_files_are_decoded_one_at_a_time(monkeypatch):
    company, met = threading.Barrier(2), []

    def waiting(image, step):
        try:
            met.append(company.wait(0.5) >= 0)
        except threading.BrokenBarrierError:
            met.append(False)
        return image

    monkeypatch.setattr(_picture, "eight_bit", waiting)
    monkeypatch.setattr(base, "HUGE_BYTES", 0)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(decode, [tiff(RGB)] * 2))
    assert met == [False, False]


def test_decoding_in_threads_leaves_warnings_on():
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(decode, [encoded(Image.fromarray(NOISE))] * 200))
    assert warnings.filters == before


def test_deep_grey_behind_a_thumbnail_is_no_raw():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, subifds=1, extratags=[(271, "s", 0, "Canon")])
        writer.write(257 * GREY.astype("u2"))
    assert off(file.getvalue(), IN_GREY) == 0


@pytest.mark.parametrize("order", "<>")
def test_sixteen_bits_of_inks_a_palette_or_lab(order):
    inks = 257 * np.moveaxis(np.dstack([255 - RGB, 0 * GREY]), 2, 0).astype("u2")
    assert off(tiff(inks, photometric="separated", planarconfig="separate", byteorder=order)) == 0
    colours, numbers = np.unique(RGB.reshape(-1, 3) // 8 * 8, axis=0, return_inverse=True)
    (palette := np.zeros((3, 2**16), "u2"))[:, : len(colours)] = 257 * colours.T.astype("u2")
    numbers = numbers.reshape(GREY.shape).astype("u2")
    assert off(tiff(numbers, photometric="palette", colormap=palette, byteorder=order)) < 4
    lab = np.round(rgb2lab(RGB) * [2.55, 1, 1]).astype(int)
    by_pillow = Image.open(io.BytesIO(tiff(lab.astype("u1"), photometric="cielab"))).convert("RGB")
    assert off(tiff(256 * lab.astype("u2"), photometric="cielab", byteorder=order), by_pillow) == 0
    assert off(tiff(RGB, compression="jpeg", bigtiff=True, byteorder=order)) < 4


@pytest.mark.parametrize("opaque", [4095, 65535])
@pytest.mark.parametrize(
    "write", [imagecodecs.png_encode, lambda values: tiff(values, extrasamples=["unassalpha"])]
)
def test_what_is_transparent_does_not_set_the_range(write, opaque):
    values, truth = np.dstack([TWELVE_BITS, np.full(GREY.shape, opaque, "u2")]), RGB.copy()
    values[:, 120:], truth[:, 120:] = (65535, 65535, 65535, 0), 255
    assert off(write(values), truth) == 0


def test_a_hot_pixel_does_not_hide_faint_spots_on_a_flat_ground():
    values = np.zeros((500, 500), "u2")
    values[:15, :15], values[99, 99] = np.linspace(100, 200, 15), 65535
    assert np.asarray(decode(tiff(values)).image)[7, 14].tolist() == [255] * 3
