"""Pages of results."""

import numpy as np
from PIL import Image

from lcbir._index import builder
from lcbir._index.duplicates.bursts import propose_burst_frames
from lcbir._ranking import scoring
from lcbir._review import paging
from tests.helpers import discs, windmills


def test_a_ranking_scans_an_image_once_for_all_its_pages(samples, monkeypatch):
    results, scanned, scan = windmills(samples)._backend.rank(), [], scoring.Scorer._scan
    results._ranking._scored[:] = False
    monkeypatch.setattr(scoring.Scorer, "_scan", lambda r, n: scanned.extend(n) or scan(r, n))
    pages = results.paging(10)
    shown = [photo.number for page in range(3) for tile in pages.page(page) for photo in tile]
    results.count_matches(shown)
    assert sorted(scanned) == results._unmarked.tolist()
    np.testing.assert_array_equal(
        results._ranking._raw(np.array(shown)), scan(results._ranking, shown)
    )


def test_a_large_collection_finds_bursts_near_the_top(paintings, painted, tmp_path, monkeypatch):
    def tiles():
        page = search._backend.rank().paging(3).page(0)
        return [sorted(photo.location.path.name for photo in tile) for tile in page]

    search = discs(paintings, painted)
    best = Image.open(search.rank()[0].path)
    for quality in (90, 95):
        best.save(tmp_path / f"copy{quality}.jpg", quality=quality)
    paintings.add(sorted(tmp_path.glob("copy*.jpg")))
    exact = tiles()
    assert max(map(len, exact)) == 3

    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(scoring, "SHORTLIST_REGIONS", 4)
    monkeypatch.setattr(scoring, "SHORTLIST_LEAST", 1)
    monkeypatch.setattr(results, "BURST_ROOM", 3)
    paintings._backend.indexes.delete()
    looked = []
    monkeypatch.setattr(
        paging,
        "propose_burst_frames",
        lambda *a: looked.append(len(a[2])) or propose_burst_frames(*a),
    )
    assert tiles() == exact
    assert looked[0] < 20
