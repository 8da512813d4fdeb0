"""Image files of the less ordinary kinds, drawn from one scene."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image

from tests.helpers import encoded, painting


def _paint_scene():
    """Return a painting that holds black and white, so that stretching it changes nothing."""
    pixels = np.array(painting(0, disc=True))
    pixels[:12, :20] = 0
    pixels[-12:, :20] = 255
    return pixels


RGB = _paint_scene()
GREY = np.asarray(Image.fromarray(RGB).convert("L"))
STORED = {  # what a camera writes for each EXIF orientation, from the standard's table
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def difference(first, second):
    """Return the mean absolute difference of two images."""
    return np.abs(np.asarray(first).astype(int) - np.asarray(second)).mean()


def linear(pixels):
    """Return 8-bit sRGB as linear light from 0 to 1."""
    value = pixels / 255
    return np.where(value < 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def oriented(image, orientation, kind):
    """Return a file that shows `image` upright once its EXIF orientation is applied."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(Image.fromarray(STORED[orientation](np.asarray(image))), kind, exif=exif)


def tiff(values, tags=(), **options):
    """Return a TIFF file of an array. `tags` and `options` are tifffile's."""
    options.setdefault("photometric", "rgb" if values.shape[-1] in (3, 4) else "minisblack")
    file = io.BytesIO()
    tifffile.imwrite(file, values, extratags=list(tags), **options)
    return file.getvalue()


def dng(pixels=RGB, orientation=1, preview=None):
    """Return a Bayer mosaic whose colours are sRGB's, behind a `preview` or else a thumbnail."""
    light = linear(STORED[orientation](pixels))
    y, x = np.indices(light.shape[:2])
    mosaic = np.round(16383 * light[y, x, y % 2 + x % 2]).astype("u2")
    xyz_to_srgb = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    camera_tags = [
        ("Make", "s", 0, "Maker"),
        ("Model", "s", 0, "Model"),
        ("Orientation", "H", 1, orientation),
        ("DateTime", "s", 0, "2021:03:04 05:06:07"),
        ("DNGVersion", "B", 4, (1, 4, 0, 0)),
        ("ColorMatrix1", "2i", 9, [n for value in xyz_to_srgb for n in (value, 10_000)]),
        ("AsShotNeutral", "2I", 3, [1] * 6),
        ("CalibrationIlluminant1", "H", 1, 21),
    ]
    sensor_tags = [
        ("CFARepeatPatternDim", "H", 2, (2, 2)),
        ("CFAPattern", "B", 4, (0, 1, 1, 2)),
        ("WhiteLevel", "I", 1, 16383),
    ]
    first_page = STORED[orientation](pixels[::4, ::4] if preview is None else preview)
    jpeg = {} if preview is None else {"compression": "jpeg", "rowsperstrip": len(first_page)}
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(
            first_page, subfiletype=1, subifds=1, extratags=camera_tags, metadata=None, **jpeg
        )
        writer.write(mosaic, photometric=32803, subfiletype=0, extratags=sensor_tags, metadata=None)
    return file.getvalue()


def sony_ycbcr(orientation=1):
    """Return the scene laid out as Sony's lossless M and S files are: linear YCbCr in tiles."""
    light = 1024 + 15000 * linear(STORED[orientation](RGB))
    luma = light @ [0.299, 0.587, 0.114]
    chroma = [16384 + (light[..., 2] - luma) / 1.772, 16384 + (light[..., 0] - luma) / 1.402]
    samples = np.dstack([luma, *chroma]).round().astype("u2")
    padded = np.pad(samples, [(0, -side % 64) for side in samples.shape[:2]] + [(0, 0)])
    tiles = (
        imagecodecs.jpeg8_encode(tile.copy(), lossless=True, predictor=1, bitspersample=16)
        for row in np.split(padded, len(padded) // 64)
        for tile in np.split(row, row.shape[1] // 64, axis=1)
    )
    tags = [
        ("Make", "s", 0, "SONY"),
        ("Model", "s", 0, "ILCE-1"),
        ("Orientation", "H", 1, orientation),
        ("DateTime", "s", 0, "2021:03:04 05:06:07"),
    ]
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        options = {"compression": "jpeg", "metadata": None}
        preview = STORED[orientation](RGB)
        writer.write(
            preview, subfiletype=1, subifds=1, extratags=tags, rowsperstrip=len(preview), **options
        )
        layout = {"shape": samples.shape, "dtype": "u2", "tile": (64, 64), "subsampling": (1, 1)}
        writer.write(tiles, photometric="ycbcr", subfiletype=0, **layout, **options)
    file.seek(0)
    # LibRaw knows Sony's layout by a pointer to the first tile, from which it takes the bit depth.
    page = tifffile.TiffFile(file).pages.first.pages[0]
    pointer = struct.pack("<HHII", 0x0201, 4, 1, page.dataoffsets[0])
    for tag, entry in (("BitsPerSample", b"\xff\xff"), ("ResolutionUnit", pointer)):
        file.seek(page.tags[tag].offset)
        file.write(entry)
    return file.getvalue() + bytes(200_000)  # LibRaw reads past the end of a file this small


def hdr_signal(transfer):
    """Return the scene in BT.2020, with its white at 203 cd/m², by BT.2100."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = 203 * linear(RGB) @ np.transpose(to_2020)
    if transfer == 16:
        power = (light / 10_000) ** (2610 / 16384)
        signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        luminance = (light @ [0.2627, 0.6780, 0.0593] / 1000).clip(1e-9)[..., None]
        scene = light / 1000 * luminance ** (-0.2 / 1.2)
        upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return signal


def hdr(kind, transfer):
    """Return the scene as a file of high dynamic range."""
    signal = hdr_signal(transfer)
    if kind == "avif":
        values = np.round(1023 * signal).astype("u2")
        return imagecodecs.avif_encode(
            values, 95, bitspersample=10, primaries=9, transfer=transfer, matrix=9
        )
    picture = pillow_heif.from_bytes(
        "RGB;16", RGB.shape[1::-1], (65535 * signal).astype("u2").tobytes()
    )
    coding = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    file = io.BytesIO()
    picture.save(file, quality=95, chroma=444, full_range_flag=1, **coding)
    return file.getvalue()


def sidecar(orientation, as_element=False):
    """Return an XMP sidecar that gives an orientation, as an attribute or as an element."""
    if as_element:
        markup = f"><tiff:Orientation>{orientation}</tiff:Orientation>"
    else:
        markup = f' tiff:Orientation="{orientation}">'
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
        f'xmlns:tiff="http://ns.adobe.com/tiff/1.0/"{markup}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def xmp(markup):
    """Return an XMP packet with these properties, which may use the usual prefixes."""
    namespaces = {
        "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
        "darktable": "http://darktable.sf.net/",
        "dc": "http://purl.org/dc/elements/1.1/",
        "digiKam": "http://www.digikam.org/ns/1.0/",
        "exif": "http://ns.adobe.com/exif/1.0/",
        "lr": "http://ns.adobe.com/lightroom/1.0/",
        "photoshop": "http://ns.adobe.com/photoshop/1.0/",
        "tiff": "http://ns.adobe.com/tiff/1.0/",
        "xmp": "http://ns.adobe.com/xap/1.0/",
    }
    declarations = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in namespaces.items())
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declarations}>'
        f'<rdf:Description rdf:about="">{markup}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def with_iptc(jpeg, fields):
    """Return a JPEG with these pairs of a field's number and its bytes in its IPTC."""
    block = b"".join(b"\x1c\2" + struct.pack(">BH", n, len(text)) + text for n, text in fields)
    resource = b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(block)) + block
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", 2 + len(resource)) + resource + jpeg[2:]


def of_every_kind():
    """Return a small, valid file for each way of decoding."""
    small = Image.fromarray(RGB[::3, ::3])
    twelve_bits = 16 * RGB[::3, ::3].astype("u2")
    kinds = "JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF"
    return {kind.lower(): encoded(small, kind) for kind in kinds} | {
        "progressive.jpg": encoded(small, "JPEG", progressive=True),
        "12.jpg": imagecodecs.jpeg8_encode(twelve_bits, 90, bitspersample=12),
        "16.png": imagecodecs.png_encode(twelve_bits),
        "jxl": imagecodecs.jpegxl_encode(np.asarray(small), usecontainer=True),
        "dng": dng(RGB[::2, ::2]),
        "tiles.tif": tiff(twelve_bits, compression="lzw", predictor=True, tile=(16, 16)),
        "ome.tif": tiff(twelve_bits.transpose(2, 0, 1)[:2], ome=True, metadata={"axes": "CYX"}),
        "fax.tif": encoded(small.convert("1"), "TIFF", compression="group4"),
    }
