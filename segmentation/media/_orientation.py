"""The eight orientations of EXIF: turning pixels and points, and reading one from XMP."""

from contextlib import suppress

import numpy as np
from lxml import etree
from PIL import Image

# What shows stored pixels upright, and the same for (x, y) about the centre.
TURNS = {
    1: (None, [[1, 0], [0, 1]]),
    2: (Image.Transpose.FLIP_LEFT_RIGHT, [[-1, 0], [0, 1]]),
    3: (Image.Transpose.ROTATE_180, [[-1, 0], [0, -1]]),
    4: (Image.Transpose.FLIP_TOP_BOTTOM, [[1, 0], [0, -1]]),
    5: (Image.Transpose.TRANSPOSE, [[0, 1], [1, 0]]),
    6: (Image.Transpose.ROTATE_270, [[0, -1], [1, 0]]),
    7: (Image.Transpose.TRANSVERSE, [[0, -1], [-1, 0]]),
    8: (Image.Transpose.ROTATE_90, [[0, 1], [-1, 0]]),
}
NAMES = {"rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "t": "http://ns.adobe.com/tiff/1.0/"}
IN_XMP = "string((//rdf:RDF/*/@t:Orientation | //rdf:RDF/*/t:Orientation)[1])"


def turn_between(old: int, new: int) -> int:
    """Return the turn from a picture shown in one orientation to the same in another.

    >>> turn_between(6, 6), turn_between(6, 1), turn_between(6, 8)
    (1, 8, 3)
    """
    wanted = (np.array(TURNS[new][1]) @ np.transpose(TURNS[old][1])).tolist()
    return next(turn for turn, (_, matrix) in TURNS.items() if matrix == wanted)


def turn_image(image: Image.Image, turn: int) -> Image.Image:
    return image if (method := TURNS[turn][0]) is None else image.transpose(method)


def turn_points(points: np.ndarray, turn: int) -> np.ndarray:
    """Turn rows of (x, y), in fractions of the picture."""
    return np.asarray((points - 0.5) @ np.transpose(TURNS[turn][1]) + 0.5)


def valid_orientation(value: object) -> int | None:
    return next((one for one in TURNS if str(value).strip() == str(one)), None)


def xmp_orientation(data: bytes) -> int | None:
    """Return the orientation that a sidecar gives, if it can be read and gives one."""
    with suppress(etree.LxmlError):
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
        return valid_orientation(root.xpath(IN_XMP, namespaces=NAMES))
    return None
