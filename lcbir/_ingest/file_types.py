"""What a found file turns out to be, as far as can be told without decoding it."""

from contextlib import suppress

from lcbir._core.files import MAX_BYTES_IN_MEMORY, MAX_FILE_BYTES, Content, explain_read_error
from lcbir._core.siblings import SIDECAR_BYTES, file_extension
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipReason
from lcbir._workers.passes import TransientReason
from segmentation.media import EXTENSIONS, looks_like_image, xmp_orientation

# A file with such a name was meant as an image, so the user is told if it cannot be read.
IMAGE = EXTENSIONS | {"jp2"}
VIDEO = set("3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv".split())


def read(found: SourceFile) -> Content | SkipReason:
    kind = file_extension(found.label)
    try:
        with found.open() as file:
            image = looks_like_image(head := file.read(32))
            if image and found.size <= MAX_FILE_BYTES:
                large = found.size > MAX_BYTES_IN_MEMORY
                return found.local if found.local and large else head + file.read(found.size)
    except Exception as error:  # a damaged zip member fails in a dozen ways
        return SkipReason("skipped", TransientReason(explain_read_error(error)))
    if image:
        return SkipReason("skipped", "over the limit of 1 GB; save it smaller")
    if kind in VIDEO:
        return SkipReason("unsupported")
    if kind == "zip":
        return SkipReason("skipped", "a zip among other files; add it by itself")
    if kind == "xmp":
        return SkipReason("sidecars")
    if kind in IMAGE or found.named:
        what = "not an image in a supported format; save it as JPEG or PNG"
        return SkipReason("skipped", what if head else "the file is empty")
    return SkipReason("ignored")


def orientation_of(found: SourceFile) -> int | None:
    """Return what its sidecar says, if it has one that can be read."""
    if found.sidecar:
        with suppress(Exception), found.sidecar.open() as file:
            return xmp_orientation(file.read(SIDECAR_BYTES))
    return None
