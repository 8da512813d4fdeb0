"""What objects cost beside indexing a photo, on all cores."""

import statistics
import tempfile
from functools import partial

from benchmarks.synthetic import Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection

PHOTOS, OUTLINED = 600, 20


def measure(workshop: Workshop) -> Figures:
    photos = workshop.spread(PHOTOS)
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder)
        indexing = seconds(lambda: collection.add(photos, device="cpu")) / len(photos)
        search = collection.search("objects")
        search.mark(photos[0])
        first, *hits = search.rank(limit=OUTLINED + 1)
        first.objects()  # starts the networks
        yield "objects_vs_index", statistics.median(seconds(hit.objects) for hit in hits) / indexing
        search.mark(photos[1], relevant=False)
        results = search.results()
        again = results.hits(hit._photo for hit in hits)
        times = [seconds(hit.objects) for hit in again]
        yield "objects_again_vs_index", statistics.median(times) / indexing
        pointers = (collection.pointer(hit._photo, results, quick=False) for hit in hits)
        times = [seconds(partial(pointer.segment_point, (0.5, 0.5))) for pointer in pointers]
        yield "click_vs_index", statistics.median(times) / indexing
