"""Giving the words descriptor to the images that lack it. It reads no file of the user's."""

from functools import partial

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.reports import pluralize
from lcbir._ingest.extract import ThumbnailAndLabels, extract_from_thumbnails
from lcbir._storage.descriptors import PackedDescriptor, pack_labels
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.extractors.descriptors import CONTENT, WORDS
from segmentation.models import SIGLIP


def index_words(store: Store, options: WorkerOptions, progress: Progress) -> int:
    """Give every image the words descriptor, and return how many lacked it.

    The caller holds the store's indexing lock.
    """
    store.feature_versions.add_descriptor(WORDS.name, WORDS.version, beside=CONTENT.name)
    version = store.feature_versions.read_current()
    failed = []

    def make_item(number: int) -> WorkItem[int] | None:
        if number in copies:
            return None
        labels = pack_labels(store.descriptors.read_labels(version, number))
        return WorkItem(number, ThumbnailAndLabels(store.images.read_thumbnail(number), labels))

    def commit(finished: list[tuple[int, PackedDescriptor | str]]) -> None:
        with store.transaction():
            for number, outcome in finished:
                if isinstance(outcome, str):
                    failed.append(number)
                    continue
                for each in (number, *repeats.get(number, ())):
                    store.descriptors.write_descriptor(version, WORDS.name, each, outcome)

    store.images.advance_sample()
    pending = _list_pending_by_urgency(store, version)
    work = partial(extract_from_thumbnails, version=version, name=WORDS.name)
    repeats = store.descriptors.map_repeats(version, CONTENT.name, pending)
    copies = {number for numbers in repeats.values() for number in numbers}
    items = map(make_item, pending)
    ImagePass("Indexing words", items, len(pending), work, [SIGLIP], commit).run(options, progress)
    if failed:
        raise LcbirError(
            f"{pluralize(len(failed), 'photo')} got no words, because a worker failed: "
            "run this again with fewer workers, in case memory ran out."
        )
    if pending:  # the default descriptor is now joined with the words, so its scores have changed
        store.feature_versions.drop_default_thresholds()
    return len(pending)


def _list_pending_by_urgency(store: Store, version: FeatureVersion) -> list[int]:
    """Return the images that lack words, with the marked ones and the sample first.

    Searches meanwhile need the marked images, and start afresh whenever the sample gains one.
    """
    urgent = {*store.images.list_marked(), *store.images.list_sample()}
    pending = store.descriptors.list_pending(version, WORDS.name)
    return sorted(pending, key=lambda number: number not in urgent)
