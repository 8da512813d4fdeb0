"""Writing a selection in a format. This is the one loop of every export, and makes its report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from lcbir._core.errors import DamagedFeaturesError, LcbirError, translate_disk_errors
from lcbir._core.paths import sanitize_name
from lcbir._core.progress import Progress
from lcbir._core.reports import ExportReport
from lcbir._core.spreadsheet import encode_csv
from lcbir._exchange.export.files import (
    OutputFile,
    UniqueStems,
    make_text_file,
    write_folder,
    write_single_file,
)
from lcbir._exchange.export.formats import ExportFormat
from lcbir._exchange.export.formats.common import note_quick_objects
from lcbir._exchange.export.items import ExportContext, ExportItem
from lcbir._exchange.export.relative_paths import RelativePaths
from lcbir._exchange.export.selection import Selection, name_some
from lcbir._exchange.export.split import SPLITS, VALIDATION_SHARE, split_records
from lcbir._exchange.output import check_output
from lcbir._storage.store import Store
from lcbir._workers.cutting import SpanCutter
from segmentation.models import Inference

STAGE = "Exporting"
# Finding the objects in more photos than this takes minutes, so the progress says what is slow.
MANY_SLOW_PHOTOS = 100
# The files and folders that lie beside the photos in a folder that is no data set.
RESERVED_STEMS = "index", "skipped", "notes", "irrelevant"


def write_export(
    store: Store,
    inference: Inference,
    selection: Selection,
    export_format: ExportFormat,
    out: Path,
    *,
    val: float = VALIDATION_SHARE,
    quick: bool = False,
    overwrite: bool = False,
    progress: Progress,
) -> ExportReport:
    """Write an export, whole or not at all. A data set holds out about the share `val`."""
    report = ExportReport(
        classes=list(selection.classes),
        skipped=list(selection.skipped),
        notes=list(selection.notes),
    )
    _check_regions(store, selection)
    labels = [record.photo.location.label for record in selection.records]
    paths = RelativePaths(store, [*labels, *(label for label, _ in selection.skipped)])
    write = write_single_file if export_format.kind == "file" else write_folder
    with translate_disk_errors(out), ExitStack() as cleanup, closing(SpanCutter()) as cutter:

        @cache
        def get_scratch() -> Path:
            return Path(cleanup.enter_context(TemporaryDirectory(prefix="lcbir-")), "scratch")

        context = ExportContext(
            store,
            inference,
            paths,
            selection.nested,
            quick,
            export_format.has_outlines,
            progress,
            get_scratch,
            cutter,
        )
        check_output(out, overwrite, one_file=export_format.kind == "file")
        is_val: Mapping[int, bool] = {}
        if export_format.kind == "dataset":
            progress("Looking for near-duplicates", 0, 0)
            is_val, notes = split_records(store, selection.records, val)
            report.notes += notes
        write(out, _generate_files(context, selection, export_format, is_val, report))
    if is_val:
        with suppress(LcbirError):  # a collection that cannot be written can still be exported
            store.splits.save(val, is_val)
    return report


def _check_regions(store: Store, selection: Selection) -> None:
    """Raise if stored regions need a repair, now and not after hours of finding objects."""
    numbers = [record.photo.number for record in selection.records]
    try:
        store.descriptors.check_labels(store.feature_versions.read_current(), numbers)
    except DamagedFeaturesError:
        raise
    except LcbirError:  # a repair has failed, which costs only that photo, when its turn comes
        return


def _generate_files(
    context: ExportContext,
    selection: Selection,
    export_format: ExportFormat,
    is_val: Mapping[int, bool],
    report: ExportReport,
) -> Iterator[OutputFile]:
    """Yield each photo's files, and then those about them all. It completes the report."""
    stage = _name_stage(context, selection)
    stems = UniqueStems(RESERVED_STEMS if export_format.kind == "folder" else ())
    items: list[ExportItem] = []
    for done, record in enumerate(selection.records):
        keep_alive = partial(context.progress, stage, done, len(selection.records))
        keep_alive()
        stem = PurePosixPath(sanitize_name(record.photo.location.path.name)).stem
        if record.photo.frame and export_format.unit != "file":
            stem += "_" + "-".join(
                f"{time:.2f}s" for time in record.span or [record.photo.frame.time]
            )
        if export_format.keeps_folders:
            folders = context.paths.shorten(record.photo.location.label).split("/")[:-1]
            stem = "/".join([*map(sanitize_name, folders), stem])
        stem = stems.claim(stem)
        split = SPLITS[is_val.get(record.photo.number, False)]
        item = ExportItem(context, record, stem, split, keep_alive)
        try:
            if export_format.kind == "dataset":
                _check_labelled(item, selection, report)
            files = list(export_format.make_photo_files(item))
        except DamagedFeaturesError:
            raise
        except LcbirError as error:
            report.skipped.append((record.photo.title, str(error)))
            continue
        yield from files
        item.file = files[0].name if files else None
        items.append(item)
        report.objects += len(item.objects)
        report.spans += record.span is not None and export_format.unit != "file"
    _complete_report(report, items, export_format)
    yield from export_format.make_summary_files(items, selection.classes)
    if export_format.kind != "file":
        yield from _make_report_files(report, context.paths)


def _check_labelled(item: ExportItem, selection: Selection, report: ExportReport) -> None:
    """Raise if a photo shows a class and has no object of it, which would teach a miss.

    A class that it merely matches is noted in the report, and passes if the selection allows that.
    """
    label, classes = item.photo.title, selection.classes
    for index in item.list_empty_classes():
        annotation, name = item.record.annotations[index], classes[index]
        if not (annotation.mark or annotation.is_match):
            raise LcbirError(
                f"{label}: it is no match for {name!r}; mark it, or move the threshold."
            )
        if (annotation.mark and not annotation.saved_objects) or not item.has_objects():
            raise LcbirError(
                f"{label}: no {name!r} is boxed in it; open it and draw or accept a box, or mark "
                "it irrelevant."
            )
    unboxed = [classes[index] for index in item.list_unboxed_classes()]
    report.unchecked += [(label, name) for name in unboxed]
    if unboxed and not selection.keeps_unchecked:
        raise LcbirError(
            f"{label}: it matches {' and '.join(map(repr, unboxed))} too, but has no such box; "
            "finish its labels."
        )


def _note_unchecked(report: ExportReport) -> list[str]:
    names = {name for name, _ in report.unchecked}
    is_held_back = names <= {name for name, _ in report.skipped}
    fate = "are held back" if is_held_back else "would teach a detector to miss it"
    note = f"Photos that match a class and have no box of it, and {fate}"
    return [f"{note}: {len(names):,}."] if names else []


def _name_stage(context: ExportContext, selection: Selection) -> str:
    slow = 0 if context.quick else selection.count_slow(context.with_outlines)
    if slow <= MANY_SLOW_PHOTOS:
        return STAGE
    return f"{STAGE}, and finding objects in {slow:,} photos; a quick export would not wait"


def _complete_report(
    report: ExportReport, items: Sequence[ExportItem], export_format: ExportFormat
) -> None:
    report.photos = len(items)
    report.frames = sum(bool(item.photo.frame and not item.record.span) for item in items)
    report.val = sum(item.split == "val" for item in items)
    report.notes += note_quick_objects(items)
    if export_format.kind == "dataset":
        if not any(item.objects for item in items):
            reason = report.skipped[0][1] if report.skipped else "Mark some photos relevant."
            raise LcbirError(f"No photo of the data set can be labelled. {reason}")
        report.notes += _note_unchecked(report) + list(_note_weaknesses(items, report.classes))
        return
    report.notes += _note_without_objects(items)
    if export_format.kind == "file" and (missing := sum(item.photo.missing for item in items)):
        report.notes.append(f"Photos that are listed, but missing from disk: {missing:,}.")


def _note_without_objects(items: Sequence[ExportItem]) -> Iterator[str]:
    """Yield what to know of the photos that have no object, though they are not irrelevant."""
    empty = [item for item in items if item.list_empty_classes()]
    names = [
        each.photo.location.path.name for each in empty if each.record.annotation.takes_proposals
    ]
    if names:
        yield f"Photos in which no box scores well: {name_some(names)}."
    if count := len(empty) - len(names):
        yield f"Photos below the threshold, which have no objects: {count:,}."


def _note_weaknesses(items: Sequence[ExportItem], classes: Sequence[str]) -> Iterator[str]:
    """Yield what someone who trains on a data set should know of it."""
    sources = Counter(thing.source for item in items for _, thing in item.objects)
    if sources["predicted"]:
        yield f"Objects that are predicted, and nobody confirmed: {sources['predicted']:,}."
    for split in SPLITS:
        present = {index for item in items if item.split == split for index, _ in item.objects}
        if absent := [repr(name) for index, name in enumerate(classes) if index not in present]:
            yield f"There is no {' or '.join(absent)} in {split}."


def _make_report_files(report: ExportReport, paths: RelativePaths) -> Iterator[OutputFile]:
    reasons = (paths.shorten_within(reason) for _, reason in report.skipped)
    yield from make_text_file("skipped.txt", reasons)
    yield from make_text_file("notes.txt", report.notes)
    if report.unchecked:
        rows = (
            {"name": paths.shorten(name), "class": class_name}
            for name, class_name in report.unchecked
        )
        yield OutputFile("unchecked.csv", encode_csv(rows, ["name", "class"]))
