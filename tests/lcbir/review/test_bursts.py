"""A camera trap's frames: one tile, one vote, and the animal in plain sight."""

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection
from lcbir._review import paging
from lcbir._review.actions import MoveThreshold, ShowView
from lcbir._review.paging import paginate_overview, paginate_ranking
from tests.camera_trap import windy_frame
from tests.helpers import discs, exported_rows, photos, sample
from tests.lcbir.review.helpers import act, count, list_tiles, open_review, show


def list_bursts(paginator):
    pages = [paginator.lay_out(page) for page in range(paginator.page_count)]
    return [[photo.location.path.name for photo in tile] for page in pages for tile in page]


def browse(collection):
    backend = collection._backend
    return paginate_overview(
        backend.store,
        36,
        backend.indexes.list_descriptors()[0],
        backend.store.images.list_indexed(),
        seed=0,
    )


def test_the_empty_frames_are_one_tile_and_the_animal_another(trap, trap_folder):
    search = discs(trap, trap_folder)
    ranking = search._backend.rank()
    ranked = paginate_ranking(trap._backend.store, 36, ranking, ranking.images)
    for paginator, photo_count in ((browse(trap), 230), (ranked, 226)):
        tiles = list_bursts(paginator)
        assert ["animal.jpg"] in tiles
        assert [len(tile) for tile in tiles if len(tile) > 1] == [199]
        assert len({name for tile in tiles for name in tile}) == sum(map(len, tiles)) == photo_count
    assert len(search.rank(limit=None)) == 226


def test_a_large_collection_looks_for_a_burst_among_the_neighbouring_files(trap, monkeypatch):
    monkeypatch.setattr(paging, "MAX_COMPARED_IMAGES", 100)
    monkeypatch.setattr(paging, "NEIGHBOURING_FILES", 3)
    backend = trap._backend
    images = backend.store.images.list_indexed()
    middle = next(each.number for each in photos(trap) if each.title.endswith("empty-100.jpg"))
    paginator = paging.Paginator(backend.store, 1, images, lambda _: np.array([middle]))
    (tile,) = paginator.lay_out(0)
    assert sorted(photo.title[-7:-4] for photo in tile) == [f"{n:03}" for n in range(97, 104)]

    tiles = list_bursts(browse(trap))
    assert ["animal.jpg"] in tiles
    assert len({name for tile in tiles for name in tile}) == sum(map(len, tiles)) == 230


def test_a_burst_crosses_the_threshold_whole_and_takes_no_other_tile_along(trap, trap_folder):
    search = discs(trap, trap_folder)
    review = open_review(trap)
    tiles = list_tiles(show(review))
    position = next(i for i, tile in enumerate(tiles) if tile.burst)
    assert min(frame.score for frame in tiles[position].burst) < tiles[position + 1].score
    for last, match_count in [(position, position + 199), (position - 1, position)]:
        moved = act(review, MoveThreshold(score=tiles[last].score))
        for screen in (moved, act(review, ShowView(view="results")), show(open_review(trap))):
            assert [tile.id for tile in list_tiles(screen)] == [tile.id for tile in tiles]
            assert screen.content.threshold.tiles_above == last + 1
        assert count(review).matches.count == match_count
        assert sum(hit.is_match for hit in search.rank(limit=None)) == match_count
        assert len(exported_rows(search, trap.directory.parent, "matches")) == match_count + 3


def test_a_marked_burst_has_one_tile_for_each_mark(trap, trap_folder):
    first, *rest = sorted(trap_folder.glob("empty*"))
    trap.search("discs").mark_all([first], rest)
    screen = act(open_review(trap), ShowView(view="marked"))
    assert [len(tile.burst) for tile in list_tiles(screen)] == [0, 197]


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_a_marked_burst_does_not_outvote_three_photos(trap, trap_folder, method):
    search = discs(trap, trap_folder)
    search.mark_all(trap_folder.glob("empty*"))
    hits = [hit for hit in search.rank(method, None) if hit.path.suffix == ".png"]
    assert all("disc" in hit.path.name for hit in hits[:7])
    assert np.mean([hit.score for hit in hits[:7]]) > 0.6


def test_different_paintings_are_never_stacked(paintings):
    assert len(list_bursts(browse(paintings))) == len(paintings)


def test_different_photos_are_never_stacked(samples):
    assert len(list_bursts(browse(samples))) == len(samples)


def test_a_smaller_or_harder_compressed_copy_is_stacked(tmp_path):
    photo = Image.open(sample(67))
    photo.save(tmp_path / "full.png")
    photo.reduce(2).save(tmp_path / "mailed.jpg", quality=50)
    Image.open(sample(115)).save(tmp_path / "another.png")
    collection = Collection.open(tmp_path / "index", "classic")
    collection.add(list(tmp_path.glob("*.*")))
    tiles = sorted(map(sorted, list_bursts(browse(collection))))
    assert tiles == [["another.png"], ["full.png", "mailed.jpg"]]


@pytest.mark.parametrize("number", [13, 67, 115])
def test_a_burst_holds_through_wind_and_noise_but_not_with_a_tiny_animal(tmp_path, number):
    scene = Image.open(sample(number)).convert("RGB").resize((900, 600))
    places = [None] * 8 + [(0.8, 0.25), (0.35, 0.8)]
    (folder := tmp_path / "trap").mkdir()
    for seed, place in enumerate(places):
        windy_frame(scene, seed, place).save(folder / f"{seed}.jpg", quality=85)
    (collection := Collection.open(tmp_path / "index", "classic")).add(folder)
    tiles = sorted(map(sorted, list_bursts(browse(collection))))
    assert tiles == [[f"{seed}.jpg" for seed in range(8)], ["8.jpg"], ["9.jpg"]]
