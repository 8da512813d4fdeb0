"""The paths that only many photos or many marks take, on few."""

import pytest

from lcbir._index import builder, index_files
from lcbir._ranking import pipeline, result, retrieval, scoring, training_set
from lcbir._ranking.methods import LinearModel
from tests.helpers import sample, windmills


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm", "whole-image"])
def test_approximate_retrieval_finds_what_exact_scoring_finds(samples, monkeypatch, method):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
    monkeypatch.setattr(retrieval, "REGIONS_PER_IMAGE", 40)
    for module in (retrieval, pipeline, result):
        monkeypatch.setattr(module, "MIN_LIMIT", 1)
    search = samples.search("s")
    search.mark(sample(13))
    search.mark(sample(67))
    ranking = search._backend.rank(method=method)
    scored = retrieval.retrieve(ranking.scorer.scorer, ranking.unmarked, 4, mark_count=2).best
    assert (len(scored) < 124) == (method != "whole-image")  # one vector an image needs no help
    assert search.rank(method, 4) == search.rank(method, None)[:4]


def test_approximate_retrieval_widens_where_whole_images_decide(samples, monkeypatch):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(retrieval, "REGIONS_PER_IMAGE", 20)
    for module in (retrieval, pipeline, result):
        monkeypatch.setattr(module, "MIN_LIMIT", 1)
    ranking = windmills(samples)._backend.rank()
    index, among = ranking.index, ranking.unmarked

    def agrees():
        model = LinearModel(
            ranking.parts[0].highlights.direction, 5 * index.get_whole_vectors(among[:1])[0]
        )
        approximate, exact = (
            retrieval.find_best(scoring.Scorer(index, model), among, n)[0][:6] for n in (6, None)
        )
        return approximate.tolist() == exact.tolist()

    assert agrees()
    monkeypatch.setattr(retrieval, "MAX_LATE_PROPOSED", 1)
    assert not agrees()


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_of_many_marks_the_newest_the_boxed_and_a_steady_draw_are_trained_on(
    paintings, painted, monkeypatch, method
):
    def find_trained_on():
        marked = search._backend.rank(method=method).parts[0].training_set
        own = dict(zip(numbers, marked.index.get_bags(numbers), strict=True))
        known = {one.tobytes() for one in marked.positives + marked.negatives}
        return {number for number, bag in own.items() if bag.tobytes() in known}, marked

    monkeypatch.setattr(training_set, "MAX_BAGS", 5)
    monkeypatch.setattr(training_set, "NEWEST_MARKS", 2)
    search, paths = paintings.search("many"), sorted(painted.iterdir())
    numbers = [paintings._backend.store.files.find_number(path) for path in paths]
    search.mark(paths[0], box=(0.3, 0.3, 0.7, 0.7))
    for path in paths[1:23]:
        search.mark(path, "disc" in path.name)
    before, marked = find_trained_on()
    assert (len(marked.positives), len(marked.negatives)) == (5, 5)
    assert len(marked.positives[0]) == 1
    assert {numbers[i] for i in (18, 20, 21, 22)} <= before
    assert {hit.path.name for hit in search.rank(method, 2)} == {"024-disc.png", "027-disc.png"}
    search.mark(paths[23], False)
    assert find_trained_on()[0] - before == {numbers[23]}
