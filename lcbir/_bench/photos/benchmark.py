"""The photo protocol on one set: running its searches, and reporting them as rows and curves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir._bench.photos.boxes import summarize_boxes
from lcbir._bench.photos.index import PhotoIndex, index_photos
from lcbir._bench.photos.tasks import ClassFilter, explain_omissions, make_tasks
from lcbir._bench.photos.user import (
    MARKS_ALONE,
    N_ROUNDS,
    RECALL_LEVELS,
    WORDS_ALONE,
    WORDS_AND_MARKS,
    SearchScores,
    SearchStart,
    SimulatedUser,
)
from lcbir._bench.plan import SAMPLE_PHOTOS, BenchmarkPlan, hash_json
from lcbir._bench.reports import (
    HighlightExample,
    MethodDetails,
    MethodReport,
    ResultCurve,
    ResultRow,
)
from lcbir._bench.storage import open_fold_cache
from lcbir._core.paths import find_bundled_path, parse_path
from lcbir._core.progress import Progress
from lcbir._exchange.labels import read_labelled_photos
from mil.evaluation import Fold

# The page shows this many right highlights of each setting, and as many wrong ones.
MAX_EXAMPLES = 6


class _PhotoSetting(NamedTuple):
    """One way to run a method, which gets a row of the table: a kind of features and a start."""

    name: str
    photo_index: PhotoIndex
    start: SearchStart


class PhotoBenchmark:
    """One set of labelled photos, indexed and ready for a plan's methods."""

    def __init__(
        self,
        name: str,
        title: str,
        plan: BenchmarkPlan,
        progress: Progress,
        add_note: Callable[[str], None],
        allowed_folders: Sequence[Path] | None,
    ) -> None:
        self._title = title
        self._plan = plan
        self._progress = progress
        path = find_bundled_path("sample_images") if name == SAMPLE_PHOTOS else parse_path(name)
        photos = read_labelled_photos(path)
        for note in photos.summarize():
            add_note(f"{title}: {note}")
        if name == SAMPLE_PHOTOS:
            add_note(f"{title}: They are model-labelled.")

        self._settings: list[_PhotoSetting] = []
        for features in dict.fromkeys(plan.features):
            index = index_photos(photos, features, progress, allowed_folders, plan.words)
            self._settings += _list_settings(features, index)

        # Ids are hashes of content, so every kind of features has the same ones.
        indexed_ids = index.read_ids()
        self._photo_ids = sorted(set(indexed_ids.values()))
        class_filter = ClassFilter(plan.min_photos, plan.max_share)
        self._tasks = make_tasks(photos, indexed_ids, class_filter)
        self.fingerprint = hash_json(repr(self._tasks))
        for note in explain_omissions(photos, indexed_ids, class_filter, self._tasks):
            add_note(f"{title}: {note}")

    def run_method(self, method: str) -> MethodReport:
        """Return a ranking method's row, curves, searches and examples under each setting."""
        rows: list[ResultRow] = []
        curves: list[ResultCurve] = []
        folds: list[Fold] = []
        examples: list[HighlightExample] = []
        for setting in self._settings:
            searches = self._run_searches(method, setting)
            series = f"{method}, {setting.name}"
            rows.append(self._make_row(method, setting, searches))
            curves += self._make_curves(series, searches)
            folds += self._make_folds(series, searches)
            examples += _render_examples(setting, searches)
        return MethodReport(rows, curves, MethodDetails(folds, examples))

    def _run_searches(self, method: str, setting: _PhotoSetting) -> list[SearchScores]:
        """Return a search for each repeat and class, running those that are not cached."""

        def search(numbers: Sequence[int]) -> Iterator[tuple[int, SearchScores]]:
            for number in numbers:
                repeat, task_number = divmod(number, len(self._tasks))
                task = self._tasks[task_number]
                seed = [self._plan.seed, repeat]
                user = SimulatedUser(setting.photo_index, method, task, seed, setting.start)
                yield number, user.search(self._plan.objects)

        key = [self._photo_ids, self.fingerprint, self._plan.seed, method, setting.name]
        key.append(self._plan.objects)
        progress = partial(self._progress, f"{self._title}, {method}, {setting.name}")
        n_searches = len(self._tasks) * self._plan.repeats
        return open_fold_cache(for_photos=True).run(key, n_searches, search, progress)

    def _make_row(
        self, method: str, setting: _PhotoSetting, searches: Sequence[SearchScores]
    ) -> ResultRow:
        figures = {"score": _average_as_percent(search.average_precision for search in searches)}
        if self._plan.words:
            on_all = (search.average_precision_on_all for search in searches)
            figures["all_photos"] = _average_as_percent(on_all)
        figures["first_page"] = _average_as_percent(search.first_page for search in searches)
        figures["on_target"] = _average_as_percent(search.on_target for search in searches)
        if self._plan.objects:
            figures |= summarize_boxes(
                [photo for search in searches for photo in search.box_counts]
            )
            corrected = [photo for search in searches for photo in search.corrected_box_counts]
            figures["corrected_f1"] = summarize_boxes(corrected)["box_f1"]
        figures["found"] = _average_curves([search.found_by_round for search in searches])[-1]
        seconds = sum(search.seconds for search in searches) / self._plan.repeats
        return ResultRow(self._title, method, setting.name, figures, seconds)

    def _make_curves(self, series: str, searches: Sequence[SearchScores]) -> list[ResultCurve]:
        """Return the mean precision-recall curve, and the photos found round by round."""
        recalls = (100 * RECALL_LEVELS).tolist()
        precisions = _average_curves([search.precisions for search in searches])
        rounds = list(range(1, N_ROUNDS + 1))
        shares_found = _average_curves([search.found_by_round for search in searches])
        return [
            ResultCurve(self._title, series, "Recall, %", "Precision, %", recalls, precisions),
            ResultCurve(self._title, series, "Round", "Photos found, %", rounds, shares_found),
        ]

    def _make_folds(self, series: str, searches: Sequence[SearchScores]) -> Iterator[Fold]:
        """Yield each search as a fold, so that `mil.evaluation` can tabulate and test them."""
        for number, search in enumerate(searches):
            repeat, task_number = divmod(number, len(self._tasks))
            yield Fold(
                set=self._title,
                method=series,
                repeat=repeat,
                fold=task_number,
                score=100 * search.average_precision,
                parameters={"class": self._tasks[task_number].label},
                train=search.marked_ids,
                seconds=search.seconds,
            )


def _list_settings(features: str, index: PhotoIndex) -> list[_PhotoSetting]:
    """Return the settings for one kind of features: three starts with words, and else one."""
    if not index.has_words():
        return [_PhotoSetting(features, index, MARKS_ALONE)]
    starts = (MARKS_ALONE, WORDS_ALONE, WORDS_AND_MARKS)
    return [_PhotoSetting(f"{features}, {start.name}", index, start) for start in starts]


def _render_examples(
    setting: _PhotoSetting, searches: Sequence[SearchScores]
) -> Iterator[HighlightExample]:
    """Yield some right highlights and then some wrong ones, with no photo twice among either."""
    has_boxes = any(search.on_target is not None for search in searches)
    for is_right in (True, False):
        by_photo = {
            example.photo_id: example
            for search in searches
            for example in search.examples
            if example.is_right == is_right and not (has_boxes and example.lacks_boxes)
        }
        for example in list(by_photo.values())[:MAX_EXAMPLES]:
            card = setting.photo_index.render_card(
                example.photo_id, example.outline, example.caption
            )
            yield HighlightExample(setting.name, is_right, card)


def _average_as_percent(fractions: Iterable[float | None]) -> float | None:
    """Return the mean of the fractions that are known, as a percentage, or None if none is."""
    known = [fraction for fraction in fractions if fraction is not None]
    return 100 * float(np.mean(known)) if known else None


def _average_curves(curves: Sequence[Sequence[float]]) -> list[float]:
    """Return the pointwise mean of curves of fractions, as percentages."""
    percentages: list[float] = (100 * np.mean(curves, axis=0)).tolist()
    return percentages
