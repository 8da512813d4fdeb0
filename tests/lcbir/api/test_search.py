import hashlib
import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from lcbir import Collection, LcbirError
from lcbir._core.types import Mark
from lcbir._ranking.methods import METHODS
from tests.helpers import (
    DISC,
    SAMPLES,
    WINDMILL_MARKS,
    configure,
    contents,
    discs,
    lcbir,
    paint_folder,
    painting,
    photos,
    read_settings,
    sample,
    sample_boxes,
    share_inside,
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
    marks = [(sample(number), Mark(number > 100)) for number in (109, 114, 115, 26, 74)]
    hits, mills = samples.results(marks, method=method).top(8), sample_boxes("windmill")
    assert {hit.path.name for hit in hits} <= set(mills)
    assert np.mean([share_inside(hit.mask(), mills[hit.path.name]) for hit in hits]) > 0.7


def test_three_fish_bring_most_of_the_others_above_the_cut(samples):
    fish, rng, shares = sorted(sample_boxes("fish")), np.random.default_rng(0), []
    for _ in range(8):
        marks = [(SAMPLES / name, Mark(True)) for name in rng.choice(fish, 3, replace=False)]
        found = [hit.path.name in fish for hit in samples.results(marks).matches()]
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
        marks = [(ids[name], Mark(name in truth)) for name in drawn]
        tops = [collection.results(marks, method=method).top(8) for method in METHODS]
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


def test_an_outside_example_is_kept_but_not_added(paintings, tmp_path):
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
    (hit,) = search._backend.rank().hits(paintings.photos([mark.image]))
    np.testing.assert_allclose(sorted(hit.boxes), [corner, DISC], atol=0.06)
    search.mark(hit, False)
    assert search.undo()
    assert search.marks() == [mark]


def test_saved_settings_hold_however_the_ranking_is_asked_for(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    configure(search, method="il-smil", parameters={"il-smil": {"gamma_a": 2.0}})
    configure(search, cut=search.rank(None)[3].score)
    hits = search.rank(None, 10)
    assert sum(hit.is_match for hit in hits) == 4
    other = Collection.named("paintings").search("discs")
    assert other.rank("il-smil", 10, match="appearance") == hits
    printed = json.loads(
        lcbir("search", "paintings", "--save", "discs", "--json", "--method", "il-smil").stdout
    )
    assert [(row["id"], row["is_match"]) for row in printed[:10]] == [
        (h.id, h.is_match) for h in hits
    ]
    search.export(tmp_path / "out.json", "json")
    assert len(json.loads((tmp_path / "out.json").read_text())) == 3 + 4

    assert sum(hit.is_match for hit in search.rank("rw-svm")) == 7  # the cut is not its own
    assert search.rank() == search.rank("auto") != search.rank(None)
    configure(other, method="rw-svm")
    configure(other, method="il-smil")
    assert (read_settings(search).threshold, read_settings(search).parameters) == (
        None,
        {"il-smil": {"gamma_a": 2}},
    )


def test_unsaved_marks_rank_like_saved_ones_and_leave_nothing(paintings, tmp_path, painted):
    painting(99, disc=True).save(outside := tmp_path / "outside.png")
    before = contents(paintings)
    marks = [(outside, Mark.checked(True, [DISC])), (painted / "001.png", Mark(False))]
    hits = paintings.results(marks).top(None)
    assert (contents(paintings), paintings.searches()) == (before, [])
    assert not (paintings.directory / "originals").exists()
    paintings.search("s").update(marks)
    assert paintings.search("s").rank(limit=None) == hits


def test_searches_are_listed_renamed_and_deleted(paintings, painted):
    search, _ = discs(paintings, painted), paintings.search("taken")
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
        (lambda search, file: search.rank(), "No image is marked relevant"),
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


def test_a_placed_cut_is_kept_as_photos_and_lets_later_ones_in(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    results = search._backend.rank()
    above = results.top(9)
    configure(search, **results.end_matches(above[-1].score))
    assert [hit.id for hit in search.rank(None) if hit.is_match] == [hit.id for hit in above]
    search.mark(results.top(None)[-1])  # lifts the photos like it past the old score
    Image.open(above[0].path).save(later := tmp_path / "later.bmp")
    paintings.add(later)
    hits, allowed = search.rank(None), {later, *(hit.path for hit in above)}
    assert {hit.path for hit in hits if hit.score >= above[-1].score} - allowed
    assert later in {hit.path for hit in hits if hit.is_match} <= allowed


def test_a_placed_cut_outlives_an_unmarking_and_having_nothing_below(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    search.mark(best := search.rank(limit=1)[0], False)
    results = search._backend.rank()
    above = results.top(6)
    configure(search, **results.end_matches(above[-1].score))
    search.unmark(best)
    assert {hit.id for hit in search.rank(None) if hit.is_match} >= {hit.id for hit in above}
    for hit in results.top(None)[6:]:
        search.mark(hit, False)
    paintings.add(paint_folder(tmp_path / "later", 2, first=100))
    assert [hit.is_match for hit in search.rank(None)] == [True] * 7 + [False] * 2
