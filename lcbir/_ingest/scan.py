"""Finding the files in folders and zips."""

import os
import stat
from collections import deque
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from lcbir._core.files import explain_read_error, file_signature
from lcbir._core.paths import DATABASE, PathLike, display_path, is_allowed
from lcbir._core.reports import AddReport
from lcbir._core.siblings import Siblings, file_extension
from lcbir._core.types import Upload
from lcbir._ingest.source_files import Neighbours, SourceFile, is_clutter, together
from lcbir._ingest.zips import members
from lcbir._storage.store import is_collection_file


@dataclass
class Scanner:
    """Lists files, noting in `report` what it cannot. Zips stay open until `archives` closes.

    With `allowed`, nothing outside those folders is read, wherever links point. A folder that
    is `excluded` is passed over, unless it is itself named.
    """

    archives: ExitStack
    report: AddReport
    allowed: Sequence[Path] | None = None
    excluded: Container[Path] = ()
    _visited: set[str] = field(default_factory=set)

    def find(self, sources: Sequence[Path | Upload]) -> Iterator[SourceFile]:
        around, uploads = cache(lambda f: self._around(f, Siblings.in_folder(f))), []
        for source in sources:
            if isinstance(source, Path) and os.path.isdir(source):
                yield from self._tree(source)
            elif not (found := self._file(source, named=True)):
                continue
            elif found.named and found.local and file_extension(found.label) == "zip":
                yield from together(members(found.local, found.label, self.archives, self.report))
            elif found.path:
                yield around(found.path.parent).accompanied(found.path.name, found)
            elif found.named or not is_clutter(found.label):
                uploads.append(found)
        yield from together(uploads)

    def _tree(self, root: Path) -> Iterator[SourceFile]:
        """Links come last, so that a folder reached both ways is listed under its own name."""
        folders, links = [root], deque[Path]()
        while folders or links:
            folder = folders.pop() if folders else links.popleft()
            entries = self._entries(folder, named=folder == root)
            around = self._around(folder, Siblings(entry.name for entry in entries))
            inner: list[Path] = []
            for entry in entries:
                if (path := folder / entry.name) in self.excluded:
                    self.report.removed += 1
                elif os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                    if not is_collection_file(path):
                        (links if entry.is_symlink() else inner).append(path)
                elif found := self._file(path):
                    yield around.accompanied(entry.name, found)
            folders += reversed(inner)

    def _entries(self, folder: Path, named: bool) -> list[os.DirEntry[str]]:
        with self._noting(display_path(folder)):
            self._check_allowed(folder)
            real = os.path.realpath(folder)
            if real not in self._visited and (named or not (folder / DATABASE).exists()):
                self._visited.add(real)
                own = (entry for entry in os.scandir(folder) if not is_clutter(entry.name))
                return sorted(own, key=lambda entry: (entry.is_symlink(), entry.name))
        return []

    def _around(self, folder: Path, siblings: Siblings) -> Neighbours:
        def get(name: str) -> SourceFile | None:
            with suppress(OSError):
                return self._regular(folder / name)
            return None

        return Neighbours(siblings, get)

    def _file(self, source: Path | Upload, named: bool = False) -> SourceFile | None:
        with self._noting(source.name if isinstance(source, Upload) else source):
            if (found := self._regular(source, named)) is None and named:
                raise OSError(0, "not a regular file")
            return found
        return None

    def _regular(self, source: Path | Upload, named: bool = False) -> SourceFile | None:
        if isinstance(source, Upload):
            path, kept, label, named = source.path, None, source.name, "/" not in source.name
        else:
            self._check_allowed(source)
            path, kept, label = source, source, display_path(source)
        if not stat.S_ISREG((status := path.stat()).st_mode):
            return None
        stamp = file_signature(status)
        return SourceFile(label, lambda: path.open("rb"), status.st_size, kept, stamp, named, path)

    def _check_allowed(self, path: Path) -> None:
        if not is_allowed(path, self.allowed):
            raise PermissionError(0, "outside the folders that this server may read")

    @contextmanager
    def _noting(self, label: PathLike) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.report.skipped.append((display_path(label), explain_read_error(error)))


def labels_of(sources: Sequence[Path | Upload]) -> Iterator[str]:
    """Yield what the labels of the sources' files are, or begin with."""
    for source in sources:
        yield (label := source.name if isinstance(source, Upload) else display_path(source))
        if label.lower().endswith(".zip"):
            yield PurePosixPath(label).name


def by_source(
    skipped: Sequence[tuple[str, str]], sources: Sequence[Path | Upload]
) -> Iterator[tuple[str, str, str]]:
    """Yield (label, source, reason). A single file's source is its folder, or "Uploads"."""
    folders = {display_path(one) for one in sources if isinstance(one, Path) and os.path.isdir(one)}
    for label, reason in skipped:
        path = PurePosixPath(label)
        source = next((str(one) for one in path.parents[::-1] if str(one) in folders), None)
        if source is None and not Path(label).is_absolute():
            source = path.parts[0] if len(path.parts) > 1 else "Uploads"
        yield label, source or str(path.parent), display_path(reason)
