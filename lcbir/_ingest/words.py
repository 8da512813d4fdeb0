"""The pass that gives words to the images that lack them. It reads no file of the user's."""

from functools import partial

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._ingest.extract import extract_from_thumbnails
from lcbir._storage.descriptors import PackedDescriptor, pack_labels
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.extractors.descriptors import CONTENT, WORDS
from segmentation.models import SIGLIP


def index_words(store: Store, hardware: WorkerOptions, progress: Progress) -> int:
    """Return how many images it described. The caller holds the store's indexing lock."""
    store.feature_versions.add_layer(WORDS.name, WORDS.version, beside=CONTENT.name)
    edition, failed = store.feature_versions.current(), []

    def item(number: int) -> WorkItem[int]:
        labels = pack_labels(store.descriptors.labels(edition, number))
        return WorkItem(number, (store.images.thumbnail(number), labels))

    def commit(finished: list[tuple[int, PackedDescriptor | str]]) -> None:
        with store.transaction():
            for number, outcome in finished:
                if isinstance(outcome, str):
                    failed.append(number)
                else:
                    store.descriptors.write_layer(edition, WORDS.name, number, outcome)

    # Searches meanwhile need the marked images, and start afresh whenever the sample gains one.
    store.images.advance_sample()
    first = {*store.images.marked(), *store.images.sample()}
    pending = sorted(store.descriptors.pending(edition, WORDS.name), key=lambda n: n not in first)
    work = partial(extract_from_thumbnails, edition=edition, name=WORDS.name)
    job = ImagePass("Indexing words", map(item, pending), len(pending), work, [SIGLIP], commit)
    job.run(hardware, progress)
    if failed:
        raise LcbirError(
            f"{len(failed):,} photos got no words, because a worker failed on them: run this again "
            "with fewer workers, in case memory ran out."
        )
    if pending:
        store.feature_versions.drop_default_cuts()
    return len(pending)
