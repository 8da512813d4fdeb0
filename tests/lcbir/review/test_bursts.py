"""A camera trap's frames: one tile, one vote, and the animal in plain sight."""

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection
from lcbir._core.types import Mark
from tests.helpers import discs, sample


def names(paging):
    pages = [paging.page(number) for number in range(paging.pages)]
    return [[photo.location.path.name for photo in tile] for page in pages for tile in page]


def test_the_empty_frames_are_one_tile_and_the_animal_another(trap, trap_folder):
    search = discs(trap, trap_folder)
    for paging, photos in ((trap.overview(36), 230), (search._backend.rank().paging(36), 226)):
        tiles = names(paging)
        assert ["animal.jpg"] in tiles
        assert [len(tile) for tile in tiles if len(tile) > 1] == [199]
        assert len({name for tile in tiles for name in tile}) == sum(map(len, tiles)) == photos
    assert len(search.rank(limit=None)) == 226


@pytest.mark.parametrize("method", ["auto", "il-smil", "rw-svm"])
def test_a_marked_burst_does_not_outvote_three_photos(trap, trap_folder, method):
    search = discs(trap, trap_folder)
    search.update((frame, Mark(True)) for frame in trap_folder.glob("empty*"))
    hits = [hit for hit in search.rank(method, None) if hit.path.suffix == ".png"]
    assert all("disc" in hit.path.name for hit in hits[:7])
    assert np.mean([hit.score for hit in hits[:7]]) > 0.6


def test_different_photos_are_never_stacked(samples, paintings):
    for collection in (samples, paintings):
        assert len(names(collection.overview(36))) == len(collection)


def test_a_smaller_or_harder_compressed_copy_is_stacked(tmp_path):
    photo = Image.open(sample(67))
    photo.save(tmp_path / "full.png")
    photo.reduce(2).save(tmp_path / "mailed.jpg", quality=50)
    Image.open(sample(115)).save(tmp_path / "another.png")
    collection = Collection.open(tmp_path / "index", "classic")
    collection.add(list(tmp_path.glob("*.*")))
    tiles = sorted(map(sorted, names(collection.overview(36))))
    assert tiles == [["another.png"], ["full.png", "mailed.jpg"]]
