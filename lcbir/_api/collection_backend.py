"""An open collection's parts, and the steps that tie them together."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from lcbir._api.validation import check_object_threshold
from lcbir._core.clip_marks import select_images, spread_mark
from lcbir._core.errors import (
    DamagedFeaturesError,
    LcbirError,
    check_choice,
    list_choices,
    translate_disk_errors,
)
from lcbir._core.files import explain_read_error
from lcbir._core.filters import NO_FILTER, Filter
from lcbir._core.paths import DATABASE, display_path, list_collections
from lcbir._core.progress import DOWNLOADING, Progress, no_progress
from lcbir._core.reports import AddReport, ExportReport, LabelReport, RedescribeReport
from lcbir._core.text import normalize_words
from lcbir._core.types import MIN_DETECTION_SCORE, ClipPart, Feedback, Mark, Settings, Upload
from lcbir._exchange.counts import Counts, count_photos
from lcbir._exchange.export import (
    ExportClass,
    ExportFormat,
    SelectionOptions,
    select_photos,
    write_export,
)
from lcbir._exchange.export.split import VALIDATION_SHARE
from lcbir._exchange.import_labels import import_labels
from lcbir._index.index import Index
from lcbir._index.manager import IndexManager
from lcbir._ingest.add import AddRun
from lcbir._ingest.external import ExternalImage, resolve_image
from lcbir._ingest.extract import can_extract, is_newer, make_feature_version
from lcbir._ingest.maintenance import run_maintenance
from lcbir._ingest.redescribe import RedescribeRun
from lcbir._ingest.words import index_words
from lcbir._objects.candidate_store import CandidateStore, index_candidates
from lcbir._objects.finder import ObjectFinder
from lcbir._objects.networks import has_deep_features
from lcbir._objects.ranking import StoredObjects
from lcbir._ranking import pipeline
from lcbir._ranking.detections import find_confidences
from lcbir._ranking.methods import METHODS
from lcbir._ranking.query import build_query
from lcbir._ranking.result import Ranking
from lcbir._ranking.text.naming import suggest_names
from lcbir._storage.descriptors import ImageFeatures
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions, download_models, translate_model_errors
from segmentation.extractors import EXTRACTORS
from segmentation.models import SIGLIP, SIGLIP_TEXT, Inference
from segmentation.models.vocabulary import load_vocabulary

Result = TypeVar("Result")
# Images, each as the user names it or as an upload, with its new mark.
MarkChanges = Iterable[tuple[ClipPart | Upload, Mark]]


class ResolvedMark(NamedTuple):
    """An image with its new mark. Of a span with a time, only that frame `takes_boxes`."""

    image: int | ExternalImage
    mark: Mark
    takes_boxes: bool


class CollectionBackend:
    """A collection's store, its search indexes and the networks. Threads may share it."""

    def __init__(self, store: Store, inference: Inference) -> None:
        self.inference = inference
        self._maintenance_lock = threading.RLock()
        # The features that a new collection was asked for. Another program may store it first.
        self._promised_features: str | None = None
        self._use_store(store)

    @classmethod
    def open(
        cls, directory: Path, inference: Inference, features: str | None = None, *, create: bool
    ) -> Self:
        """Open the collection in a directory, or start one if `create` is true."""
        if features is not None:
            check_choice("kind of features", features, EXTRACTORS)
        with translate_disk_errors():
            if (directory / DATABASE).exists():
                store = Store.open(directory)
            elif create:
                extractor = EXTRACTORS[features or next(iter(EXTRACTORS))]
                store = Store.start(directory, make_feature_version(extractor))
            else:
                raise _make_missing_error(directory)
            backend = cls(store, inference)
        backend._check_features(features)
        backend._promised_features = None if store.database.is_stored else features
        return backend

    @classmethod
    def open_for_counting(cls, directory: Path, inference: Inference) -> Self:
        """Open a collection only to count what it holds. It is not upgraded."""
        if not (directory / DATABASE).exists():
            raise _make_missing_error(directory)
        return cls(Store.open_for_counting(directory), inference)

    @property
    def features(self) -> str:
        """The name of the extractor whose regions are in use."""
        return self.store.feature_versions.read_current().extractor

    def add(
        self,
        sources: Sequence[Path | Upload],
        options: WorkerOptions,
        progress: Progress,
        allowed: Sequence[Path] | None = None,
    ) -> AddReport:
        """Index files, folders, zips and uploads. Nothing outside `allowed` folders is read."""
        absent = [each for each in sources if isinstance(each, Path) and not os.path.lexists(each)]
        if not self.store.database.is_stored and len(absent) == len(sources):
            reason = explain_read_error(FileNotFoundError())
            return AddReport(skipped=[(display_path(path), reason) for path in absent])
        with translate_disk_errors(), self.store.lock_for_indexing(progress):
            self._check_features(self._promised_features)
            self._promised_features = None
            redescribed = self._update_features(options, progress)
            report = AddRun(self.store, options, progress).run(sources, allowed)
            self.maintain(progress)
        return replace(report, redescribed=redescribed)

    def index_words(self, options: WorkerOptions, progress: Progress) -> int:
        """Give every image its text descriptor, and return how many lacked it."""
        self._check_words_possible()
        # A cluster's workers fetch the image encoder for themselves.
        models = [SIGLIP_TEXT] if options.scheduler else [SIGLIP, SIGLIP_TEXT]
        with translate_disk_errors():
            download_models(self.inference, models, progress)
            with self.store.lock_for_indexing(progress):
                self._check_words_possible()  # the features may have changed while it waited
                self._update_features(options, progress)
                work = partial(index_words, self.store, options, progress)
                count = self.run_maintained(work, progress)
            self.indexes.delete_unused()
        return count

    def index_objects(self, options: WorkerOptions, progress: Progress) -> int:
        """Give every image its candidate boxes, and return how many got them."""
        if not has_deep_features(self.store):
            raise LcbirError(
                "Candidate boxes need deep or fine features: change this collection's with "
                "`lcbir redescribe --features deep`, which keeps its marks."
            )
        if not self.store.database.is_stored:
            return 0
        with translate_disk_errors(), self.store.lock_for_indexing(progress):
            self.maintain(progress)
            return index_candidates(self.store, options, progress)

    def redescribe(
        self, features: str | None, options: WorkerOptions, progress: Progress
    ) -> RedescribeReport:
        """Extract every image's features again, by default with the latest extractor used."""
        latest = self.store.feature_versions.read_latest()
        if features is None and is_newer(latest):
            raise self._make_too_new_error()
        features = features or latest.extractor
        check_choice("kind of features", features, EXTRACTORS)
        if features == self.features and not self.store.database.is_stored:
            return RedescribeReport()
        self._promised_features = None
        with translate_disk_errors(), self.store.lock_for_indexing(progress):
            report = RedescribeRun(self.store, EXTRACTORS[features]).run(options, progress)
            self.indexes.delete_unused()
        return report

    def move(self, directory: Path) -> None:
        """Move the collection's directory, and open it there."""
        opened = self.store.directory
        with translate_disk_errors():
            if not self.store.database.is_stored:
                moved = Store.start(directory, self.store.feature_versions.read_current())
                self.store.database.close()
                self._use_store(moved)
                return
            self.indexes.release()
            self.store.close_if_idle()
            try:
                opened = opened.rename(directory)
            finally:
                self._use_store(Store.open(opened))

    def maintain(self, progress: Progress = no_progress) -> None:
        """Repair and back-fill what is stored. A thread that comes second finds the work done."""
        with translate_disk_errors(), self._maintenance_lock:
            run_maintenance(self.store, self.inference, progress)
            self._maintained_generation = self.store.read_generation()

    def run_maintained(
        self,
        work: Callable[[], Result],
        progress: Progress = no_progress,
        where: Filter = NO_FILTER,
    ) -> Result:
        """Do any maintenance that is due, and then some work. If that meets damage, start again.

        A filter by date makes it due, as files whose dates were lacking may be readable now.
        """
        while True:
            has_changed = self._maintained_generation != self.store.read_generation()
            if has_changed or where.needs_dates or self.store.descriptors.has_damage:
                self.maintain(progress)
            try:
                return work()
            except DamagedFeaturesError:
                continue

    def derive_settings(self, settings: Settings, **changes: Any) -> Settings:
        """Return settings with some checked changes. One that moves scores drops the threshold."""
        changed = replace(settings, **changes)
        check_choice("method", changed.method, METHODS)
        changed = replace(
            changed,
            match=self.indexes.check_descriptor(changed.match),
            words=normalize_words(changed.words),
            object_threshold=check_object_threshold(changed.object_threshold),
        )
        if changed.words and not self.indexes.coverage.has_started():
            raise self.indexes.coverage.make_error()
        if changed.gives_same_scores(settings) or "threshold" in changes:
            return changed
        return replace(changed, threshold=None)

    def resolve_marks(self, changes: MarkChanges) -> list[ResolvedMark]:
        """Look up each image, or extract an external one's features. None may have two marks."""
        timeline = self.store.clips.read_timeline()
        resolved: dict[int | str, ResolvedMark] = {}
        for reference, mark in changes:
            name = reference.image if isinstance(reference, ClipPart) else reference
            image = resolve_image(self.store, self.inference, name)
            found: dict[int | str, ResolvedMark]
            if isinstance(image, ExternalImage):
                found = {image.id: ResolvedMark(image, mark, takes_boxes=True)}
            else:
                part = reference if isinstance(reference, ClipPart) else ClipPart(reference.path)
                selection = select_images(timeline, image, part)
                found = {
                    number: ResolvedMark(number, each, selection.boxed in (number, None))
                    for number, each in spread_mark(timeline, selection, mark).items()
                }
            for key, each in found.items():
                if resolved.setdefault(key, each).mark.relevant != mark.relevant:
                    raise LcbirError(
                        f"{name} is given as both relevant and irrelevant: choose one."
                    )
        return list(resolved.values())

    def rank(
        self,
        feedback: Mapping[int, Feedback],
        settings: Settings,
        progress: Progress = no_progress,
        unsaved: Mapping[int, ImageFeatures] | None = None,
    ) -> Ranking:
        """Rank the collection. `unsaved` images take part under numbers that no stored one has."""

        def run_stages() -> Ranking:
            index = self._open_index(settings, progress).include_external(unsaved or {})
            objects = self._open_objects(settings, progress)
            can_count = objects is not None
            query = build_query(self.store, self.inference, feedback, settings, can_count=can_count)
            return pipeline.rank(index, query, self.store.images.list_indexed(), objects)

        if not (settings.words or self.has_examples(feedback)):
            raise LcbirError(
                "No photo is marked relevant: mark one, or say in words what you want."
            )
        if not len(self.store.images.list_indexed()):
            raise LcbirError("The collection is empty: add some photos to it first.")
        return self.run_maintained(run_stages, progress)

    def has_examples(self, feedback: Mapping[int, Feedback]) -> bool:
        """Tell whether some photo is marked relevant, or has a detection that awaits review."""
        if any(each.mark and each.mark.relevant for each in feedback.values()):
            return True
        detected = list(find_confidences(feedback))
        return bool(detected) and bool(np.isin(detected, self.store.images.list_indexed()).any())

    def rank_unsaved(self, changes: MarkChanges, settings: Settings, progress: Progress) -> Ranking:
        """Rank by marks that are in no search, and store none of their external images."""
        feedback: dict[int, Feedback] = {}
        unsaved: dict[int, ImageFeatures] = {}
        resolved = self.resolve_marks(changes)
        for spare_number, (image, mark, _) in enumerate(
            resolved, self.store.images.find_next_number()
        ):
            if isinstance(image, ExternalImage):
                unsaved[spare_number] = image.extracted.features
            feedback[image if isinstance(image, int) else spare_number] = Feedback(mark)
        return self.rank(feedback, settings, progress, unsaved)

    def suggest_words(self, limit: int, progress: Progress) -> list[str]:
        """Return the names of things that the photos show. That needs no model."""

        def suggest() -> list[str]:
            index = self.indexes.get(None, progress, needs_words=True)
            return suggest_names(index, load_vocabulary(), limit)

        if not self.indexes.coverage.has_started():
            raise self.indexes.coverage.make_error()
        return self.run_maintained(suggest, progress) if self.indexes.coverage.count() else []

    def export(
        self,
        make_classes: Callable[[Progress], Sequence[ExportClass]],
        options: SelectionOptions,
        export_format: ExportFormat,
        out: Path,
        *,
        val: float = VALIDATION_SHARE,
        quick: bool = False,
        overwrite: bool = False,
        progress: Progress,
    ) -> ExportReport:
        """Select the photos of some classes and write them. After a repair it selects again."""

        def select_and_write() -> ExportReport:
            return write_export(
                self.store,
                self.inference,
                select_photos(self.store, make_classes(progress), options),
                export_format,
                out,
                val=val,
                quick=quick,
                overwrite=overwrite,
                progress=progress,
            )

        return self.run_maintained(select_and_write, progress, options.where)

    def count(
        self,
        make_classes: Callable[[Progress], Sequence[ExportClass]],
        where: Filter,
        gap: timedelta,
        progress: Progress,
    ) -> Counts:
        """Count the objects of some classes in each photo."""

        def count_classes() -> Counts:
            classes = make_classes(progress)
            return count_photos(self.store, self.inference, classes, where, gap, progress)

        return self.run_maintained(count_classes, progress, where)

    def import_labels(
        self,
        source: Path | Sequence[Upload],
        progress: Progress,
        min_score: float = MIN_DETECTION_SCORE,
        allowed: Sequence[Path] | None = None,
    ) -> LabelReport:
        """Import a data set's labels. Nothing outside `allowed` folders is read."""
        if not len(self.store.images.list_indexed()):
            raise LcbirError(
                "The collection is empty: add the photos first, and then their labels."
            )
        with translate_disk_errors():
            return import_labels(
                self.store,
                source,
                can_use_words=bool(self.indexes.coverage.count()),
                min_score=min_score,
                allowed=allowed,
                progress=progress,
            )

    def make_finder(self, ranking: Ranking) -> ObjectFinder:
        """Return what finds the objects of a ranking."""
        return ObjectFinder(self.store, self.inference, self.candidates, ranking)

    def _use_store(self, store: Store) -> None:
        self.store = store
        self.indexes = IndexManager(store)
        self.candidates = CandidateStore(store, self.inference)
        self._stored_objects = StoredObjects(store, self.inference, self.candidates)
        self._maintained_generation = ""

    def _open_index(self, settings: Settings, progress: Progress) -> Index:
        if settings.words:
            with translate_disk_errors(), translate_model_errors():
                self.inference.load_text_encoder(partial(progress, DOWNLOADING))
        return self.indexes.get(settings.match, progress, needs_words=bool(settings.words))

    def _open_objects(self, settings: Settings, progress: Progress) -> StoredObjects | None:
        """Return the candidates that were stored in advance. Words need the detector's text too."""
        if not (self.store.candidates.is_indexed() and has_deep_features(self.store)):
            return None
        downloading = partial(progress, DOWNLOADING)
        if settings.words and (reason := self.inference.load_box_scoring(downloading)):
            warnings.warn(f"The stored boxes cannot be used. {reason}", stacklevel=2)
            return None
        return self._stored_objects

    def _update_features(
        self, options: WorkerOptions, progress: Progress
    ) -> RedescribeReport | None:
        """Extract all features again if the stored ones are from an older extractor."""
        version = self.store.feature_versions.read_current()
        if is_newer(version):
            raise self._make_too_new_error()
        if can_extract(version):
            return None
        return RedescribeRun(self.store, EXTRACTORS[self.features]).run(options, progress)

    def _check_features(self, features: str | None) -> None:
        if features not in (None, self.features):
            raise LcbirError(
                f"{self.store.directory} has {self.features} features, not {features}: leave the "
                "features out, or change them with `lcbir redescribe`."
            )

    def _check_words_possible(self) -> None:
        if not self.indexes.coverage.is_possible():
            raise self.indexes.coverage.make_error()

    def _make_too_new_error(self) -> LcbirError:
        version = self.store.feature_versions.read_current()
        return LcbirError(
            f"{self.store.directory} was indexed by a later lcbir (extractor {version.extractor} "
            f"{version.version}): upgrade lcbir, or name --features in `lcbir redescribe`."
        )


def _make_missing_error(directory: Path) -> LcbirError:
    known = list_choices(directory.name, list_collections())
    way_out = f"choose one of {known}" if known else "check the name"
    return LcbirError(
        f"There is no collection at {directory}: {way_out}, or make it with `lcbir index`."
    )
