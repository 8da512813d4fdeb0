"""Computing, storing and indexing the candidate boxes."""

import shutil

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection, LcbirError
from lcbir._objects.candidate_store import CandidateStore
from lcbir._objects.candidates import Candidates, extract_candidates, pool_patches
from lcbir._objects.windows import TILES, WHOLE_PHOTO
from tests.fakes import FakeDetector
from tests.helpers import encoded, iou, photos, put, sample, trap_frame
from tests.lcbir.objects.helpers import DISCS, count_found, find_hit


@pytest.fixture
def detected(monkeypatch):
    """The size of each image that the detector is run on."""
    sizes, detect = [], FakeDetector.detect

    def record(detector, images):
        sizes.extend(image.size for image in images)
        return detect(detector, images)

    monkeypatch.setattr(FakeDetector, "detect", record)
    return sizes


def test_a_box_pools_only_the_patches_under_it_and_its_middle_most():
    patches = np.eye(15).reshape(3, 5, 15)
    one, row = pool_patches(patches, np.array([[0.41, 0.35, 0.45, 0.4], [0.2, 0, 0.8, 1 / 3]]))
    assert one == pytest.approx(patches[1, 2])
    side = np.exp(-0.5 / 0.9**2)  # one patch from the middle, where the spread is 0.3 of three
    assert row[:5] == pytest.approx(np.array([0, side, 1, side, 0]) / (1 + 2 * side))


def test_stored_candidates_give_the_detectors_logits(herd_folder, inference):
    image = Image.open(herd_folder / "herd-0.png")
    (packed,) = extract_candidates([image], WHOLE_PHOTO, inference)
    candidates, text = Candidates.unpack(packed, image.size), FakeDetector().embed_text("red")
    (exact,) = FakeDetector().detect([image])
    rows = [np.abs(exact.boxes - box).sum(axis=1).argmin() for box in candidates.boxes]
    expected = exact.weights[rows] @ text + exact.biases[rows]
    np.testing.assert_allclose(candidates.compute_text_logits(text), expected, atol=0.25)


def test_a_tile_keeps_its_whole_small_boxes_in_the_photos_coordinates(inference):
    tile = Image.new("RGB", (96, 96), "white")
    for box in [(48, 48, 60, 60), (0, 12, 12, 24), (84, 12, 96, 24)]:  # the second is cut off
        tile.paste((220, 30, 30), box)
    (packed,) = extract_candidates([tile], TILES[3], inference)
    candidates = Candidates.unpack(packed, (160, 160))
    expected = [[0.925, 0.475, 1, 0.55], [0.7, 0.7, 0.775, 0.775]]
    np.testing.assert_allclose(candidates.boxes[candidates.objectness == 0], expected, atol=1e-6)


def test_a_photo_is_detected_once_for_every_search_and_program(herds, search, detected):
    find_hit(search, "herd-7.png").objects()
    count = len(detected)
    assert 0 < count == len(herds) - len(herds._backend.store.candidates.list_pending()) < 8
    other = Collection.open(herds.directory).search("again")
    other.words = "a red disc"
    assert count_found(find_hit(other, "herd-7.png").objects(), DISCS) == (3, 3)
    assert len(detected) == count


def test_indexing_resumes_and_gives_what_is_computed_when_wanted(herds, search, detected, tmp_path):
    copy = Collection.open(shutil.copytree(herds.directory, tmp_path / "copy"))

    def stop_half_way(stage, done, total):
        if done >= 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        herds.index_objects(progress=stop_half_way)
    done = herds.summary().with_objects
    assert (done >= 12, herds.index_objects(), herds.index_objects()) == (True, 24 - done, 0)
    detected.clear()
    indexed = find_hit(search, "herd-7.png").objects()
    assert detected == []
    copy.search("lazy").words = "red"
    lazy = find_hit(copy.search("lazy"), "herd-7.png").objects()
    assert [(each.box, each.score) for each in lazy] == [(each.box, each.score) for each in indexed]


@pytest.fixture
def still_frames(tmp_path):
    """Three frames of a camera trap that show the same, and then one with an animal."""
    scene = Image.open(sample(13)).convert("RGB")
    frames = [*(trap_frame(scene, seed) for seed in (0, 1, 3)), trap_frame(scene, 4, (0.5, 0.7))]
    files = {f"{n}.bmp": encoded(frame, "BMP") for n, frame in enumerate(frames)}
    collection = Collection.named("still frames")
    collection.add(put(tmp_path / "trap", files))
    return collection


def read_candidates(collection, tile=0):
    table = collection._backend.store.candidates
    return [table.read(photo.number, tile) for photo in photos(collection)]


def test_indexing_detects_a_repeated_picture_once(still_frames, detected):
    steps = []
    count = still_frames.index_objects(progress=lambda stage, *step: steps.append(step))
    assert (count, len(detected), steps[-1]) == (4, 2, (4, 4))
    first, second, third, animal = read_candidates(still_frames)
    assert first == second == third != animal
    assert still_frames.summary().with_objects == 4


def test_any_file_of_a_repeated_picture_serves_them_all(still_frames, tmp_path, detected):
    for n in range(3):
        (tmp_path / "trap" / f"{n}.bmp").rename(tmp_path / f"{n}.bmp")
    with pytest.warns(UserWarning, match=r"Left 3 photos for the next run\. .*0\.bmp"):
        assert still_frames.index_objects() == 1
    (tmp_path / "2.bmp").rename(tmp_path / "trap" / "2.bmp")
    assert (still_frames.index_objects(), len(detected)) == (3, 2)
    assert all(read_candidates(still_frames))


def test_looking_at_a_repeat_serves_the_others_but_not_their_tiles(
    still_frames, inference, detected
):
    candidates = CandidateStore(still_frames._backend.store, inference)
    first, second, third, _ = photos(still_frames)
    candidates.get(second, with_tiles=True)
    detected.clear()
    for photo in (first, third):
        candidates.get(photo)
    assert detected == []
    assert [bool(each) for each in read_candidates(still_frames)] == [True, True, True, False]
    assert [bool(each) for each in read_candidates(still_frames, 1)] == [False, True, False, False]


def test_a_repeat_keeps_the_candidates_that_it_has(still_frames, inference):
    still_frames.index_objects()
    store = still_frames._backend.store
    before = read_candidates(still_frames)
    store.candidates.delete(2, 0)
    CandidateStore(store, inference).get(photos(still_frames)[1])
    after = read_candidates(still_frames)
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True, True]


def test_a_missing_file_is_left_for_the_next_run(herd_folder, tmp_path):
    folder = shutil.copytree(herd_folder, tmp_path / "photos")
    collection = Collection.named("moved")
    collection.add(folder)
    (folder / "herd-7.png").rename(tmp_path / "away.png")
    with pytest.warns(UserWarning, match=r"Left 1 photo for the next run\. .*herd-7"):
        assert collection.index_objects() == 23
    collection.search("discs").mark(folder / "herd-0.png", boxes=DISCS)
    from_thumbnail = find_hit(collection.search("discs"), "herd-7.png").objects()
    assert count_found(from_thumbnail, DISCS) == (3, 3)
    (tmp_path / "away.png").rename(folder / "herd-7.png")
    assert collection.index_objects() == 1


def test_classic_features_have_no_candidates(paintings):
    with pytest.raises(LcbirError, match="redescribe --features deep"):
        paintings.index_objects()


@pytest.mark.parametrize(
    "change", ["content_vectors = x'00'", "boxes = zeroblob(28)", "version = 0"]
)
def test_damaged_or_outdated_candidates_are_computed_again(herds, search, change):
    herds.index_objects()
    herds._backend.store.database.execute(f"UPDATE candidates SET {change}")
    assert count_found(find_hit(search, "herd-7.png").objects(), DISCS) == (3, 3)


def test_a_photo_that_is_turned_gets_new_candidates(herd_folder, tmp_path):
    folder = shutil.copytree(herd_folder, tmp_path / "photos")
    collection = Collection.named("turned")
    collection.add(folder)
    search = collection.search("discs")
    search.mark(folder / "herd-0.png", boxes=DISCS)
    find_hit(search, "herd-7.png").objects()
    (folder / "herd-7.png.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="3"/>'
        "</rdf:RDF></x:xmpmeta>"
    )
    collection.add(folder)
    upside_down = [(1 - x1, 1 - y1, 1 - x0, 1 - y0) for x0, y0, x1, y1 in DISCS]
    assert count_found(find_hit(search, "herd-7.png").objects(), upside_down) == (3, 3)


def test_tiles_are_searched_only_for_small_things(tmp_path, detected):
    speck = (0.7, 0.7, 0.72, 0.72)
    for number in range(6):
        image = Image.new("RGB", (1000, 1000), (200, 200, 150 + 20 * number))
        image.paste((220, 30, 30), tuple(round(1000 * side) for side in speck))
        image.paste((30, 80, 220), (100, 100, 400, 400))
        image.save(tmp_path / f"{number}.png")
    collection = Collection.named("specks")
    collection.add(list(tmp_path.glob("*.png")))
    search = collection.search("s")
    search.mark(tmp_path / "0.png", boxes=[(0.1, 0.1, 0.4, 0.4)])
    find_hit(search, "5.png").objects()
    assert detected == [(1000, 1000)] * 2
    search.mark(tmp_path / "0.png", boxes=[speck])
    assert iou(find_hit(search, "5.png").objects()[0].box, speck) > 0.6
    assert detected[2:] == [(600, 600)] * 8
