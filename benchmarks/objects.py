"""The time to find, learn and outline objects, beside the time to index a photo, on all cores."""

import statistics
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection, Hit, Search
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._storage.candidates import WHOLE_IMAGE

# The photos that are indexed.
N_PHOTOS = 600
# The hits whose objects are found, and then confirmed for the search to learn from.
N_HITS = 20


def measure(data: BenchmarkData) -> Figures:
    """Yield the time of a photo's boxes, of learning, of outlines and of a click, and the disk."""
    photos = data.sample_photos(N_PHOTOS)
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder)
        indexing = time_median(lambda: collection.add(photos, device="cpu")) / len(photos)
        search = collection.search("objects")
        search.mark(photos[0], box=(0.2, 0.2, 0.8, 0.8))
        first, *hits = search.rank(limit=N_HITS + 1)
        first.objects()[0].mask()  # loads the networks, and learns
        yield "first_boxes_vs_index", _time_each(hit.objects for hit in hits) / indexing
        yield "first_outline_vs_index", _time_each(h.objects()[0].mask for h in hits) / indexing

        # Opening the collection again leaves none of its candidates in memory.
        other = Collection.open(folder).search("another")
        other.mark(photos[1], box=(0.2, 0.2, 0.8, 0.8))
        again = _find_hits(other, [first, *hits])
        again[0].objects()
        yield "boxes_again_vs_index", _time_each(hit.objects for hit in again[1:]) / indexing

        for hit in hits:
            search.mark(hit, boxes=[thing.box for thing in hit.objects()])
        learning = _time_each(_find_hits(search, [first])[0].objects for _ in range(5))
        yield "learning_vs_index", learning / indexing

        backend = collection._backend
        finder = backend.make_finder(search._backend.rank())
        clicks = []
        for photo in (hit._photo for hit in hits):
            suggest_box = partial(finder.suggest_box, photo)
            segmenter = InteractiveSegmenter(
                backend.store, backend.inference, photo, False, suggest_box
            )
            clicks.append(partial(segmenter.segment_point, (0.5, 0.5)))
        yield "click_vs_index", _time_each(clicks) / indexing

        stored = (backend.store.candidates.read(hit._photo.number, WHOLE_IMAGE) for hit in hits)
        yield "candidate_bytes", statistics.mean(sum(map(len, each or ())) for each in stored)


def _find_hits(search: Search, earlier: Iterable[Hit]) -> list[Hit]:
    """Return the hits that a new ranking gives to some photos."""
    by_id = {hit.id: hit for hit in search.rank(limit=None)}
    return [by_id[hit.id] for hit in earlier if hit.id in by_id]


def _time_each(tasks: Iterable[Callable[[], Any]]) -> float:
    """Return the median time of some tasks, each of which is run once."""
    return statistics.median(map(time_median, tasks))
