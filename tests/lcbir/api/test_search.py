import hashlib
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image, ImageOps

from lcbir import Collection, LcbirError
from lcbir._core.types import Threshold
from lcbir._ranking.methods import METHODS
from tests.helpers import (
    DISC,
    SAMPLES,
    WINDMILL_MARKS,
    configure,
    contents,
    discs,
    find_photo,
    lcbir,
    painting,
    photos,
    read_settings,
    sample,
    sample_boxes,
    share_inside,
    stored,
)

REGION_METHODS = ["auto", "il-smil", "rw-svm"]


@pytest.mark.parametrize("method", REGION_METHODS)
def test_windmills_rank_first_with_the_mill_outlined(samples, method):
    search, mills = samples.search("windmills"), sample_boxes("windmill")
    for number, relevant in WINDMILL_MARKS.items():
        search.mark(sample(number), relevant=relevant)
    found = [hit for hit in search.rank(method, limit=8) if hit.path.name in mills]
    assert len(found) >= 6
    assert np.mean([share_inside(hit.mask(), mills[hit.path.name]) for hit in found]) > 0.7


@pytest.mark.parametrize("method", REGION_METHODS)
def test_examples_from_one_place_teach_the_thing_and_not_the_place(samples, method):
    relevant, irrelevant = map(sample, (109, 114, 115)), map(sample, (26, 74))
    hits = samples.rank(relevant=relevant, irrelevant=irrelevant, method=method, limit=8)
    mills = sample_boxes("windmill")
    assert {hit.path.name for hit in hits} <= set(mills)
    assert np.mean([share_inside(hit.mask(), mills[hit.path.name]) for hit in hits]) > 0.7


def test_three_fish_bring_most_of_the_others_above_the_threshold(samples):
    fish, rng, shares = sorted(sample_boxes("fish")), np.random.default_rng(0), []
    for _ in range(8):
        relevant = [SAMPLES / name for name in rng.choice(fish, 3, replace=False)]
        hits = samples.rank(relevant=relevant, limit=None)
        found = [hit.path.name in fish for hit in hits if hit.is_match]
        shares.append([np.mean(found), sum(found) / (len(fish) - 3)])
    assert np.mean(shares, axis=0).min() > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("collection", ["samples", "worded"])
def test_no_method_loses_to_the_baseline_on_the_samples(request, collection):
    collection, rng, found = request.getfixturevalue(collection), np.random.default_rng(7), []
    ids = {photo.location.path.name: photo.id for photo in photos(collection)}
    for label in ["windmill", "fish", "bird", "castle", "dome", "tower", "hoofed animal"] * 3:
        truth = set(sample_boxes(label))
        drawn = [*rng.choice(sorted(truth), 3, False), *rng.choice(sorted(ids.keys() - truth), 2)]
        marked = [ids[name] for name in drawn]
        tops = [collection.rank(None, marked[:3], marked[3:], method=m, limit=8) for m in METHODS]
        found.append([sum(hit.path.name in truth for hit in hits) for hits in tops])
    totals = dict(zip(METHODS, np.sum(found, axis=0), strict=True))
    assert all(total >= totals["whole-image"] for total in totals.values()), totals


@pytest.mark.parametrize("method", REGION_METHODS)
def test_a_planted_disc_is_found_matched_and_boxed(paintings, painted, method):
    hits = discs(paintings, painted).rank(method, limit=None)
    assert ["disc" in hit.path.name for hit in hits] == [True] * 7 + [False] * 19
    assert [hit.is_match for hit in hits] == [True] * 7 + [False] * 19
    np.testing.assert_allclose([hit.box for hit in hits[:7]], [DISC] * 7, atol=0.04)
    assert hits[0].id == hashlib.sha256(hits[0].path.read_bytes()).hexdigest()


@pytest.mark.parametrize("method", [*REGION_METHODS, "whole-image"])
@pytest.mark.parametrize("images", [1, 2])
def test_one_mark_is_enough_even_in_a_tiny_collection(tmp_path, painted, method, images):
    files = sorted(painted.iterdir())[:images]
    collection = Collection.open(tmp_path / "tiny", "classic")
    collection.add(files, workers=1)
    search = collection.search("s")
    search.mark(files[0], relevant=True)
    hits = search.rank(method)
    assert [hit.path for hit in hits] == files[1:]
    assert all(np.isfinite(hit.score) and hit.mask().any() for hit in hits)


def test_marks_are_saved_at_once_and_can_be_undone(paintings, painted):
    search = discs(paintings, painted)
    best = search.rank()[0]
    search.mark(best.id, relevant=False)
    again = Collection.named("paintings").search("discs")
    assert best.id not in [hit.id for hit in again.rank()]
    again.unmark(best.path)
    assert search.rank()[0] == best
    assert search.undo()
    assert len(search.rank()) == 25


def test_the_order_of_marking_does_not_change_the_ranking(paintings, painted):
    other = paintings.search("other")
    for name in ("001", "006-disc", "003-disc", "000-disc"):
        other.mark(painted / f"{name}.png", relevant="disc" in name)
    assert other.rank() == discs(paintings, painted).rank()


@pytest.mark.parametrize("method", REGION_METHODS)
def test_a_box_fixes_the_witness(paintings, painted, method):
    def top_hits_point_at_the_disc(box):
        search = paintings.search(str(box))
        search.mark(painted / "000-disc.png", relevant=True, box=box)
        hits = search.rank(method, 5)
        return ["disc" in hit.path.name and share_inside(hit.mask(), [DISC]) > 0.9 for hit in hits]

    assert all(top_hits_point_at_the_disc(DISC))
    assert not any(top_hits_point_at_the_disc((0, 0, 0.25, 0.33)))


def test_an_external_example_is_kept_but_not_added(paintings, tmp_path):
    painting(99, disc=True).save(outside := tmp_path / "outside.png")
    search = paintings.search("s")
    search.mark(outside, relevant=True, box=DISC)
    outside.unlink()
    hits = search.rank(limit=None)
    assert len(hits) == len(paintings) == 30
    assert all("disc" in hit.path.name for hit in hits[:10])


def test_a_search_picks_up_photos_added_later(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    search.rank()
    painting(99, disc=True).save(later := tmp_path / "later.png")
    assert paintings.add([later]).added == 1
    assert later in [hit.path for hit in search.rank(limit=8)]
    assert [hit.path for hit in search.rank(folder=tmp_path)] == [later]


@pytest.mark.slow
def test_matching_by_appearance_follows_colour_not_kind(tmp_path):
    """Of a windmill in false colours and a jumble in its true ones, each way picks its own."""
    mill, folder = Image.open(sample(115)).convert("RGB"), tmp_path / "photos"
    folder.mkdir()
    tiles = np.asarray(mill.resize((448, 336))).reshape(12, 28, 16, 28, 3).swapaxes(1, 2)
    mixed = np.random.default_rng(0).permutation(tiles.reshape(-1, 28, 28, 3)).reshape(tiles.shape)
    Image.fromarray(mixed.swapaxes(1, 2).reshape(336, 448, 3)).save(folder / "same colours.png")
    red, green, blue = ImageOps.mirror(mill).split()
    Image.merge("RGB", (blue, red, green)).save(folder / "same thing.png")
    collection = Collection.named("c")
    collection.add([folder, *(sample(number) for number in range(1, 13))])
    search = collection.search("s")
    search.mark(sample(115))
    best = {m: search.rank("whole-image", match=m)[0].path.stem for m in ("content", "appearance")}
    assert best == {"content": "same thing", "appearance": "same colours"}


def test_each_of_several_boxes_is_a_witness(paintings, painted):
    search, corner = paintings.search("s"), (0.0, 0.0, 0.25, 0.33)
    search.mark(painted / "000-disc.png", boxes=[corner, DISC])
    (mark,) = search.marks()
    assert (mark.relevant, mark.boxes) == (True, (corner, DISC))
    highlights = search._backend.rank().parts[0].highlights
    pieces = highlights.find_pieces(find_photo(paintings, mark.image).number)
    np.testing.assert_allclose(sorted(pieces), [corner, DISC], atol=0.06)
    search.mark(mark.image, False)
    assert search.undo()
    assert search.marks() == [mark]


def test_saved_settings_hold_however_the_ranking_is_asked_for(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    configure(search, method="il-smil", parameters={"il-smil": {"gamma_a": 2.0}})
    configure(search, threshold=Threshold(search.rank()[3].score))
    hits = search.rank(None, 10)
    assert sum(hit.is_match for hit in hits) == 4
    other = Collection.named("paintings").search("discs")
    assert other.rank("il-smil", 10, match="appearance") == hits
    printed = json.loads(lcbir("search", "paintings", "--save", "discs", "--json").stdout)
    assert [(row["id"], row["is_match"]) for row in printed[:10]] == [
        (h.id, h.is_match) for h in hits
    ]
    search.export(tmp_path / "out.json", "json")
    assert len(json.loads((tmp_path / "out.json").read_text())) == 3 + 4

    assert sum(hit.is_match for hit in search.rank("rw-svm")) == 7  # the threshold is not its own
    assert search.rank() == search.rank("il-smil") != search.rank("auto")
    configure(other, method="rw-svm")
    configure(other, method="il-smil")
    assert (read_settings(search).threshold, read_settings(search).parameters) == (
        None,
        {"il-smil": {"gamma_a": 2}},
    )


def test_unsaved_marks_rank_like_saved_ones_and_leave_nothing(paintings, tmp_path, painted):
    painting(99, disc=True).save(outside := tmp_path / "outside.png")
    before = contents(paintings)
    marks = {"relevant": [outside], "irrelevant": [painted / "001.png"]}
    hits = paintings.rank(**marks, limit=None)
    assert (contents(paintings), paintings.searches()) == (before, [])
    assert not (paintings.directory / "originals").exists()
    paintings.search("s").mark_all(**marks)
    assert paintings.search("s").rank(limit=None) == hits


def test_marking_many_is_one_step_that_keeps_boxes_and_is_all_or_nothing(paintings, painted):
    search, boxed, plain = paintings.search("s"), painted / "000-disc.png", painted / "001.png"
    search.mark(boxed, box=DISC)
    before = search.marks()
    with pytest.raises(LcbirError, match="both relevant and irrelevant"):
        search.mark_all([painted / "003-disc.png", plain], [plain])
    assert search.marks() == before
    search.mark_all([boxed, painted / "003-disc.png"], plain)
    marks = [(mark.relevant, mark.boxes) for mark in search.marks()]
    assert marks == [(True, (DISC,)), (True, ()), (False, ())]
    assert (search.undo(), search.marks()) == (True, before)


def test_reading_a_prepared_collection_writes_nothing(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    search.rank()
    with closing(sqlite3.connect(paintings.directory / "collection.db")) as observer:
        before = observer.execute("PRAGMA data_version").fetchone()
        reopened = Collection.named("paintings")
        for hit in reopened.search("discs").rank(limit=None, order="date"):
            assert hit.mask().any()
            assert hit.objects()
        assert reopened.search("discs").rank(since="2000-01-01") == []
        assert reopened.search("discs").export(tmp_path / "out.csv", "csv").photos == 10
        assert (reopened.summary().photos, search.summary().unmarked) == (30, 26)
        assert observer.execute("PRAGMA data_version").fetchone() == before
        search.undo()
        assert observer.execute("PRAGMA data_version").fetchone() != before


def test_searches_are_listed_renamed_and_deleted(paintings, painted):
    search, _ = discs(paintings, painted), stored(paintings.search("taken"))
    with pytest.raises(LcbirError, match="already a search"):
        search.rename("taken")
    search.rename("'; DROP TABLE marks; --")
    assert len(paintings.search("'; DROP TABLE marks; --").rank()) == 26
    search.delete()
    assert paintings.searches() == ["taken"]
    with pytest.raises(LcbirError, match="has been deleted"):
        search.mark(painted / "001.png")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda search, file: search.rank(), "No photo is marked relevant"),
        (lambda search, file: search.rank("magic"), "choose one of auto, il-smil"),
        (lambda search, file: search.rank(limit=-1), "limit"),
        (lambda search, file: search.mark(file, box=(10, 10, 90, 90)), "fractions"),
        (lambda search, file: search.mark(file, relevant="no"), "True or False"),
        (lambda search, file: search.mark("nowhere.jpg"), "no such file"),
        (lambda search, file: search.mark("0" * 64), "No image here"),
        (lambda search, file: search.mark(__file__), "not an image"),
        (lambda search, file: (search.mark(file), search.rank(match="content")), "features deep"),
        (lambda search, file: Collection.named("paintings", "deep"), "has classic features"),
        (lambda search, file: Collection.named("other", create=False), "no collection"),
        (lambda search, file: Collection.named("../up"), "cannot name a collection"),
    ],
)
def test_mistakes_get_a_sentence(paintings, painted, mistake, message):
    with pytest.raises(LcbirError, match=message):
        mistake(paintings.search("s"), painted / "001.png")


def test_marking_again_keeps_the_boxes_unless_others_are_given(paintings, painted):
    search, path = paintings.search("discs"), painted / "000-disc.png"
    search.mark(path, box=DISC)
    for relevant in (True, False, True):
        search.mark(path, relevant)
        assert [(mark.relevant, mark.boxes) for mark in search.marks()] == [(relevant, (DISC,))]
    search.mark(path, boxes=[])
    assert search.marks()[0].boxes == ()
