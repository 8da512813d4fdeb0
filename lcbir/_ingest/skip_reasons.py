"""Telling images and clips from other files, as far as that can be done without decoding them.

The decoders themselves, and so the image formats that lcbir reads, are in `segmentation.media`.
"""

import re

from lcbir._core.files import MAX_BYTES_IN_MEMORY, MAX_FILE_BYTES, Content, explain_read_error
from lcbir._core.siblings import CLIP_EXTENSIONS, get_extension
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipKind, SkipReason
from segmentation.media import EXTENSIONS, SIGNATURE_BYTES, looks_like_image

# A file with such a name was meant as an image, so the user is told if it cannot be read.
IMAGE_EXTENSIONS = EXTENSIONS | {"jp2"}
UNSUPPORTED_VIDEO_EXTENSIONS = frozenset("ari braw crm dv mxf ogv r3d rm rmvb vob".split())
# How an MP4 or MOV, an AVI, and an MKV or WebM begin.
CLIP_SIGNATURE = re.compile(rb".{4}ftyp(isom|mp4|qt|avc|3gp)|RIFF.{4}AVI |\x1aE\xdf\xa3", re.DOTALL)
# A transport stream has this byte at the start of each packet. Other .ts files are TypeScript.
TRANSPORT_PACKETS = re.compile(rb"(G.{187}){4}|(G.{191}){4}", re.DOTALL)
CLIP_HEADER_BYTES = 1024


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


def holds_clip(file: SourceFile) -> bool:
    """Tell whether a file is meant as a clip, or is one under the name of an image."""
    extension = get_extension(file.label)
    if not (file.is_named or extension in CLIP_EXTENSIONS or extension in IMAGE_EXTENSIONS):
        return False
    try:
        with file.open() as stream:
            header = stream.read(CLIP_HEADER_BYTES)
    except Exception:  # `read_if_image` tells why
        return False
    if not header or looks_like_image(header[:SIGNATURE_BYTES]):
        return False
    if extension == "ts" and TRANSPORT_PACKETS.search(header):
        return True
    return extension in CLIP_EXTENSIONS - {"ts"} or bool(CLIP_SIGNATURE.match(header))


def _classify_non_image(file: SourceFile, is_empty: bool) -> SkipReason:
    extension = get_extension(file.label)
    if extension in UNSUPPORTED_VIDEO_EXTENSIONS:
        return SkipReason(SkipKind.VIDEO)
    if extension == "zip":
        return SkipReason(SkipKind.FAILED, "a zip among other files; add it by itself")
    if extension == "xmp":
        return SkipReason(SkipKind.SIDECAR)
    if extension not in IMAGE_EXTENSIONS | CLIP_EXTENSIONS - {"ts"} and not file.is_named:
        return SkipReason(SkipKind.NOT_AN_IMAGE)
    if is_empty:
        return SkipReason(SkipKind.FAILED, "the file is empty")
    return SkipReason(SkipKind.FAILED, "not an image in a supported format; save it as JPEG or PNG")
