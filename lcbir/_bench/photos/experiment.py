"""Retrieval on one set of labelled photos, from saved searches to rows, curves and examples."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lcbir._api.collection import Collection
from lcbir._api.notebook import outlined_card
from lcbir._bench.code import own_code
from lcbir._bench.folds import Folds
from lcbir._bench.photos.tasks import index_photos, left_out, make_tasks
from lcbir._bench.photos.user import RECALLS, ROUNDS, STARTS, Start, User
from lcbir._bench.plan import SAMPLE_PHOTOS, Plan, digest
from lcbir._bench.runs import Curve, Details, Example, Found, Row
from lcbir._core.paths import bundled_path, parse_path
from lcbir._core.progress import Progress
from lcbir._exchange.labels import read_labelled_photos
from lcbir._storage.store import Store
from mil.evaluation import Fold

EXAMPLES = 6
Search = dict[str, Any]


class PhotoExperiment:
    def __init__(
        self,
        name: str,
        title: str,
        plan: Plan,
        progress: Progress,
        tell: Callable[[str], None],
        allowed: Sequence[Path] | None,
    ) -> None:
        self._title, self._plan, self._progress = title, plan, progress
        path = bundled_path("sample_images") if name == SAMPLE_PHOTOS else parse_path(name)
        photos = read_labelled_photos(path)
        for note in (*photos.told(), *["They are model-labelled."] * (name == SAMPLE_PHOTOS)):
            tell(f"{title}: {note}")
        self._settings: dict[str, tuple[Collection, Start]] = {}
        for features in plan.features:
            collection = index_photos(photos, features, progress, allowed, plan.words)
            if collection.with_words():
                self._settings |= {f"{features}, {one.name}": (collection, one) for one in STARTS}
            else:
                self._settings[features] = collection, STARTS[0]
        self._tasks = make_tasks(photos, collection)
        self.fingerprint = digest(repr(self._tasks))
        for note in left_out(photos, collection, self._tasks):
            tell(f"{title}: {note}")

    def close(self) -> None:
        """It starts no process."""

    def run(self, method: str) -> Iterator[Found]:
        folds, examples = list[Fold](), list[Example]()
        for setting, (collection, _) in self._settings.items():
            name, searches = f"{method}, {setting}", self._searches(setting, method)
            means = {
                key: 100 * np.mean([one[key] for one in searches], axis=0)
                for key in ("ap", "precision", "found")
            }
            aimed = [one["on_target"] for one in searches if one["on_target"] is not None]
            figures = {
                "score": float(means["ap"]),
                "on_target": 100 * float(np.mean(aimed)) if aimed else None,
                "found": float(means["found"][-1]),
            }
            seconds = sum(one["seconds"] for one in searches) / self._plan.repeats
            yield Row(self._title, method, setting, figures, seconds)
            recalls, rounds = (100 * RECALLS).tolist(), list(range(1, ROUNDS + 1))
            precision, found = means["precision"].tolist(), means["found"].tolist()
            yield Curve(self._title, name, "Recall, %", "Precision, %", recalls, precision)
            yield Curve(self._title, name, "Round", "Photos found, %", rounds, found)
            folds += (self._fold(name, index, one) for index, one in enumerate(searches))
            examples += _examples(setting, collection, searches)
        yield Details(folds, examples)

    def _searches(self, setting: str, method: str) -> list[Search]:
        (collection, start), tasks, seed = self._settings[setting], self._tasks, self._plan.seed
        ids = sorted(photo.id for photo in collection.members())

        def doing(indices: Sequence[int]) -> Iterator[tuple[int, Search]]:
            for index in indices:
                repeat, task = divmod(index, len(tasks))
                yield index, User(collection, method, tasks[task], [seed, repeat], start).figures()

        key = [own_code(photos=True), ids, repr(tasks), seed, method, setting]
        folds = Folds(key, f"{self._title}, {method}, {setting}", self._progress)
        return folds.run(len(tasks) * self._plan.repeats, doing)

    def _fold(self, name: str, index: int, search: Search) -> Fold:
        repeat, task = divmod(index, len(self._tasks))
        said = {"parameters": {"class": self._tasks[task].label}, "seconds": search["seconds"]}
        return Fold(
            self._title, name, repeat, task, 100 * search["ap"], train=search["marked"], **said
        )


def _examples(
    setting: str, collection: Collection, searches: Sequence[Search]
) -> Iterator[Example]:
    images = Store(collection.directory).images
    for right in (True, False):
        found = {one[0]: one[2:] for s in searches for one in s["examples"] if one[1] == right}
        for image, (outline, caption) in list(found.items())[:EXAMPLES]:
            (photo,) = images.photos([images.number_of(image) or 0])
            card = outlined_card(
                images.thumbnail(photo.number), outline, photo.location.path.name, caption
            )
            yield Example(setting, right, card)
