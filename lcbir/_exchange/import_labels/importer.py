"""The steps of an import of labels: read them, find their photos, and save them in searches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.reports import LabelReport
from lcbir._core.types import MIN_DETECTION_SCORE, NO_FEEDBACK, Feedback, Photo, Upload
from lcbir._exchange.import_labels.feedback import (
    IRRELEVANT,
    ClassLabels,
    group_labels,
    merge_feedback,
    overrules,
)
from lcbir._exchange.import_labels.matching import PhotoMatcher
from lcbir._exchange.import_labels.provenance import ExportedPhoto, Provenance
from lcbir._exchange.import_labels.sources import FORMATS, open_dataset
from lcbir._exchange.labels import read_label_set
from lcbir._exchange.labels.listing import LabelSet, ListedPhoto, join_names
from lcbir._exchange.labels.upright import UPRIGHT, read_geometry, turn_upright
from lcbir._objects.competition import find_noun
from lcbir._storage.searches.saved_search import SavedSearch
from lcbir._storage.store import Store

# Each class becomes a search, and each labelled photo has a mark in every one.
MAX_CLASSES = 2_000
MAX_MARKS = 5_000_000


class MatchedPhoto(NamedTuple):
    """An entry of the label files, with the collection's photo and what lcbir exported of it."""

    listed: ListedPhoto
    photo: Photo
    exported: ExportedPhoto | None


class PhotoLabels(NamedTuple):
    """A photo's labels by class. If it `is_exhaustive`, it has no object of any other class."""

    photo: Photo
    by_class: dict[str, ClassLabels]
    is_exhaustive: bool


def import_labels(
    store: Store,
    source: Path | Sequence[Upload],
    *,
    can_use_words: bool,
    min_score: float = MIN_DETECTION_SCORE,
    allowed: Sequence[Path] | None = None,
    progress: Progress,
) -> LabelReport:
    """Import a data set's labels, as one step for undo. Nothing outside `allowed` is read."""
    progress("Reading the labels", 0, 0)
    with open_dataset(source, allowed) as dataset:
        label_set = read_label_set(dataset)
        if label_set is None:
            name = source.name if isinstance(source, Path) else source[0].name
            raise LcbirError(
                f"{name} holds no labels that can be read: give {FORMATS}. YOLO's boxes must be in "
                "fractions of the photo."
            )
        report = LabelReport(label_set.layout)
        matched = list(_match_photos(store, label_set, Provenance(dataset), report, progress))
    _drop_weak_detections(matched, min_score, report)
    photos = _group_by_class(label_set, matched, report)
    if not photos:
        is_labels_fault = matched or any(listed.faults for listed in label_set.photos)
        advice = (
            ""
            if is_labels_fault
            else " Photos must be added to the collection before their labels."
        )
        raise LcbirError(
            f"Nothing was imported from these {label_set.layout} labels.{_explain(report)}{advice}"
        )
    report.photos = len(photos)
    report.notes += label_set.notes.list_sentences()
    # Words would bring the search's own matches, in photos where the detector saw nothing.
    can_use_words &= not label_set.is_detections
    searches = _list_classes(store, label_set, photos)
    if not searches:
        raise LcbirError(
            "These labels have no object that can be used, and no class that is a search here."
            + _explain(report)
        )
    _save(store, searches, photos, can_use_words, report, progress)
    return report


def _explain(report: LabelReport) -> str:
    """Return a sentence on the first entry that was skipped, if any was."""
    return " It lists {}, but {}.".format(*report.skipped[0]) if report.skipped else ""


def _match_photos(
    store: Store,
    label_set: LabelSet,
    provenance: Provenance,
    report: LabelReport,
    progress: Progress,
) -> Iterator[MatchedPhoto]:
    entries = [listed for listed in label_set.photos if not listed.is_implied]
    matcher = PhotoMatcher(store, entries)
    for done, listed in enumerate(entries):
        progress("Matching the photos", done, len(entries))
        exported = provenance.find(listed)
        try:
            if listed.faults:
                raise LcbirError(listed.faults[0])
            yield MatchedPhoto(listed, matcher.match(listed, exported), exported)
        except LcbirError as error:
            report.skipped.append((listed.names[0], str(error).removesuffix(".")))


def _drop_weak_detections(
    matched: Sequence[MatchedPhoto], min_score: float, report: LabelReport
) -> None:
    dropped = 0
    for listed, _, exported in matched:
        if exported is None:  # lcbir's own have passed its threshold
            kept = [each for each in listed.labels if each.score is None or each.score >= min_score]
            dropped += len(listed.labels) - len(kept)
            listed.labels = kept
    if dropped:
        report.notes.append(f"Detections that score under {min_score:g}, left out: {dropped:,}.")


def _group_by_class(
    label_set: LabelSet, matched: Sequence[MatchedPhoto], report: LabelReport
) -> list[PhotoLabels]:
    """Return each photo's labels. One that is listed twice, and differently, is skipped."""
    geometries = [
        read_geometry(photo.location.path, photo.size) if listed.in_pixels else UPRIGHT
        for listed, photo, _ in matched
    ]
    all_labels = turn_upright([each.listed for each in matched], geometries, label_set.notes)
    photos: dict[int, PhotoLabels | None] = {}
    for (listed, photo, exported), labels in zip(matched, all_labels, strict=True):
        try:
            by_class = group_labels(labels, photo.size, exported)
        except LcbirError as error:
            report.skipped.append((listed.names[0], str(error)))
            continue
        if any(label.is_crowd for label, *_ in labels):
            label_set.notes.add(
                "Photos with a crowd, whose labels are not complete", listed.names[0]
            )
        is_background = not by_class and (exported is not None or not label_set.is_detections)
        is_labelled = any(each.saved or each.has_others for each in by_class.values())
        entry = PhotoLabels(photo, by_class, is_background or is_labelled)
        if photos.setdefault(photo.number, entry) != entry:
            photos[photo.number] = None
            report.skipped.append((listed.names[0], "its photo is listed twice, with other labels"))
    return [entry for entry in photos.values() if entry]


def _list_classes(
    store: Store, label_set: LabelSet, photos: Sequence[PhotoLabels]
) -> dict[str, str]:
    """Map each class to the name of its search. One with no object gets no new search."""
    existing = store.searches.list_names()
    used = dict.fromkeys(name for entry in photos for name in entry.by_class)
    by_spelling = {_fold_name(name): name for name in existing}
    searches = {}
    for name in dict.fromkeys([*label_set.classes, *used]):
        if name in used or _fold_name(name) in by_spelling:
            searches[name] = (
                name if name in existing else by_spelling.setdefault(_fold_name(name), name)
            )
    n_marks = len(searches) * sum(entry.is_exhaustive for entry in photos)
    if len(searches) > MAX_CLASSES or n_marks > MAX_MARKS:
        raise LcbirError(
            f"These labels have {len(searches):,} classes and would make {n_marks:,} marks. The "
            f"limits are {MAX_CLASSES:,} and {MAX_MARKS:,}: import fewer classes or photos."
        )
    return searches


def _fold_name(name: str) -> str:
    """Return what the spellings of one class have in common."""
    return " ".join(name.casefold().split())


def _save(
    store: Store,
    searches: Mapping[str, str],
    photos: Sequence[PhotoLabels],
    can_use_words: bool,
    report: LabelReport,
    progress: Progress,
) -> None:
    report.classes = list(dict.fromkeys(searches.values()))
    with store.transaction():
        report.new_searches = [
            name for name in report.classes if name not in store.searches.list_names()
        ]
        changes = {}
        imported = {}
        for done, name in enumerate(report.classes):
            progress("Saving the labels", done, len(report.classes))
            search = store.searches.open(name)
            search.store()
            spellings = [each for each in searches if searches[each] == name]
            changes[search.number], imported[search] = _merge(search, spellings, photos, report)
        words = {
            store.searches.open(name).number: name.replace("_", " ")
            for name in report.new_searches
            if can_use_words and find_noun(name)
        }
        store.searches.change_together(changes, words)
        for search, images in imported.items():
            search.flag_imported(images)


def _merge(
    search: SavedSearch,
    spellings: Sequence[str],
    photos: Sequence[PhotoLabels],
    report: LabelReport,
) -> tuple[dict[int, Feedback], set[int]]:
    """Return the changes to a search's feedback, and which of them have nothing of the user's."""
    name, saved = search.read_name(), search.read_feedback()
    users = {image for image, each in saved.items() if each.mark} - set(search.list_imported())
    changes = {}
    replaced = []
    # Labels that are only tags may not name all that a photo shows, so they erase no box.
    has_boxes = any(each.saved for entry in photos for each in entry.by_class.values())
    for photo, by_class, is_exhaustive in photos:
        listed = [by_class[each].to_feedback() for each in spellings if each in by_class]
        if not (listed or is_exhaustive):
            continue
        imported = reduce(partial(merge_feedback, is_users=False), listed or [IRRELEVANT])
        before = kept = saved.get(photo.number, NO_FEEDBACK)
        is_users = photo.number in users
        may_replace = not is_users and (has_boxes or not _count_saved(before))
        if may_replace and overrules(imported.mark, before.mark):
            kept = replace(before, mark=None)
            replaced.append(photo.location.path.name)
        try:
            after = merge_feedback(kept, imported, is_users=is_users)
        except LcbirError as error:
            report.skipped.append((photo.location.label, f"as {name!r}, {error}"))
            continue
        if after != before:
            changes[photo.number] = after
            report.objects += _count_saved(after) - _count_saved(kept)
            report.detections += max(0, len(after.requested) - len(before.requested))
    if replaced:
        report.notes.append(
            f"Photos whose labels of {name!r} replace those of an earlier import "
            f"({len(replaced):,}): {join_names(replaced)}."
        )
    return changes, changes.keys() - users


def _count_saved(feedback: Feedback) -> int:
    return len(feedback.mark.objects) if feedback.mark else 0
