"""Telling images from other files, as far as that can be done without decoding them.

The decoders themselves, and so the image formats that lcbir reads, are in `segmentation.media`.
"""

from lcbir._core.files import MAX_BYTES_IN_MEMORY, MAX_FILE_BYTES, Content, explain_read_error
from lcbir._core.siblings import get_extension
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipKind, SkipReason
from segmentation.media import EXTENSIONS, SIGNATURE_BYTES, looks_like_image

# A file with such a name was meant as an image, so the user is told if it cannot be read.
IMAGE_EXTENSIONS = EXTENSIONS | {"jp2"}
VIDEO_EXTENSIONS = frozenset("3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv".split())


def read_if_image(file: SourceFile) -> Content | SkipReason:
    """Return a file's content if it begins like an image, or else the reason to skip it."""
    try:
        with file.open() as stream:
            header = stream.read(SIGNATURE_BYTES)
            if not looks_like_image(header):
                return _classify_non_image(file, is_empty=not header)
            if file.size > MAX_FILE_BYTES:
                return SkipReason(SkipKind.FAILED, "over the limit of 1 GB; save it smaller")
            if file.local_path and file.size > MAX_BYTES_IN_MEMORY:
                return file.local_path
            return header + stream.read(file.size)
    except Exception as error:  # a damaged zip member fails in a dozen ways
        return SkipReason(SkipKind.FAILED, explain_read_error(error), is_transient=True)


def _classify_non_image(file: SourceFile, is_empty: bool) -> SkipReason:
    extension = get_extension(file.label)
    if extension in VIDEO_EXTENSIONS:
        return SkipReason(SkipKind.VIDEO)
    if extension == "zip":
        return SkipReason(SkipKind.FAILED, "a zip among other files; add it by itself")
    if extension == "xmp":
        return SkipReason(SkipKind.SIDECAR)
    if extension not in IMAGE_EXTENSIONS and not file.is_named:
        return SkipReason(SkipKind.NOT_AN_IMAGE)
    if is_empty:
        return SkipReason(SkipKind.FAILED, "the file is empty")
    return SkipReason(SkipKind.FAILED, "not an image in a supported format; save it as JPEG or PNG")
