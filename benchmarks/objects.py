"""The time to find a photo's objects, beside the time to index a photo, on all cores."""

import statistics
import tempfile
from functools import partial

from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection
from lcbir._objects.interactive import InteractiveSegmenter

# The photos that are indexed.
N_PHOTOS = 600
# The hits whose objects are found.
N_OUTLINED = 20


def measure(data: BenchmarkData) -> Figures:
    """Yield the time of a photo's first objects, of those after a new mark, and of a click."""
    photos = data.sample_photos(N_PHOTOS)
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder)
        indexing = time_median(lambda: collection.add(photos, device="cpu")) / len(photos)
        search = collection.search("objects")
        search.mark(photos[0])
        first, *hits = search.rank(limit=N_OUTLINED + 1)
        first.objects()  # loads the networks
        yield (
            "objects_vs_index",
            statistics.median(time_median(hit.objects) for hit in hits) / indexing,
        )

        search.mark(photos[1], relevant=False)
        backend, outlined = collection._backend, [hit._photo for hit in hits]
        finder = backend.make_finder(search._backend.rank())
        times = [time_median(partial(finder.find_objects, photo)) for photo in outlined]
        yield "objects_again_vs_index", statistics.median(times) / indexing

        times = []
        for photo in outlined:
            heatmap = partial(finder.compute_heatmap, photo)
            segmenter = InteractiveSegmenter(
                backend.store, backend.inference, photo, False, heatmap
            )
            times.append(time_median(partial(segmenter.segment_point, (0.5, 0.5))))
        yield "click_vs_index", statistics.median(times) / indexing
