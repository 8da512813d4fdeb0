"""The two kinds of format, and how each is put on disk: as one file, or as a folder or a zip."""

import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from lcbir._errors import LcbirError, disk_errors
from lcbir._export.entries import COLUMNS, Entry
from lcbir._util.files import whole_file, write_whole
from lcbir._util.paths import safe_name
from lcbir._util.progress import Progress
from lcbir._util.spreadsheet import csv_bytes
from segmentation.media import UnreadableImageError

File = tuple[str, bytes]
Skipped = list[tuple[str, str]]
QUALITY = 95


@dataclass(frozen=True)
class Format(ABC):
    """A download is named after its search, with `ending` added."""

    name: str
    title: str
    ending: str

    def export(
        self, entries: Sequence[Entry], label: str, out: Path, overwrite: bool, progress: Progress
    ) -> Skipped:
        """Write, and return the name and reason of each image whose file could not be read."""
        with disk_errors():
            # Not even when asked: a folder may hold originals, or labels that contradict these.
            if out.is_dir() and any(out.iterdir()):
                raise LcbirError(
                    f"{out} exists already and is not empty: name a new folder or file."
                )
            if out.is_file() and not overwrite:
                raise LcbirError(
                    f"{out} exists already: choose another name, or ask to overwrite it."
                )
            return self._write(entries, label, out, progress)

    @abstractmethod
    def _write(
        self, entries: Sequence[Entry], label: str, out: Path, progress: Progress
    ) -> Skipped: ...


@dataclass(frozen=True)
class Document(Format):
    """`render(entries, label)` gives the one file."""

    render: Callable[[Sequence[Entry], str], bytes]

    def _write(
        self, entries: Sequence[Entry], label: str, out: Path, progress: Progress
    ) -> Skipped:
        write_whole(_not_a_folder(out), self.render(entries, label))
        return []


@dataclass(frozen=True)
class Folder(Format):
    """`files(entry, unused stem)` gives an image's files, and `shared(label)` any others."""

    files: Callable[[Entry, str], Iterable[File]]
    shared: Callable[[str], Iterable[File]] = lambda label: ()

    def _write(
        self, entries: Sequence[Entry], label: str, out: Path, progress: Progress
    ) -> Skipped:
        skipped: Skipped = []
        files = self._all_files(entries, label, skipped, progress)
        if out.suffix.lower() == ".zip":
            with (
                whole_file(_not_a_folder(out)) as partial,
                zipfile.ZipFile(partial, "w") as archive,
            ):
                for name, data in files:
                    archive.writestr(name, data)
        else:
            for name, data in files:
                write_whole(out / name, data)
        return skipped

    def _all_files(
        self, entries: Sequence[Entry], label: str, skipped: Skipped, progress: Progress
    ) -> Iterator[File]:
        """Yield each entry's files, and then a table that says which came from where."""
        rows, taken = [], {"index", "skipped"}
        for done, entry in enumerate(entries):
            progress("Exporting", done, len(entries))
            stem = _unused(PurePosixPath(safe_name(entry.name)).stem, taken)
            try:
                files = list(self.files(entry, stem))
            except (LcbirError, UnreadableImageError) as error:
                skipped.append((entry.photo.place.label, str(error)))
                continue
            yield from files
            rows.append({"file": files[0][0] if files else None} | entry.row())
        yield "index.csv", csv_bytes(rows, ["file", *COLUMNS])
        yield from self.shared(label)
        if skipped:
            yield "skipped.txt", "".join(f"{reason}\n" for _, reason in skipped).encode()


def _not_a_folder(path: Path) -> Path:
    if path.is_dir():
        raise LcbirError(f"{path} is a folder: name a file to write.")
    return path


def _unused(stem: str, taken: set[str]) -> str:
    """Tell files of one name apart, even on a disk that ignores case."""
    options = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
    stem = next(option for option in options if option.casefold() not in taken)
    taken.add(stem.casefold())
    return stem
