"""The paths that only many photos or many marks take, on few."""

import pytest

from lcbir._index import builder, index_files
from lcbir._ranking import scoring, training_set
from lcbir._ranking.methods import LinearModel
from tests.helpers import sample, windmills


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm", "whole-image"])
def test_the_fast_scan_finds_what_exact_scoring_finds(samples, monkeypatch, method):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 40)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    search = samples.search("s")
    search.mark(sample(13))
    search.mark(sample(67))
    results = search._backend.rank(method=method)
    scored = results._ranking._search(results._candidates(None), 4)[1]
    assert (len(scored) < 124) == (method != "whole-image")  # one vector an image needs no help
    assert search.rank(method, 4) == search.rank(method, None)[:4]


def test_the_fast_scan_widens_where_whole_images_decide(samples, monkeypatch):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 20)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    results = windmills(samples)._backend.rank()
    index, among = results._index, results._unmarked

    def agrees():
        model = LinearModel(results.highlights.direction, 5 * index.wholes(among[:1])[0])
        rough, exact = (scoring.Scorer(index, model).top(among, n)[0][:6] for n in (6, None))
        return rough.tolist() == exact.tolist()

    assert agrees()
    monkeypatch.setattr(scoring, "LATE_PROPOSED", 1)
    assert not agrees()


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_of_many_marks_the_newest_the_boxed_and_a_steady_draw_teach(
    paintings, painted, monkeypatch, method
):
    def taught():
        marked = search._backend.rank(method=method).highlights._examples
        own = dict(zip(numbers, marked.index.bags(numbers), strict=True))
        known = {one.tobytes() for one in marked.positives + marked.negatives}
        return {number for number, bag in own.items() if bag.tobytes() in known}, marked

    monkeypatch.setattr(training_set, "MOST_BAGS", 5)
    monkeypatch.setattr(training_set, "NEWEST", 2)
    search, paths = paintings.search("many"), sorted(painted.iterdir())
    numbers = [paintings._backend.store.files.number_at(path) for path in paths]
    search.mark(paths[0], box=(0.3, 0.3, 0.7, 0.7))
    for path in paths[1:23]:
        search.mark(path, "disc" in path.name)
    before, marked = taught()
    assert (len(marked.positives), len(marked.negatives)) == (5, 5)
    assert len(marked.positives[0]) == 1
    assert {numbers[i] for i in (18, 20, 21, 22)} <= before
    assert {hit.path.name for hit in search.rank(method, 2)} == {"024-disc.png", "027-disc.png"}
    search.mark(paths[23], False)
    assert taught()[0] - before == {numbers[23]}
