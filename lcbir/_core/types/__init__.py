"""The plain values that the folders of lcbir hand to each other.

`lcbir` exports some of them, so these modules import numerical libraries only inside functions.
That keeps `lcbir --help` quick.
"""

from lcbir._core.types.marks import OUTLINE, Box, Mark, Object, ObjectSource, check_box, make_mark
from lcbir._core.types.photos import IMAGE_ID, Location, Photo, Upload
from lcbir._core.types.settings import Settings, Threshold

__all__ = [
    "IMAGE_ID",
    "OUTLINE",
    "Box",
    "Location",
    "Mark",
    "Object",
    "ObjectSource",
    "Photo",
    "Settings",
    "Threshold",
    "Upload",
    "check_box",
    "make_mark",
]
