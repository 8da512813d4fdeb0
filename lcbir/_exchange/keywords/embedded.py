"""Starting a sidecar from the metadata inside its photo.

darktable and digiKam let a sidecar replace what the photo holds, so an empty one would hide the
photo's keywords, rating and captions.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL.ExifTags import Base

from lcbir._core.errors import LcbirError
from lcbir._core.files import translate_read_errors
from lcbir._exchange.keywords.xmp import FLAT, HIERARCHIES, Sidecar
from mil.datasets import decode_text
from segmentation.media import Metadata, read_metadata

# These properties describe the file and not the photo. In a sidecar they would apply its edits a
# second time, or overrule a later correction of its date or orientation.
FILE_PROPERTIES = re.compile(
    r"\{http://ns\.adobe\.com/(tiff|camera-raw[\w-]*|xap/1\.0/mm|xmp/note|hdr-gain-map)/.*"
    r"|\{http://ns\.google\.com/photos/.*"
    r"|\{http://darktable\.sf\.net/\}(?!colorlabels).*"
    r"|.*\}(DateTimeOriginal|DateTimeDigitized|DateCreated|CreateDate|ModifyDate|Thumbnails)"
)
# The characters that XML cannot hold.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
IPTC_KEYWORDS = 25
# Windows writes its tags in UTF-16, and separates several values by semicolons.
WINDOWS_TAGS = Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords


class Field(NamedTuple):
    """An XMP property and its kind of list, with the IPTC field and the EXIF tags that match it."""

    name: str
    kind: str
    iptc: int
    exif: Sequence[int] = ()


FIELDS = (
    Field("dc:title", "Alt", 5, [Base.XPTitle]),
    Field("dc:description", "Alt", 120, [Base.ImageDescription, Base.XPComment]),
    Field("dc:creator", "Seq", 80, [Base.Artist, Base.XPAuthor]),
    Field("dc:rights", "Alt", 116, [Base.Copyright]),
)


def copy_embedded_metadata(photo: Path, sidecar: Sidecar) -> None:
    """Give a sidecar what it lacks of a photo's XMP, IPTC and EXIF, in that order of preference."""
    with translate_read_errors(photo), photo.open("rb") as file:
        metadata = read_metadata(file)
    with suppress(LcbirError):  # no manager can read damaged XMP either
        embedded = Sidecar(metadata.xmp)
        sidecar.copy_missing(embedded, lambda tag: not FILE_PROPERTIES.fullmatch(tag))
        for name in (FLAT, *HIERARCHIES):
            sidecar.extend(name, embedded.read(name))
    sidecar.extend(FLAT, _read_iptc(metadata, IPTC_KEYWORDS))
    sidecar.extend(FLAT, _read_exif(metadata, Base.XPKeywords).split(";"))
    sidecar.complete_hierarchy()
    for name, kind, iptc, exif in FIELDS:
        texts = [*_read_iptc(metadata, iptc), *(_read_exif(metadata, tag) for tag in exif)]
        if not sidecar.read(name):
            sidecar.extend(name, list(filter(None, texts))[:1], kind)
    rating = metadata.exif.get(Base.Rating)
    if isinstance(rating, int) and not sidecar.has("xmp:Rating"):
        sidecar.set("xmp:Rating", str(rating))


def _read_iptc(metadata: Metadata, number: int) -> list[str]:
    return [_clean(decode_text(value)) for value in metadata.iptc.get(number, ())]


def _read_exif(metadata: Metadata, tag: int) -> str:
    value = metadata.exif.get(tag)
    if isinstance(value, bytes) and tag in WINDOWS_TAGS:
        return _clean(value.decode("utf-16-le", "replace"))
    if isinstance(value, str):  # Pillow takes the bytes for Latin-1, though most are UTF-8
        value = value.encode("latin-1", "replace")
    return _clean(decode_text(value.replace(b"\0", b" "))) if isinstance(value, bytes) else ""


def _clean(text: str) -> str:
    return NOT_XML.sub("", text).strip()
