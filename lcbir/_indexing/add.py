"""Adding files to a collection: one reader and writer, with bounded work out at the workers."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from lcbir._errors import LcbirError
from lcbir._indexing.records import Record, describe
from lcbir._indexing.sources import MAX_FILE_BYTES, Finder, Found, content_id, explain, read_image
from lcbir._indexing.workers import ClusterWorkers, LocalWorkers
from lcbir._storage.images import Place, Store
from lcbir._values import Progress, Report, quiet
from segmentation import looks_like_image, pixel_limit

IMAGE = set("jpg jpeg jpe jfif mpo png webp avif heic heif tif tiff gif bmp jxl jp2".split())
RAW = set("3fr arw cr2 cr3 crw dng erf iiq mrw nef nrw orf pef raf raw rw2 sr2 srw x3f".split())
VIDEO = set("3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts webm wmv".split())
# A commit waits for the disk, so images are committed together; a kill loses this much work.
COMMIT_SECONDS = 0.5
BYTES_IN_FLIGHT = 2**29
GPU_BATCH = 16
LOCK = "indexing.lock"
FAULTS_OF_ONE_FILE = (MemoryError, ArithmeticError, IndexError)


@dataclass(frozen=True)
class Item:
    found: Found
    id: str
    data: bytes


def store_example(store: Store, features: str, path: Path, label: str) -> int:
    """Describe and keep an image without making it a member, and return its number."""
    data = read_image(path)
    ready_model(features, "cpu", quiet)
    (record,) = describe([data], features, "cpu", pixel_limit())
    if isinstance(record, str):
        raise LcbirError(f"{label} cannot be an example: {record}.")
    place = store.keep_copy(content_id(data), data, label)
    with store.database.transaction():
        return store.insert(content_id(data), record, place)


def ready_model(features: str, device: str, progress: Progress) -> bool:
    """Have the network ready if the features need it, and tell whether a GPU will run it."""
    from segmentation.models._dinov2 import prepare, providers
    from segmentation.models._download import ModelUnavailableError

    try:
        on_gpu = len(providers(device)) > 1
        if features == "deep":
            prepare(partial(progress, "Downloading the model"))
    except (ModelUnavailableError, ValueError) as error:
        raise LcbirError(str(error)) from error
    return on_gpu and features == "deep"


class Indexer:
    """One run of adding files. Images are committed in the order found, so runs are repeatable."""

    def __init__(self, store: Store, features: str, progress: Progress) -> None:
        self._store, self._features, self._progress = store, features, progress
        self._report = Report()
        self._done = self._total = 0
        self._finished: list[tuple[str, Record | None, Place]] = []
        self._committed_at = time.monotonic()

    def run(
        self,
        sources: Sequence[tuple[Path, str | None]],
        *,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
        allowed: Sequence[Path] | None = None,
    ) -> Report:
        """Add each (path, name that it was uploaded under or None)."""
        folders = [path for path, _ in sources if os.path.isdir(path)]
        with self._only_indexer(), ExitStack() as archives:
            finder = Finder(archives, self._report.skipped, allowed)
            known = self._store.files()
            changed = self._changed((f for s in sources for f in finder.find(*s)), known)
            for folder in folders:
                self._store.remember_source(folder)
            if changed:
                self._total = len(changed)
                # A cluster's workers fetch the model for themselves.
                on_gpu = not scheduler and ready_model(self._features, device, self._progress)
                pool = ClusterWorkers(scheduler) if scheduler else LocalWorkers(workers)
                batch = GPU_BATCH if on_gpu or device == "gpu" else 1
                with closing(pool):
                    try:
                        self._describe_all(self._batches(changed, batch), pool, device)
                    finally:
                        self._commit()
                self._tick()
            self._note_gone(known, [path for path, upload in sources if not upload])
        return self._report

    @contextmanager
    def _only_indexer(self) -> Iterator[None]:
        lock = FileLock(self._store.directory / LOCK)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.25)
            except Timeout:
                self._progress("Waiting for other indexing to finish", 0, 0)
        try:
            yield
        finally:
            lock.release()

    def _changed(self, files: Iterable[Found], known: dict[str, tuple[int, str]]) -> list[Found]:
        """Return the new and changed files, leaving in `known` the paths that were not met."""
        changed = []
        for count, found in enumerate(files):
            self._progress("Looking for photos", count, 0)
            if known.pop(str(found.path), (0, None))[1] == found.stamp:
                self._report.duplicates += 1
            else:
                changed.append(found)
        return changed

    def _batches(self, files: Iterable[Found], size: int) -> Iterator[list[Item]]:
        batch: list[Item] = []
        for found in files:
            self._tick()
            item = self._read(found)
            if item is None:
                self._done += 1
            elif self._store.number_of(item.id) is not None:
                self._finish(item, None)
            else:
                batch.append(item)
                if len(batch) == size:
                    yield batch
                    batch = []
        if batch:
            yield batch

    def _read(self, found: Found) -> Item | None:
        """Read a file if it is an image, or count it as what it is."""
        kind = PurePosixPath(found.label).suffix[1:].lower()
        try:
            with found.open() as file:
                head = file.read(32)
                # Most RAW files are TIFFs, of which a decoder would find only a tiny preview.
                image = looks_like_image(head) and not (kind in RAW and head[:2] in (b"II", b"MM"))
                if image and found.size <= MAX_FILE_BYTES:
                    data = head + file.read(found.size)
                    return Item(found, content_id(data), data)
        except Exception as error:  # a damaged zip member fails in a dozen ways
            self._report.skipped.append((found.label, explain(error)))
            return None
        if image:
            self._report.skipped.append((found.label, "over the limit of 1 GB; save it smaller"))
        elif kind in RAW | VIDEO:
            self._report.unsupported += 1
        elif kind == "zip":
            self._report.skipped.append((found.label, "a zip among other files; add it by itself"))
        elif found.named or kind in IMAGE:
            what = "not an image in a supported format; save it as JPEG or PNG"
            self._report.skipped.append((found.label, what if head else "the file is empty"))
        else:
            self._report.ignored += 1
        return None

    def _describe_all(
        self, batches: Iterable[list[Item]], pool: LocalWorkers | ClusterWorkers, device: str
    ) -> None:
        work = partial(describe, features=self._features, device=device, max_pixels=pixel_limit())
        flying: deque[tuple[list[Item], Future[list[Record | str]]]] = deque()

        def alone(item: Item) -> Record | str:
            try:
                return self._await(pool.submit(work, [item.data]))[0]
            except pool.crash:
                return "it crashed the decoder; save it again from an image editor"
            except FAULTS_OF_ONE_FILE as error:
                return f"it could not be described ({error!r}); save it again, smaller"

        def land() -> None:
            try:
                landed = list(zip(flying[0][0], self._await(flying[0][1]), strict=True))
                flying.popleft()
            except (pool.crash, *FAULTS_OF_ONE_FILE):
                # Any file in flight may be the cause, so each gets a try with nothing beside it.
                wait([future for _, future in flying])
                landed = [(item, alone(item)) for items, _ in flying for item in items]
                flying.clear()
            for item, outcome in landed:
                self._finish(item, outcome)

        def held() -> int:
            return sum(len(item.data) for items, _ in flying for item in items)

        for items in batches:
            flying.append((items, pool.submit(work, [item.data for item in items])))
            while len(flying) > 3 * pool.count or held() > BYTES_IN_FLIGHT:
                land()
        while flying:
            land()

    def _await(self, future: Future[list[Record | str]]) -> list[Record | str]:
        from segmentation.models._download import ModelUnavailableError

        while not wait([future], timeout=0.25).done:
            self._tick()
        try:
            return future.result()
        except ModelUnavailableError as error:
            raise LcbirError(str(error)) from error

    def _finish(self, item: Item, outcome: Record | str | None) -> None:
        """Take a new image's record, the reason that it has none, or None for a known image."""
        self._done += 1
        found = item.found
        if isinstance(outcome, str):
            self._report.skipped.append((found.label, outcome))
        elif found.path:
            self._finished.append((item.id, outcome, Place(found.path, found.label, found.stamp)))
        else:
            copy = self._store.keep_copy(item.id, item.data, found.label)
            self._finished.append((item.id, outcome, copy))
        self._tick()

    def _tick(self) -> None:
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._commit()
        self._progress("Indexing", self._done, self._total)

    def _commit(self) -> None:
        finished, self._finished = self._finished, []
        with self._store.database.transaction():
            for image_id, record, place in finished:
                if record:
                    self._store.insert(image_id, record, place)
                joined = self._store.link(image_id, place)
                self._report.added += joined
                self._report.duplicates += not joined
        self._committed_at = time.monotonic()

    def _note_gone(self, unmet: dict[str, tuple[int, str]], roots: Sequence[Path]) -> None:
        """Forget the old paths of moved files, and count the images that are nowhere now."""
        inside = tuple(os.path.join(root, "") for root in roots)
        gone = {
            Path(path): number
            for path, (number, _) in unmet.items()
            if path.startswith(inside) and not os.path.exists(path)
        }
        lost = {p.number for p in self._store.photos(list(gone.values())) if p.missing}
        self._store.forget_paths(path for path, number in gone.items() if number not in lost)
        self._report.missing = len(lost)
