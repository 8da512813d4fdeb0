"""The two kinds of format for one search: one file, or a folder or zip of many."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lcbir._core.errors import LcbirError, disk_errors
from lcbir._core.progress import Progress
from lcbir._core.reports import ExportReport
from lcbir._core.spreadsheet import csv_bytes
from lcbir._core.types import Object
from lcbir._exchange.export.disk import File, Stems, lines, write_files
from lcbir._exchange.export.records import COLUMNS, ExportRecord, quick_note
from lcbir._exchange.output import check_output, open_output_file

EXPORTING = "Exporting"


@dataclass(frozen=True)
class Format(ABC):
    """A download is named after its search, with `ending` added. `masks` need outlines."""

    name: str
    title: str
    ending: str
    masks: bool = field(default=False, kw_only=True)

    def export(
        self,
        entries: Sequence[ExportRecord],
        label: str,
        out: Path,
        overwrite: bool,
        progress: Progress,
    ) -> ExportReport:
        with disk_errors(out):
            check_output(out, overwrite, one_file=isinstance(self, Document))
            return self._write(entries, label, out, progress)

    @abstractmethod
    def _write(
        self, entries: Sequence[ExportRecord], label: str, out: Path, progress: Progress
    ) -> ExportReport: ...


@dataclass(frozen=True)
class Document(Format):
    """`render(entries, label)` gives the one file."""

    render: Callable[[Sequence[ExportRecord], str], bytes]

    def _write(
        self, entries: Sequence[ExportRecord], label: str, out: Path, progress: Progress
    ) -> ExportReport:
        objects: list[Object] = []
        for done, entry in enumerate(entries):
            progress(EXPORTING, done, len(entries))
            objects += entry.outlined if self.masks else entry.objects
        with open_output_file(out) as file:
            file.write(self.render(entries, label))
        report = ExportReport(len(entries), len(objects), notes=quick_note(objects))
        if missing := sum(entry.photo.missing for entry in entries):
            report.notes.append(f"Photos that are listed, but missing from disk: {missing:,}.")
        return report


@dataclass(frozen=True)
class Folder(Format):
    """`files(entry, unused stem)` gives an image's files, and `shared(label)` any others."""

    files: Callable[[ExportRecord, str], Iterable[File]]
    shared: Callable[[str], Iterable[File]] = lambda label: ()

    def _write(
        self, entries: Sequence[ExportRecord], label: str, out: Path, progress: Progress
    ) -> ExportReport:
        write_files(out, self._all_files(entries, label, report := ExportReport(), progress))
        return report

    def _all_files(
        self, entries: Sequence[ExportRecord], label: str, report: ExportReport, progress: Progress
    ) -> Iterator[File]:
        """Yield each entry's files, and then a table that says which came from where."""
        rows, stems = [], Stems("index", "skipped", "notes", "irrelevant")
        objects: list[Object] = []
        for done, entry in enumerate(entries):
            progress(EXPORTING, done, len(entries))
            try:
                files = list(self.files(entry, stems.unused(entry.stem)))
            except LcbirError as error:
                report.skipped.append((entry.photo.location.label, str(error)))
                continue
            yield from files
            rows.append({"file": files[0][0] if files else None} | entry.row())
            objects += entry.objects
        report.photos, report.objects, report.notes = len(rows), len(objects), quick_note(objects)
        yield "index.csv", csv_bytes(rows, ["file", *COLUMNS])
        yield from self.shared(label)
        yield from remarks(report)


def remarks(report: ExportReport) -> list[File]:
    reasons = (reason for _, reason in report.skipped)
    return [*lines("skipped.txt", reasons), *lines("notes.txt", report.notes)]
