"""What a found file turns out to be, as far as can be told without decoding it."""

from contextlib import suppress

from lcbir._core.files import HELD_BYTES, MAX_FILE_BYTES, Content, why_unreadable
from lcbir._core.siblings import SIDECAR_BYTES, kind_of
from lcbir._ingest.source_files import Found
from lcbir._storage.ignored_files import Verdict
from lcbir._workers.passes import Passing
from segmentation.media import EXTENSIONS, looks_like_image, xmp_orientation

# A file with such a name was meant as an image, so the user is told if it cannot be read.
IMAGE = EXTENSIONS | {"jp2"}
VIDEO = set("3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv".split())


def read(found: Found) -> Content | Verdict:
    kind = kind_of(found.label)
    try:
        with found.open() as file:
            image = looks_like_image(head := file.read(32))
            if image and found.size <= MAX_FILE_BYTES:
                large = found.size > HELD_BYTES
                return found.local if found.local and large else head + file.read(found.size)
    except Exception as error:  # a damaged zip member fails in a dozen ways
        return Verdict("skipped", Passing(why_unreadable(error)))
    if image:
        return Verdict("skipped", "over the limit of 1 GB; save it smaller")
    if kind in VIDEO:
        return Verdict("unsupported")
    if kind == "zip":
        return Verdict("skipped", "a zip among other files; add it by itself")
    if kind == "xmp":
        return Verdict("sidecars")
    if kind in IMAGE or found.named:
        what = "not an image in a supported format; save it as JPEG or PNG"
        return Verdict("skipped", what if head else "the file is empty")
    return Verdict("ignored")


def orientation_of(found: Found) -> int | None:
    """Return what its sidecar says, if it has one that can be read."""
    if found.sidecar:
        with suppress(Exception), found.sidecar.open() as file:
            return xmp_orientation(file.read(SIDECAR_BYTES))
    return None
