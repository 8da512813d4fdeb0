"""Finding the files in the folders, zips and uploads that the user adds: the *sources*."""

import os
import stat
from collections import deque
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from lcbir._core.files import explain_read_error, make_file_signature
from lcbir._core.paths import DATABASE, PathLike, display_path, is_allowed
from lcbir._core.private_folders import EXPORT_TABLES, is_clutter, is_library_data
from lcbir._core.reports import AddReport
from lcbir._core.siblings import Siblings, get_extension
from lcbir._core.types import Upload
from lcbir._ingest.source_files import (
    CompanionFinder,
    SourceFile,
    attach_companions,
    drop_exports,
    is_export_table,
)
from lcbir._ingest.zips import list_zip_members
from lcbir._storage.skipped_files import FileProblem
from lcbir._storage.store import is_collection_file


@dataclass
class Scanner:
    """A walk through sources, which visits each folder once.

    Attributes
    ----------
    open_zips : ExitStack
        The zips that it opens stay open until this closes, so that their members can be read.
    report : AddReport
        Where it notes what it cannot list.
    allowed : sequence of Path or None
        If given, nothing outside these folders is read, wherever links point.
    excluded : container of Path
        Folders to leave out, unless they are sources themselves.
    passed_over : list of Path
        The private folders and the exports that it has met, and has not entered.
    """

    open_zips: ExitStack
    report: AddReport
    allowed: Sequence[Path] | None = None
    excluded: Container[Path] = ()
    passed_over: list[Path] = field(default_factory=list)
    _visited_folders: set[str] = field(default_factory=set)

    def find_files(self, sources: Sequence[Path | Upload]) -> Iterator[SourceFile]:
        """Yield the sources' files, each with its sidecar and twin. Uploads come last."""

        @cache
        def list_folder(folder: Path) -> CompanionFinder:
            return self._make_companion_finder(folder, Siblings.in_folder(folder))

        uploads = []
        for source in sources:
            if isinstance(source, Path) and os.path.isdir(source):
                yield from self._walk(source)
                continue
            file = self._stat_or_report(source, is_named=True)
            if file is None:
                continue
            if file.is_named and file.local_path and get_extension(file.label) == "zip":
                members = list_zip_members(file.local_path, file.label, self.open_zips, self.report)
                yield from attach_companions(drop_exports(members, self.report))
            elif file.path:
                yield list_folder(file.path.parent).attach(file.path.name, file)
            elif file.is_named or not is_clutter(file.label):
                uploads.append(file)
        yield from attach_companions(drop_exports(uploads, self.report))

    def _walk(self, root: Path) -> Iterator[SourceFile]:
        """Yield the files under a folder, depth first and without recursion.

        Linked folders come last, so that one reached both ways is listed under its real name.
        """
        folders = [root]
        links = deque[Path]()
        while folders or links:
            folder = folders.pop() if folders else links.popleft()
            entries = self._list_entries(folder, is_named=folder == root)
            if folder != root and self._is_export(folder, entries):
                self.report.exports.append(display_path(folder))
                self.passed_over.append(folder)
                continue
            siblings = Siblings(entry.name for entry in entries)
            companions = self._make_companion_finder(folder, siblings)
            subfolders = []
            for entry in entries:
                path = folder / entry.name
                if path in self.excluded:
                    self.report.removed += 1
                elif not _is_folder(entry):
                    if not is_clutter(entry.name) and (file := self._stat_or_report(path)):
                        yield companions.attach(entry.name, file)
                elif is_clutter(entry.name) or is_library_data(path.parts[len(root.parts) - 1 :]):
                    self.passed_over.append(path)
                elif is_collection_file(path):
                    continue
                elif entry.is_symlink():
                    links.append(path)
                else:
                    subfolders.append(path)
            folders += reversed(subfolders)

    def _list_entries(self, folder: Path, is_named: bool) -> list[os.DirEntry[str]]:
        """Return a folder's entries, or none if it was visited, or is a collection not named."""
        with self._report_errors(folder):
            self._check_allowed(folder)
            real_path = os.path.realpath(folder)
            is_new = real_path not in self._visited_folders
            if is_new and (is_named or not (folder / DATABASE).exists()):
                self._visited_folders.add(real_path)
                entries = os.scandir(folder)
                return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
        return []

    def _is_export(self, folder: Path, entries: Sequence[os.DirEntry[str]]) -> bool:
        tables = (folder / entry.name for entry in entries if entry.name in EXPORT_TABLES)
        return any(map(is_export_table, filter(None, map(self._stat_or_report, tables))))

    def _make_companion_finder(self, folder: Path, siblings: Siblings) -> CompanionFinder:
        def find_file(name: str) -> SourceFile | None:
            try:
                return self._stat(folder / name)
            except OSError:
                return None

        return CompanionFinder(siblings, find_file)

    def _stat_or_report(self, source: Path | Upload, is_named: bool = False) -> SourceFile | None:
        """Return a regular file. What the user named is reported if it is anything else."""
        with self._report_errors(source.name if isinstance(source, Upload) else source):
            file = self._stat(source, is_named)
            if file is None and is_named:
                raise OSError(0, "not a regular file")
            return file
        return None

    def _stat(self, source: Path | Upload, is_named: bool = False) -> SourceFile | None:
        """Return a file without reading it, or None for a pipe, a device or the like."""
        if isinstance(source, Upload):
            local_path = source.path
            label = source.name
            is_named = "/" not in label  # or else it came as part of a folder
        else:
            self._check_allowed(source)
            local_path = source
            label = display_path(source)
        status = local_path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        return SourceFile(
            label=label,
            open=lambda: local_path.open("rb"),
            size=status.st_size,
            path=None if isinstance(source, Upload) else source,
            local_path=local_path,
            signature=make_file_signature(status),
            is_named=is_named,
        )

    def _check_allowed(self, path: Path) -> None:
        if not is_allowed(path, self.allowed):
            raise PermissionError(0, "outside the folders that this server may read")

    @contextmanager
    def _report_errors(self, path: PathLike) -> Iterator[None]:
        """Report a failure of the block as a skipped file, and go on after the block."""
        try:
            yield
        except OSError as error:
            self.report.skipped.append((display_path(path), explain_read_error(error)))


def list_source_labels(sources: Sequence[Path | Upload]) -> list[str]:
    """Return what the labels of the sources' files are, or begin with."""
    labels = []
    for source in sources:
        label = source.name if isinstance(source, Upload) else display_path(source)
        labels.append(label)
        if label.lower().endswith(".zip"):
            labels.append(PurePosixPath(label).name)
    return labels


def attribute_to_sources(
    problems: Sequence[tuple[str, str]], sources: Sequence[Path | Upload]
) -> list[FileProblem]:
    """Return each pair of a label and a reason with the source that its file came from."""
    folders = {
        display_path(source)
        for source in sources
        if isinstance(source, Path) and os.path.isdir(source)
    }
    return [
        FileProblem(label, _find_source(label, folders), display_path(reason))
        for label, reason in problems
    ]


def _find_source(label: str, source_folders: set[str]) -> str:
    """Return a file's outermost source folder, or else its zip, its folder or "Uploads"."""
    path = PurePosixPath(label)
    for parent in reversed(path.parents):
        if str(parent) in source_folders:
            return str(parent)
    if Path(label).is_absolute():
        return str(path.parent)
    return path.parts[0] if len(path.parts) > 1 else "Uploads"


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # `entry.is_dir` raises for a link that leads in a circle, and `isdir` does not.
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
