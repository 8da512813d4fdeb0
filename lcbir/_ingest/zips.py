"""The files in a zip."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath

from lcbir._core.paths import display_path
from lcbir._core.reports import AddReport
from lcbir._ingest.source_files import SourceFile, is_clutter

MAX_ZIP_BYTES = 200 * 2**30
MAX_ZIP_MEMBERS = 500_000
# Photos hardly compress, and even scans in bulk stay far below this; zip bombs reach 1,000.
MAX_ZIP_RATIO, ZIP_RATIO_FROM = 200, 2**30
ENCRYPTED, UTF_8_NAME = 0x1, 0x800
KNOWN_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA


def members(path: Path, label: str, archives: ExitStack, report: AddReport) -> Iterator[SourceFile]:
    """Note in `report` what cannot be read. The zip stays open until `archives` closes."""
    try:
        archive = archives.enter_context(zipfile.ZipFile(path))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        report.skipped.append((label, f"not a readable zip ({error}); make the zip again"))
        return
    listed = archive.infolist()
    unpacked = sum(member.file_size for member in listed)
    limit = min(MAX_ZIP_BYTES, max(ZIP_RATIO_FROM, MAX_ZIP_RATIO * path.stat().st_size))
    if len(listed) > MAX_ZIP_MEMBERS or unpacked > limit:
        reason = (
            f"{len(listed):,} members and {unpacked:,} bytes unpacked is over the limit of "
            f"{MAX_ZIP_MEMBERS:,} members or {limit:,} bytes; unpack it and add the folder"
        )
        report.skipped.append((label, reason))
        return
    for member in listed:
        name = _member_name(member)
        if name.endswith("/") or is_clutter(name):
            continue
        where = f"{PurePosixPath(label).name}/{name}"
        if member.flag_bits & ENCRYPTED:
            reason = "protected by a password; unpack the zip and add the folder"
            report.skipped.append((where, reason))
        elif member.compress_type not in KNOWN_METHODS:
            reason = (
                "packed by a method that lcbir lacks, such as the Deflate64 of Windows' large "
                "zips; unpack the zip and add the folder"
            )
            report.skipped.append((where, reason))
        else:
            yield SourceFile(where, partial(archive.open, member), member.file_size)


def _member_name(member: zipfile.ZipInfo) -> str:
    """Read Windows separators, and the UTF-8 names that macOS does not flag as such."""
    name = member.filename
    if not member.flag_bits & UTF_8_NAME:
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    return display_path(name).replace("\\", "/")
