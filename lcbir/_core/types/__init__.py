"""The plain values that the folders of lcbir hand to each other.

`lcbir` exports some of them, so these modules import numerical libraries only inside functions.
That keeps `lcbir --help` quick.
"""

from lcbir._core.paths import IMAGE_ID
from lcbir._core.types.marks import (
    MIN_DETECTION_SCORE,
    NO_FEEDBACK,
    OUTLINE,
    Box,
    Feedback,
    Mark,
    Mistake,
    Object,
    ObjectSource,
    Span,
    check_box,
    make_mark,
)
from lcbir._core.types.photos import (
    ClipPart,
    KeptFrame,
    Location,
    Photo,
    Upload,
    hash_clip,
)
from lcbir._core.types.reading import QueryPart, Reading
from lcbir._core.types.settings import Settings, Threshold

__all__ = [
    "IMAGE_ID",
    "MIN_DETECTION_SCORE",
    "NO_FEEDBACK",
    "OUTLINE",
    "Box",
    "ClipPart",
    "Feedback",
    "KeptFrame",
    "Location",
    "Mark",
    "Mistake",
    "Object",
    "ObjectSource",
    "Photo",
    "QueryPart",
    "Reading",
    "Settings",
    "Span",
    "Threshold",
    "Upload",
    "check_box",
    "hash_clip",
    "make_mark",
]
