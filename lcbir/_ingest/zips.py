"""Listing the files in a zip, within limits that keep a zip bomb out."""

import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from lcbir._core.paths import display_path
from lcbir._core.private_folders import is_clutter
from lcbir._core.reports import AddReport
from lcbir._ingest.source_files import SourceFile

# No zip may unpack to more than this.
MAX_ZIP_BYTES = 200 * 2**30
# Nor may it list more files and folders than this.
MAX_ZIP_MEMBERS = 500_000
# The most that a zip may grow by unpacking. Photos hardly compress, and even scans in bulk stay
# far below this; zip bombs reach 1,000.
MAX_ZIP_RATIO = 200
# A zip may unpack to this much, whatever its ratio.
ALWAYS_ALLOWED_BYTES = 2**30

# Bits of a member's flags, from the zip format.
ENCRYPTED_FLAG = 0x1
UTF_8_NAME_FLAG = 0x800
SUPPORTED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def list_zip_members(
    path: Path, label: str, open_zips: ExitStack, report: AddReport
) -> list[SourceFile]:
    """Return the files in a zip, and note in `report` what cannot be read.

    The zip stays open until `open_zips` closes.
    """
    try:
        archive = open_zips.enter_context(zipfile.ZipFile(path))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        report.skipped.append((label, f"not a readable zip ({error}); make the zip again"))
        return []
    if reason := _explain_if_too_large(archive.infolist(), path.stat().st_size):
        report.skipped.append((label, reason))
        return []
    files = []
    for member in archive.infolist():
        name = _decode_name(member)
        if name.endswith("/") or is_clutter(name):
            continue
        member_label = f"{PurePosixPath(label).name}/{name}"
        if reason := _explain_if_unreadable(member):
            report.skipped.append((member_label, reason))
        else:
            files.append(SourceFile(member_label, partial(archive.open, member), member.file_size))
    return files


def _explain_if_too_large(members: list[zipfile.ZipInfo], packed_bytes: int) -> str | None:
    unpacked_bytes = sum(member.file_size for member in members)
    limit = min(MAX_ZIP_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_ZIP_RATIO * packed_bytes))
    if len(members) <= MAX_ZIP_MEMBERS and unpacked_bytes <= limit:
        return None
    return (
        f"{len(members):,} members and {unpacked_bytes:,} bytes unpacked is over the limit of "
        f"{MAX_ZIP_MEMBERS:,} members or {limit:,} bytes; unpack it and add the folder"
    )


def _explain_if_unreadable(member: zipfile.ZipInfo) -> str | None:
    if member.flag_bits & ENCRYPTED_FLAG:
        return "protected by a password; unpack the zip and add the folder"
    if member.compress_type not in SUPPORTED_METHODS:
        return (
            "packed by a method that lcbir lacks, such as the Deflate64 of Windows' large zips; "
            "unpack the zip and add the folder"
        )
    return None


def _decode_name(member: zipfile.ZipInfo) -> str:
    """Return a member's name, minding Windows' separators and macOS's unflagged UTF-8."""
    name = member.filename
    if not member.flag_bits & UTF_8_NAME_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return display_path(name).replace("\\", "/")
