"""The order in which files are indexed, and what a repeated picture costs."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lcbir import Collection
from lcbir._ingest import extract, order
from segmentation.changes import find_repeats
from tests.helpers import encoded, painting, photos, put, sample, trap_frame


def test_the_first_photos_come_evenly_from_all_folders_and_dates(tmp_path, monkeypatch):
    monkeypatch.setattr(order, "MAX_UNSPREAD_FILES", 10)
    files = {
        f"{folder}/{day:02}.png": encoded(painting(20 * folder + day, size=(40, 30 + day % 2 * 30)))
        for folder in range(4)
        for day in range(20)
    }
    put(tmp_path / "photos", files)
    collection = Collection.open(tmp_path / "c", "classic")
    assert collection.add(tmp_path / "photos").added == 80
    rows = collection._backend.store.database.fetch_rows("SELECT path FROM files ORDER BY image")
    first = [Path(path.decode()) for (path,) in rows[:16]]
    assert set(Counter(path.parent.name for path in first).values()) <= {3, 4, 5}
    assert 6 <= sum(int(path.stem) < 10 for path in first) <= 10


@pytest.mark.parametrize("are_words_first", [True, False])
def test_a_still_frame_takes_the_first_ones_features_but_one_with_an_animal_does_not(
    tmp_path, monkeypatch, are_words_first
):
    scene = Image.open(sample(13)).convert("RGB")
    frames = [trap_frame(scene, 0), trap_frame(scene, 1), trap_frame(scene, 2, (0.5, 0.7))]
    put(tmp_path / "trap", {f"{n}.bmp": encoded(frame, "BMP") for n, frame in enumerate(frames)})
    n_described, describe = [], extract._describe

    def count(images, *others):
        n_described.append(len(images))
        return describe(images, *others)

    monkeypatch.setattr(extract, "_describe", count)
    collection = Collection.open(tmp_path / "c")
    if are_words_first:
        collection.index_words()
    assert collection.add(tmp_path / "trap").added == 3
    collection.index_words()
    assert sum(n_described) == 2
    store = collection._backend.store
    for name in ("content", "words"):
        first, still, animal = store.descriptors.read(
            store.feature_versions.read_current(), name, [1, 2, 3]
        )
        assert np.array_equal(first.regions, still.regions)
        assert not np.array_equal(first.regions, animal.regions)


@pytest.mark.parametrize(("black", "contrast"), [(0, 0.03), (0, 0.1), (200, 0.05)])
def test_dark_and_hazy_pictures_repeat_only_their_exact_copies(black, contrast):
    def dim(image):
        dimmed = image.point(lambda level: black + contrast * level)
        dimmed.paste("white", (0, 0, 240, 10))  # a camera's clock
        return dimmed

    scenes = [
        Image.open(path).convert("RGB").resize((240, 160))
        for path in sorted(sample(13).parent.iterdir())[::4]
    ]
    assert find_repeats([dim(scene) for scene in scenes]) == list(range(len(scenes)))
    for scene in scenes:
        visited = scene.copy()
        ImageDraw.Draw(visited).ellipse((90, 90, 150, 125), "#5a3418")
        assert find_repeats([dim(scene), dim(scene), dim(visited)]) == [0, 0, 2]


def test_a_backup_names_no_photo_whatever_the_order(tmp_path, monkeypatch):
    monkeypatch.setattr(order, "MAX_UNSPREAD_FILES", 10)
    monkeypatch.setattr(order, "MAX_RUN_FILES", 1)
    files = {f"{n:02}.png": n for n in range(20)}
    put(tmp_path / "photos" / "a", files)
    put(tmp_path / "photos" / "backup", {f"copy of {name}": n for name, n in files.items()})
    collection = Collection.open(tmp_path / "c", "classic")
    collection.add(tmp_path / "photos")
    paths = [photo.location.path for photo in photos(collection)]
    assert [path.parent.name for path in paths] == ["a"] * 20
    assert paths != sorted(paths)
