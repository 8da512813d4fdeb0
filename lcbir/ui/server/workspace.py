"""The server's collections, open once for all tabs, and the indexing that runs on them."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from lcbir import Collection, Search
from lcbir._core.errors import GoneError, LcbirError
from lcbir._core.paths import DATABASE, bundled_path, collection_directory, is_allowed, parse_path
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport
from lcbir._core.types import Upload
from lcbir.ui.server import jobs, uploads
from lcbir.ui.server.access import allowed_folders

SAMPLES = "samples"
EXAMPLE_SEARCH, EXAMPLE_WORDS = "Windmills", "windmill"
EXAMPLE_MARKS = {13: True, 67: True, 115: True, 26: False, 74: False}

_open: dict[Path, tuple[int, Collection]] = {}
_lock = threading.Lock()


def collection(key: str) -> Collection:
    """Open a collection by its name, or by a `key_of` it, which no later one of that name has."""
    wanted, _, name = key.rpartition("/")
    directory = collection_directory(name)
    with _lock:
        try:
            inode = (directory / DATABASE).stat().st_ino
        except FileNotFoundError:
            raise _gone(name) from None
        if _open.get(directory, (0,))[0] != inode:  # or it has been deleted and made anew
            _open[directory] = inode, Collection.open(directory, create=False)
        opened = _open[directory][1]
    if wanted and wanted != opened.id:
        raise _gone(name)
    return opened


def key_of(opened: Collection) -> str:
    return f"{opened.id}/{opened.directory.name}"


def _gone(name: str) -> GoneError:
    return GoneError(f"The collection {name!r} is not there any more: choose another.")


def create(name: str, features: str) -> Collection:
    if not name.strip():
        raise LcbirError("The collection needs a name: type one.")
    if (collection_directory(name) / DATABASE).exists():
        raise LcbirError(f"There is already a collection {name!r}: choose another name.")
    Collection.named(name, features)
    return collection(name)


def delete(doomed: Collection) -> None:
    collection(key_of(doomed))  # or it would delete a later one of its name
    for job in jobs.running(doomed.directory):
        job.cancel()
    while jobs.running(doomed.directory):
        time.sleep(0.05)
    jobs.forget(doomed.directory)
    with _lock:
        _open.pop(doomed.directory, None)
        doomed.delete()
    uploads.discard(uploads.waiting(key_of(doomed)))


def readable_path(typed: str) -> Path:
    """Return a path typed on a page, if it exists and this server may read it."""
    path, allowed = parse_path(typed), allowed_folders()
    if not is_allowed(path, allowed):
        roots = ", ".join(map(str, allowed or ())) or "none"
        raise LcbirError(
            f"{typed} is outside the folders that this server may read ({roots}): upload the "
            "files, or start lcbir with --allow-folder."
        )
    if not path.exists():
        raise LcbirError(f"There is no file or folder {typed}: check the path.")
    return path


def add(target: Collection, sources: Sequence[Path | Upload], *, words: bool = False) -> None:
    """Index in the background. Uploads stay in their batch until that has finished."""
    allowed = allowed_folders()

    def work(progress: Progress) -> AddReport:
        with uploads.taking([one for one in sources if isinstance(one, Upload)]):
            report = target.add(sources, progress=progress, within=allowed)
        if words:
            target.index_words(progress=progress)
        target.prepare(progress=progress)
        return report

    jobs.start(target.directory, work)


def index_words(target: Collection) -> None:
    def work(progress: Progress) -> str:
        target.index_words(progress=progress)
        target.prepare(progress=progress)
        return "Words are on: type what you are looking for on the Search page."

    jobs.start(target.directory, work)


def redescribe(target: Collection, features: str) -> None:
    def work(progress: Progress) -> str:
        report = target.redescribe(features, progress=progress)
        target.prepare(progress=progress)
        return str(report)

    jobs.start(target.directory, work)


def open_samples(features: str, words: bool) -> Collection:
    """Start indexing the bundled photos, and return their collection."""
    name = SAMPLES if features == "deep" else f"{SAMPLES} (classic)"
    if not (collection_directory(name) / DATABASE).exists():
        create(name, features)
    add(collection(name), [bundled_path("sample_images") / "images"], words=words)
    return collection(name)


def is_samples(opened: Collection) -> bool:
    return bundled_path("sample_images") / "images" in opened.sources


def wants_example(samples: Collection) -> bool:
    """Tell whether no search there has got as far as a ranking."""
    return not any(samples.search(name).can_rank() for name in samples.searches())


def example_search(samples: Collection) -> Search:
    search = samples.search(EXAMPLE_SEARCH)
    if samples.with_words():
        search.words = EXAMPLE_WORDS
        return search
    for number, relevant in EXAMPLE_MARKS.items():
        search.mark(bundled_path("sample_images") / "images" / f"photo_{number:03}.jpg", relevant)
    return search
