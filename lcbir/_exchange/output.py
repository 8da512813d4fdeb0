"""Where an export may be written, and getting it there whole or not at all."""

import os
import shutil
import socket
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import psutil

from lcbir._core.errors import LcbirError
from lcbir._core.files import MAX_BYTES_IN_MEMORY, stage_atomically
from lcbir._core.paths import PathLike, parse_path
from lcbir._core.private_folders import find_private_folder
from lcbir._core.siblings import get_extension
from lcbir._storage.store import is_collection_file
from segmentation.media import SIGNATURE_BYTES, looks_like_image

STDOUT = Path("-")
# An export is staged under a hidden name. Its prefix tells a later export what a killed one left:
# something to delete, or a whole folder whose files only have to be moved into place.
UNFINISHED = ".unfinished-export-"
FINISHED = ".finished-export-"
# The name also holds the machine and the process, since a folder may be on a shared drive.
HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"


def parse_output(out: PathLike) -> Path:
    """Return the path to write to, or `STDOUT` for "-"."""
    return STDOUT if out == "-" else parse_path(out)


def is_one_file(out: Path) -> bool:
    """Tell whether many files would go there as a zip."""
    return out.suffix.lower() == ".zip" or _is_stream(out)


def check_output(out: Path, overwrite: bool, one_file: bool) -> None:
    """Raise unless an export may be written there. It clears up after killed exports first."""
    if _is_stream(out):
        return
    real = Path(os.path.realpath(out))
    one_file = one_file or is_one_file(out)
    if one_file and get_extension(out.name) in ("xlsx", "xls", "ods"):
        raise LcbirError(
            f"lcbir writes no workbooks: name {out.with_suffix('.csv')}, and open that."
        )
    if is_collection_file(real) or (real.is_file() and _is_irreplaceable(real)):
        raise LcbirError(
            f"{out} is a photo, a sidecar or part of a collection, which no export replaces: name "
            "another."
        )
    if folder_name := find_private_folder(real.parent):
        raise LcbirError(f"{out} lies in {folder_name}, which is another program's: name another.")
    for folder in (real, real.parent):
        _recover_killed_exports(folder)
    if real.is_dir():
        # Not even with `overwrite`: a folder may hold originals, or labels that contradict these.
        if any(not path.name.startswith(UNFINISHED) for path in real.iterdir()):
            raise LcbirError(
                f"{out} exists already and is not empty: name a new folder, as none is replaced."
            )
        if one_file:
            raise LcbirError(f"{out} is a folder: name a file to write.")
    if real.is_file() and not one_file:
        raise LcbirError(f"{out} exists already and is a file: name a new folder, or a .zip.")
    if real.is_file() and not overwrite:
        raise LcbirError(f"{out} exists already: choose another name, or ask to overwrite it.")


@contextmanager
def open_output_file(out: Path) -> Iterator[IO[bytes]]:
    """Yield a file that has no name until it is whole, so that even a kill leaves nothing."""
    real = None if _is_stream(out) else Path(os.path.realpath(out))
    if real:
        real.parent.mkdir(parents=True, exist_ok=True)
    with SpooledTemporaryFile(MAX_BYTES_IN_MEMORY, dir=str(real.parent) if real else None) as file:
        yield file
        file.seek(0)
        if real:
            with (
                stage_atomically(real, durable=True, temporary_name=_make_staging_name()) as staged,
                staged.open("wb") as copy,
            ):
                shutil.copyfileobj(file, copy)
        elif out == STDOUT:
            sys.stdout.flush()
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with out.open("ab") as stream:
                shutil.copyfileobj(file, stream)


@contextmanager
def open_output_folder(out: Path) -> Iterator[Path]:
    """Yield a hidden folder, whose contents then become those of `out`."""
    real = Path(os.path.realpath(out))
    # A folder that is there already may be a drive's root, which cannot be replaced.
    staged = (real if real.is_dir() else real.parent) / _make_staging_name()
    try:
        staged.mkdir(parents=True)
        yield staged
        if staged.parent == real:
            _move_contents_up(staged.rename(real / staged.name.replace(UNFINISHED, FINISHED)))
        else:
            staged.rename(real)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _make_staging_name() -> str:
    return f"{UNFINISHED}{HOST}-{uuid.uuid4().hex[:8]}-{os.getpid()}"


def _recover_killed_exports(folder: Path) -> None:
    """Delete or complete what this machine's killed exports left."""
    with suppress(OSError, ValueError):
        for path in folder.glob(f".*finished-export-{HOST}-*"):
            if psutil.pid_exists(int(path.name.rpartition("-")[2])):
                continue
            if path.name.startswith(FINISHED):
                _move_contents_up(path)
            elif path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _move_contents_up(folder: Path) -> None:
    """Move a folder's files to its parent, or unhide it if one of their names is taken there."""
    paths = list(folder.iterdir())
    if any(os.path.lexists(folder.parent / path.name) for path in paths):
        folder.rename(folder.with_name(folder.name.replace(FINISHED, "export-")))
        return
    for path in paths:
        path.rename(folder.parent / path.name)
    folder.rmdir()


def _is_stream(out: Path) -> bool:
    """Tell standard output, a pipe or a device from what can be replaced."""
    if out == STDOUT or out == Path("/dev/stdout") or out.match("/proc/*/fd/*"):
        return True
    return out.is_fifo() or out.is_char_device()


def _is_irreplaceable(path: Path) -> bool:
    """Tell whether a file is a photo, a sidecar or a database."""
    if get_extension(path.name) == "xmp":
        return True
    with suppress(OSError), path.open("rb") as file:
        head = file.read(SIGNATURE_BYTES)
        return looks_like_image(head) or head.startswith(b"SQLite format")
    return False
