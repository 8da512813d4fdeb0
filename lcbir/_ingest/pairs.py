"""Keeping a RAW and its JPEG one photo. Each file of such a pair is the other's *twin*.

Cameras reuse their file names, so two files of one stem are a pair only if they show one picture.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import Content, hash_content, load_content, read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.siblings import Siblings, is_raw
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.skip_reasons import read_if_image
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipReason
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.media import UnreadableImageError, decode, show_same_picture
from segmentation.models import Inference

# Two files are decoded at this size to be compared, for which a RAW's preview suffices.
COMPARED_SIDE = 96


class RawPairs:
    """The choice, during one run, of the file that stands for each pair.

    A file that the collection already knows stands for both, as it may have marks. Otherwise the
    JPEG does.
    """

    def __init__(self, store: Store, rescan: Rescan, options: WorkerOptions) -> None:
        self._store = store
        self._rescan = rescan
        self._options = options
        self._visited_pairs: list[tuple[Path, Path]] = []
        self._is_known_by_path: dict[Path, bool] = {}

    def visit(self, file: SourceFile) -> None:
        """Note a file that the scan has found, in case it is the RAW of a pair."""
        if is_raw(file.label) and file.path and file.twin and file.twin.path:
            self._visited_pairs.append((file.path, file.twin.path))

    def split(
        self, changed: Sequence[SourceFile], progress: Progress
    ) -> tuple[list[SourceFile], list[SourceFile]]:
        """Return the files to index, and those in reserve, which go in only if their twin fails."""
        changed_labels = {file.label for file in changed}
        candidates = [file for file in changed if self._yields_to_twin(file, changed_labels)]
        unrelated = self._find_unrelated(candidates, progress)
        reserves = [file for file in candidates if file.label not in unrelated]
        reserved = {file.label for file in reserves}
        return [file for file in changed if file.label not in reserved], reserves

    def merge_separate_halves(self) -> None:
        """Where each file of a pair went in while the other was away, drop one that has no mark."""
        files = self._store.files
        marked = set(self._store.images.list_marked())
        for pair in self._visited_pairs:
            numbers = [files.find_number(path) for path in pair]
            if numbers[0] == numbers[1] or None in numbers:
                continue
            thumbnails = map(self._store.images.read_thumbnail, filter(None, numbers))
            if _compare(*thumbnails, max_pixels=read_pixel_limit()):
                unmarked = [
                    path for path, number in zip(pair, numbers, strict=True) if number not in marked
                ]
                files.unlink(unmarked[:1])

    def _find_unrelated(self, files: Sequence[SourceFile], progress: Progress) -> set[str]:
        """Return the labels of the files that show another picture than their twins do."""
        unrelated: set[str] = set()

        def make_item(file: SourceFile) -> WorkItem[str] | None:
            assert file.twin
            own, other = read_if_image(file), read_if_image(file.twin)
            if isinstance(own, SkipReason) or isinstance(other, SkipReason):
                return None
            contents = [self._options.make_sendable(content) for content in (own, other)]
            size = sum(len(content) for content in contents if isinstance(content, bytes))
            return WorkItem(file.label, contents, size)

        def commit(finished: list[tuple[str, bool | str | None]]) -> None:
            unrelated.update(label for label, is_same in finished if is_same is False)

        work = partial(_compare_each, max_pixels=read_pixel_limit())
        items = map(make_item, files)
        comparing = ImagePass("Pairing RAWs and JPEGs", items, len(files), work, [], commit)
        comparing.run(self._options, progress)
        return unrelated

    def _yields_to_twin(self, file: SourceFile, changed_labels: set[str]) -> bool:
        twin = file.twin
        if not twin or self._rescan.was_indexed(file):
            return False
        if self._rescan.was_indexed(twin):
            return True
        if self._rescan.was_removed(twin) and not file.is_named:
            return True
        if twin.label not in changed_labels:
            return False
        if is_raw(file.label):
            return not self._is_known(file)
        return self._is_known(twin)

    def _is_known(self, raw: SourceFile) -> bool:
        """Tell whether a RAW is, or was, in the collection under another path."""
        if not raw.path or not self._may_know_raws:
            return False
        if raw.path not in self._is_known_by_path:
            self._is_known_by_path[raw.path] = self._is_content_known(raw.path)
        return self._is_known_by_path[raw.path]

    def _is_content_known(self, path: Path) -> bool:
        images = self._store.images
        try:
            image_id = hash_content(path)
        except LcbirError:
            return False
        if images.is_excluded(image_id):
            return True
        number = images.find_number(image_id)
        photos = images.read_photos([number]) if number else []
        return any(not photo.external for photo in photos)

    @cached_property
    def _may_know_raws(self) -> bool:
        """Whether any RAW can be known. Most collections are spared reading every one to see."""
        labels = (label for label, _ in self._store.files.list_labels())
        return self._store.images.has_exclusions() or any(map(is_raw, labels))


def list_true_twins(path: Path, siblings: Siblings) -> list[Path]:
    """Return the twins of a file on the disk, less those that show another picture."""
    twins = map(path.with_name, siblings.list_twins(path.name))
    return [twin for twin in twins if compare_files(path, twin) is not False]


def compare_files(first: Path, second: Path) -> bool | None:
    """Tell whether two files show one picture, or return None if either cannot be read."""
    with suppress(LcbirError):
        return _compare(load_content(first), load_content(second), max_pixels=read_pixel_limit())
    return None


def _compare_each(
    pairs: Sequence[Sequence[Content]], max_pixels: int, inference: Inference
) -> list[bool | None]:
    return [_compare(*pair, max_pixels=max_pixels) for pair in pairs]


def _compare(*contents: Content, max_pixels: int) -> bool | None:
    try:
        first, second = (decode(content, COMPARED_SIDE, max_pixels).image for content in contents)
    except (UnreadableImageError, OSError):
        return None
    return show_same_picture(first, second)
