"""Making an export's entries, whose objects are found only when it asks for them."""

from functools import cache, cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from lcbir._api.hit import Hit
from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.siblings import Siblings
from lcbir._core.types import Box, Mark, Object, Photo
from lcbir._exchange.export.records import ExportRecord
from lcbir._objects.embeddings import networks
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._storage.store import Store


class Entries:
    def __init__(self, store: Store, quick: bool, progress: Progress) -> None:
        self._store, self._asked_quick, self._progress = store, quick, progress
        levels = zip(*(display_path(one).split("/") for one in store.sources.all()), strict=False)
        shared = takewhile(lambda names: len(set(names)) == 1, levels)
        self._siblings = cache(Siblings.in_folder)
        self._root = "".join(f"{names[0]}/" for names in shared)

    def of(self, photo: Photo, mark: Mark | None, hit: Hit | None) -> ExportRecord:
        predict, outline = partial(self._predict, hit), partial(self._outline, photo)
        return ExportRecord(
            photo,
            mark,
            hit,
            self._relative(photo),
            predict,
            outline,
            partial(self._companions, photo),
        )

    @cached_property
    def _quick(self) -> bool:
        return self._asked_quick or not networks.usable(self._store, self._progress)

    def _predict(self, hit: Hit | None) -> list[Object]:
        return hit.objects(quick=self._quick) if hit else []

    def _outline(self, photo: Photo, box: Box) -> Object:
        return InteractiveSegmenter(self._store, photo, self._quick).within(box)

    def _companions(self, photo: Photo) -> list[Path]:
        """Links are left out, as they may lead anywhere."""
        path = photo.location.path
        beside = self._siblings(path.parent)
        names = beside.twins(path.name) + (beside.sidecars(path.name) if photo.orientation else [])
        return [one for one in map(path.with_name, names) if one.is_file() and not one.is_symlink()]

    def _relative(self, photo: Photo) -> str:
        """Name a photo from the folder that holds all the added ones, or as it was uploaded."""
        label = photo.location.label
        if label == display_path(photo.location.path):
            under = self._root and label.startswith(self._root)
            label = label.removeprefix(self._root) if under else PurePosixPath(label).name
        return "/".join(part for part in label.split("/") if part not in ("", ".", ".."))
