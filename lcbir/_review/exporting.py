"""What the export dialog would write. The tab's search is exported as its page shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lcbir._api.search_backend import TagSelection
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import ExportReport
from lcbir._exchange.export import (
    ExportClass,
    ExportFormat,
    Selection,
    SelectionOptions,
    select_photos,
)
from lcbir._exchange.export.split import VALIDATION_SHARE
from lcbir._review.state import ReviewState


@dataclass(frozen=True)
class ExportPlan:
    """A download that is ready to be written.

    Attributes
    ----------
    file_name : str
        The name to download it under.
    write : callable
        `write(out, quick, progress)` writes it, by the marks as they are then.
    selection : Selection or None
        Its photos as of now, unless it is a search's own file.
    slow_count : int
        How many of those the networks would have to look at.
    """

    file_name: str
    write: Callable[[Path, bool, Progress], ExportReport]
    selection: Selection | None = None
    slow_count: int = 0


def plan_search_export(
    review: ReviewState, export_format: ExportFormat, which: str, top: int = 0
) -> ExportPlan:
    """Plan an export of the tab's search, under its filter and in its order."""
    for_training = export_format.kind == "dataset"
    options = SelectionOptions(
        which,
        top,
        review.filter,
        review.order,
        for_training,
        unit=export_format.unit,
        takes_only=export_format.takes_only,
    )

    def make_classes(progress: Progress) -> list[ExportClass]:
        search, needs_ranking = review.search.backend, which != "marked"
        shown = _make_shown_class(review)
        return [shown or search.make_export_class(needs_ranking=needs_ranking, progress=progress)]

    file_name = review.search.name + export_format.suffix
    return _plan(review, file_name, export_format, make_classes, options, VALIDATION_SHARE)


def plan_dataset_export(
    review: ReviewState,
    export_format: ExportFormat,
    search_ids: Sequence[int],
    which: str,
    val: float,
    *,
    keep_unchecked: bool = False,
) -> ExportPlan:
    """Plan a data set with a class for each of some searches, under the tab's filter.

    A filter by count is left out, as it is about the tab's search alone.
    """
    collection = review.collection
    searches = [collection.open_search_by_id(search_id).backend for search_id in search_ids]
    where = replace(review.filter, min_count=None, max_count=None)
    options = SelectionOptions(
        which, where=where, for_training=True, keeps_unchecked=keep_unchecked
    )

    def make_classes(progress: Progress) -> list[ExportClass]:
        shown = {review.search.id: _make_shown_class(review)}
        return [
            shown.get(search.saved.number) or search.make_dataset_class(which, progress)
            for search in searches
        ]

    file_name = f"{collection.name} {export_format.name}.zip"
    return _plan(review, file_name, export_format, make_classes, options, val)


def plan_search_file(review: ReviewState) -> ExportPlan:
    """Plan the one file that hands the tab's search to someone else."""
    search = review.search
    return ExportPlan(
        f"{search.name}.lcbir", lambda out, _, progress: search.save(out, progress=progress)
    )


def select_for_tagging(review: ReviewState, which: str) -> TagSelection:
    """Return the marked photos, and with "matches" those of the tab's ranking too."""
    ranking = review.find_ranking()
    return review.collection.backend.run_maintained(
        lambda: review.search.backend.select_for_tagging(which, review.filter, ranking),
        where=review.filter,
    )


def _make_shown_class(review: ReviewState) -> ExportClass | None:
    """Return the tab's search with the matches and the objects that its page shows, if it ranks."""
    ranking, saved = review.find_ranking(), review.search.backend.saved
    if ranking is None:
        return None
    name = saved.read_name()  # raises if the search has been deleted since it was ranked
    return ExportClass(name, saved.read_marks(), ranking, review.finders.get())


def _plan(
    review: ReviewState,
    file_name: str,
    export_format: ExportFormat,
    make_classes: Callable[[Progress], list[ExportClass]],
    options: SelectionOptions,
    val: float,
) -> ExportPlan:
    backend = review.collection.backend

    def select() -> Selection:
        return select_photos(backend.store, make_classes(no_progress), options)

    def write(out: Path, quick: bool, progress: Progress) -> ExportReport:
        return backend.export(
            make_classes, options, export_format, out, val=val, quick=quick, progress=progress
        )

    selection = backend.run_maintained(select, where=options.where)
    return ExportPlan(file_name, write, selection, selection.count_slow(export_format.has_outlines))
