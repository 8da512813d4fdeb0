"""A saved search within its open collection."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from lcbir._api.collection_backend import CollectionBackend, MarkChanges
from lcbir._core.clip_marks import group_marks, keep_narrower_marks
from lcbir._core.errors import (
    LcbirError,
    UnwritableError,
    check_choice,
    list_choices,
    translate_disk_errors,
)
from lcbir._core.filters import Filter
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import TagReport
from lcbir._core.text import check_search_name
from lcbir._core.types import Mark, Mistake, Photo, Settings
from lcbir._exchange.archive import SearchArchive
from lcbir._exchange.export import ExportClass, SelectionOptions, note_undated, select_photos
from lcbir._exchange.keywords import Tagger, check_keyword
from lcbir._exchange.transfer import unpack_search
from lcbir._ingest.external import resolve_image
from lcbir._objects.mistakes import find_mistakes
from lcbir._objects.networks import load_detection
from lcbir._ranking.query import make_training_marks
from lcbir._ranking.result import Ranking
from lcbir._ranking.training_set import SpanMark
from lcbir._storage.searches.saved_search import SavedSearch


class TagSelection(NamedTuple):
    """The photos that get a keyword, those that lose it, and what a filter has left out."""

    relevant: list[Photo]
    irrelevant: list[Photo]
    notes: list[str]


class SearchBackend:
    """A search's stored row, `saved`, and the `collection` that it ranks."""

    def __init__(self, collection: CollectionBackend, saved: SavedSearch) -> None:
        self.collection = collection
        self.saved = saved

    @classmethod
    def open(cls, collection: CollectionBackend, name: str, *, create: bool) -> Self:
        """Open the search of that name, or start one if `create` is true."""
        name = check_search_name(name)
        saved = collection.store.searches.open(name)
        if not (saved.is_stored or create):
            known = list_choices(name, collection.store.searches.list_names())
            way_out = f"choose one of {known}" if known else "start one by marking a photo"
            raise LcbirError(f"There is no search {name!r} in this collection: {way_out}.")
        return cls(collection, saved)

    @classmethod
    def unpack(
        cls,
        collection: CollectionBackend,
        archive: SearchArchive,
        name: str | None,
        progress: Progress,
    ) -> Self:
        """Make a new search of an archive."""
        others = collection.indexes.list_descriptors()[1:]
        with translate_disk_errors():
            saved = unpack_search(
                collection.store, collection.inference, archive, name, others, progress
            )
        return cls(collection, saved)

    def read_settings(self) -> Settings:
        """Return the saved settings, as far as the collection's present features can use them."""
        saved, indexes = self.saved.read_settings(), self.collection.indexes
        # The descriptor that was chosen may have become the default, or gone, with other features.
        match = saved.match if saved.match in indexes.list_descriptors()[1:] else None
        return replace(
            saved, match=match, words=saved.words if indexes.coverage.has_started() else None
        )

    def change_settings(self, **changes: Any) -> None:
        """Change some of the saved settings. Any change to the scores drops the threshold."""
        if not self.saved.is_stored:  # bad or empty settings must not store a new search
            if self.collection.derive_settings(Settings(), **changes) == Settings():
                return
            self.saved.store()
        with self.collection.store.transaction():
            settings = self.collection.derive_settings(self.read_settings(), **changes)
            if "words" not in changes:  # words that cannot be used now are kept for when they can
                settings = replace(settings, words=self.saved.read_settings().words)
            self.saved.save(settings)

    def change_marks(self, changes: MarkChanges, *, keep_objects: bool = False) -> None:
        """Set several marks, as one step for undo. With `keep_objects`, images keep theirs."""
        store = self.collection.store
        with translate_disk_errors():
            resolved = self.collection.resolve_marks(changes)
            if not resolved:
                return
            self.saved.store()
            with store.transaction():
                marks, keeping = {}, set()
                for image, mark, takes_boxes in resolved:
                    number = image if isinstance(image, int) else image.store(store)
                    marks[number] = mark
                    if keep_objects or not takes_boxes:
                        keeping.add(number)
                saved = self.saved.read_marks(marks)
                marks = keep_narrower_marks(store.clips.read_timeline(), marks, saved)
                for number in marks.keys() & saved.keys() & keeping:
                    earlier = saved[number]
                    marks[number] = replace(
                        marks[number], objects=earlier.objects, complete=earlier.complete
                    )
                self.saved.change(marks)

    def list_marks(self) -> list[Mark]:
        """Return the marks, with one for each span and one for each of its frames with objects."""
        timeline, marks = self.collection.store.clips.read_timeline(), self.saved.read_marks()
        listed = []
        for images, _ in group_marks(timeline, marks):
            first = marks[images[0]]
            if timeline.get_clip(images[0]) is None:
                listed.append(first)
                continue
            boxed = [number for number in images if marks[number].objects]
            if len(boxed) < len(images):
                span = first.span or timeline.get_span(images)
                listed.append(Mark(first.relevant, image=first.image, span=span))
            listed += [replace(marks[n], span=timeline.get_span([n])) for n in boxed]
        return listed

    def find_training_marks(self, progress: Progress) -> Mapping[int, Mark | None]:
        """Return the marks that it learns from. Only a ranking finds the moments of its spans."""
        marks = make_training_marks(self.collection.store, self.saved.read_marks())
        has_spans = any(isinstance(mark, SpanMark) and mark.frames[1:] for mark in marks.values())
        if has_spans and self.can_rank():
            return self.rank(progress=progress).query.training_marks
        return marks

    def has_unused_words(self) -> bool:
        """Tell whether it keeps words that its collection cannot use yet."""
        return self.saved.read_settings().words != self.read_settings().words

    def has_relevant_mark(self) -> bool:
        """Tell whether one of the collection's own photos is marked relevant."""
        relevant = [number for number, mark in self.saved.read_marks().items() if mark.relevant]
        return not all(
            photo.external for photo in self.collection.store.images.read_photos(relevant)
        )

    def can_rank(self) -> bool:
        """Tell whether it has words, a relevant mark or detections, and photos to rank by them."""
        if self.read_settings().words:
            return bool(self.collection.indexes.coverage.count())
        has_examples = self.collection.has_examples(self.saved.read_feedback())
        return has_examples and len(self.collection.store.images.list_indexed()) > 0

    def rank(
        self, method: str | None = None, match: str | None = None, progress: Progress = no_progress
    ) -> Ranking:
        """Rank by the marks and settings as they are now, perhaps by another method or match."""
        saved = self.read_settings()
        settings = self.collection.derive_settings(
            saved, method=method or saved.method, match=match or saved.match
        )
        return self.collection.rank(self.saved.read_feedback(), settings, progress)

    def make_export_class(
        self, *, needs_ranking: bool, progress: Progress = no_progress
    ) -> ExportClass:
        """Return the search as a class of an export. Marks alone can do without a ranking."""
        name, marks = self.saved.read_name(), self.saved.read_marks()
        if not (needs_ranking or self.can_rank()):
            return ExportClass(name, marks)
        try:
            ranking = self.rank(progress=progress)
        except UnwritableError as error:
            if needs_ranking:
                raise
            warnings.warn(f"The marks go without scores or predictions. {error}", stacklevel=3)
            return ExportClass(name, marks)
        return ExportClass(name, marks, ranking, self.collection.make_finder(ranking))

    def make_dataset_class(self, which: str, progress: Progress) -> ExportClass:
        """Return the search as one class of several. If it cannot rank, it gives only its marks."""
        needs_ranking = which == "matches" and self.can_rank()
        return self.make_export_class(needs_ranking=needs_ranking, progress=progress)

    def find_mistakes(self, progress: Progress) -> list[Mistake]:
        """Return the labels that the search disagrees with, the likeliest mistake first."""
        collection, name = self.collection, self.saved.read_name()
        store = collection.store
        if not any(mark.relevant and mark.objects for mark in self.saved.read_marks().values()):
            raise LcbirError(f"{name!r} has no saved boxes to check: import or accept some first.")
        if reason := load_detection(store, collection.inference, progress):
            raise LcbirError(f"Checking labels needs the detector, and deep features. {reason}")

        def read_other_marks(photo: Photo) -> dict[str, Mark]:
            marks = store.searches.read_marks_of(photo.number)
            return {other: mark for other, mark in marks.items() if other != name}

        def find() -> list[Mistake]:
            finder = collection.make_finder(self.rank(progress=progress))
            return find_mistakes(store, finder, read_other_marks, progress)

        return collection.run_maintained(find, progress)

    def select_for_tagging(
        self, which: str, where: Filter, ranking: Ranking | None = None
    ) -> TagSelection:
        """Return the marked photos, and with "matches" those of a ranking too."""
        check_choice("selection", which, ("marked", "matches"))
        store = self.collection.store
        ranking = (ranking or self.rank()) if which == "matches" or where.needs_counts else None
        finder = self.collection.make_finder(ranking) if ranking else None
        classes = [ExportClass(self.saved.read_name(), self.saved.read_marks(), ranking, finder)]
        chosen = marked = select_photos(
            store, classes, SelectionOptions("marked", where=where, unit="file")
        ).records
        if which == "matches":
            chosen = select_photos(
                store, classes, SelectionOptions(which, where=where, unit="file")
            ).records
        # The file of a replaced image holds another photo now, which has marks of its own.
        replaced = set(store.images.list_replaced())
        irrelevant = (record.photo for record in marked if not record.positive_classes)
        return TagSelection(
            relevant=[record.photo for record in chosen if record.positive_classes],
            irrelevant=[photo for photo in irrelevant if photo.number not in replaced],
            notes=note_undated(store, where),
        )

    def tag(
        self,
        selection: TagSelection,
        *,
        keyword: str | None,
        short_names: bool,
        progress: Progress,
        allowed: Sequence[Path] | None = None,
    ) -> TagReport:
        """Write a keyword, by default the search's name. Only `allowed` folders are written to."""
        keyword = check_keyword(self.saved.read_name() if keyword is None else keyword)
        identify = partial(resolve_image, self.collection.store, self.collection.inference)
        tagger = Tagger(keyword, short_names, allowed, identify)
        report = tagger.run(selection.relevant, selection.irrelevant, progress)
        if not selection.relevant:
            report.notes.append(f"{self.saved.read_name()!r} has no relevant photo to tag.")
        return replace(report, notes=[*selection.notes, *report.notes])
