"""An export's files: their names, and writing them as a folder or a zip."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lcbir._core.files import Content, read_bytes
from lcbir._exchange.output import is_one_file, open_output_file, open_output_folder


class OutputFile(NamedTuple):
    """A file's path within the export, and its content. A name that ends in "/" is a folder."""

    name: str
    content: Content = b""


def write_single_file(out: Path, files: Iterable[OutputFile]) -> None:
    """Write the one file of an export, whatever it calls itself, to `out`."""
    (only,) = files
    with open_output_file(out) as file:
        file.write(read_bytes(only.content))


def write_folder(out: Path, files: Iterable[OutputFile]) -> None:
    """Write files as a folder, or as a zip if `out` names one."""
    if is_one_file(out):
        _write_zip(out, files)
        return
    with open_output_folder(out) as folder:
        for name, content in files:
            (folder / name.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, folder / name)
            elif not name.endswith("/"):
                (folder / name).write_bytes(content)


def make_text_file(name: str, lines: Iterable[str]) -> list[OutputFile]:
    """Return a text file, or none if there are no lines."""
    content = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    return [OutputFile(name, content)] if content else []


class UniqueStems:
    """Tells files of one name apart, even on a disk that ignores case.

    >>> stems = UniqueStems(["index"])
    >>> [stems.claim(stem) for stem in ("a", "A", "a (2)", "Index")]
    ['a', 'A (2)', 'a (2) (2)', 'Index (2)']
    """

    def __init__(self, reserved: Iterable[str]) -> None:
        self._uses = Counter(reserved)

    def claim(self, stem: str) -> str:
        """Return the stem, with a number if it has been claimed before."""
        unique = stem
        while unique.casefold() in self._uses:
            self._uses[stem.casefold()] += 1
            unique = f"{stem} ({self._uses[stem.casefold()]})"
        self._uses[unique.casefold()] = 1
        return unique


def _write_zip(out: Path, files: Iterable[OutputFile]) -> None:
    with (
        open_output_file(out) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        for name, content in files:
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content)
