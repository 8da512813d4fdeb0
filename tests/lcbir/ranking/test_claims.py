"""A match is a claim: the real networks, on the sample photos and on frames made from them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lcbir._core.types import QueryPart
from lcbir._ranking.text.meaning import Form, interpret
from tests.camera_trap import write_card
from tests.helpers import lcbir, sample, sample_boxes

EMPTY = None
# Each card's place, and its animals by day and by night.
CARDS = {
    "marked": ("stream", ["dog", "sheep", EMPTY], ["hedgehog"] * 2 + [EMPTY] * 3),
    "lacking": ("stream", ["dog", "sheep", "piglet", EMPTY], [EMPTY] * 4),
    "busy": ("meadow", ["dog", "sheep", "piglet", EMPTY], ["hedgehog", "hedgehog", "dog", EMPTY]),
}


def list_matches(hits):
    return {hit.path.name for hit in hits if hit.is_match}


@pytest.fixture
def open_card(once, indexed):
    def open_card(name):
        seed = list(CARDS).index(name)
        folder = once(f"card {name}", lambda folder: write_card(folder, *CARDS[name], seed))
        return indexed(name, "deep", folder, words=True), sorted(folder.iterdir())

    return open_card


def test_a_look_alike_is_no_match_and_is_named(worded):
    for name, look_alikes in {"tiger": "cheetahs", "elephant": "rhinoceroses"}.items():
        hits = worded.rank(name, limit=None)
        assert list_matches(hits) == set()
        assert hits.notices[0].startswith(f"No {name} found. The nearest look like")
        assert look_alikes in hits.notices[0]
    assert [list_matches(worded.rank(text)) for text in ("xkcdqz", "lorem ipsum")] == [set()] * 2


def test_a_broad_word_matches_its_kinds(worded):
    animals = {name for label in ("fish", "bird", "hoofed animal") for name in sample_boxes(label)}
    buildings = {name for label in ("windmill", "castle", "dome") for name in sample_boxes(label)}
    for words in ("animal", "wildlife", "creatures"):
        found = list_matches(worded.rank(words, limit=None))
        assert len(found & animals) > 0.9 * len(animals), words
        assert len(found & buildings) <= 1, words


def test_a_thing_in_two_photos_is_found_in_both(worded):
    for words, numbers in {"giraffe": (55, 94), "pyramid of giza": (26, 111)}.items():
        assert {hit.path for hit in worded.rank(words, limit=2)} == set(map(sample, numbers))


def test_descriptions_and_colours_find_their_photo(worded):
    for words, number in {
        "a red parrot": 52,
        "white duck": 79,
        "a cat lying on a pink floor": 75,
        "a bee flying towards red flowers": 20,
    }.items():
        assert worded.rank(words, limit=1)[0].path == sample(number), words
    assert sample(52).name not in list_matches(worded.rank("purple parrot"))


def test_written_words_find_their_photo(worded, tmp_path):
    texts = {"Hotel Astoria": 80, "Greenfield": 63, "Miller Brothers": 18}
    for text, number in texts.items():
        photo = Image.open(sample(number)).resize((480, 360))
        draw = ImageDraw.Draw(photo)
        draw.rectangle((60, 220, 340, 280), "white")
        draw.text((72, 230), text, "black", font_size=34)
        photo.save(tmp_path / f"{text}.jpg")
    worded.add(list(tmp_path.glob("*.jpg")))
    assert [worded.rank(text, limit=1)[0].path.stem for text in texts] == list(texts)


def test_rejecting_look_alikes_costs_no_true_match(worded):
    fish = set(sample_boxes("fish"))
    before = worded.rank("fish", limit=None)
    others = [hit for hit in before if hit.path.name not in fish][:4]
    assert list_matches(worded.rank("fish", [], others, limit=None)) >= list_matches(before) & fish


def test_the_suggestions_are_things_that_are_there(worded):
    names = worded.suggest_words(5)
    assert {"fish", "windmill"} <= set(names)
    assert all(list_matches(worded.rank(name)) for name in names)
    assert names[0] in lcbir("search", "samples").stderr


@pytest.mark.slow
@pytest.mark.parametrize("words", [None, "hedgehog"])
def test_a_copied_search_matches_only_where_the_thing_is(open_card, words):
    marked, frames = open_card("marked")
    search = marked.search("hedgehogs")
    search.words = words
    search.mark_all(*([f for f in frames if kind in f.name] for kind in ("hedgehog", "empty")))
    lacking, busy = (search.copy_to(open_card(name)[0]).rank() for name in ("lacking", "busy"))
    assert (list_matches(lacking), len(lacking.notices)) == (set(), 1)
    assert list_matches(busy) >= {"hedgehog-night-0.jpg", "hedgehog-night-1.jpg"}


@pytest.mark.slow
def test_another_cards_true_marks_do_not_lower_recall(open_card):
    marked, frames = open_card("marked")
    search = marked.search("animals")
    search.words = "animal"
    empty = [frame for frame in frames if "empty" in frame.name]
    search.mark_all(set(frames) - set(empty), empty)
    busy, frames = open_card("busy")
    animals = {frame.name for frame in frames if "empty" not in frame.name}
    assert list_matches(busy.rank("animal")) == list_matches(search.copy_to(busy).rank()) == animals


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "form", "subject"),
    [
        ("people", Form.NAME, "person"),
        ("Windmühle", Form.NAME, "windmühle"),
        ("red panda", Form.NAME, "red panda"),
        ("blue umbrellas", Form.COLOURED_NAME, "blue umbrella"),
        ("Scott Brown", Form.UNKNOWN, "scott brown"),
        ("orange cat on a bed", Form.PHRASE, "orange cat"),
        ("group of elephants standing by some rocks", Form.SENTENCE, "elephant"),
    ],
)
def test_the_form_and_the_subject_of_a_text(inference, text, form, subject):
    meaning = interpret(QueryPart(text), inference.load_text_encoder())
    assert (meaning.form, meaning.subject.text) == (form, subject)


@pytest.mark.slow
def test_kinds_synonyms_and_parts_are_no_rivals(inference):
    encoder = inference.load_text_encoder()

    def list_rivals(text):
        is_rival = interpret(QueryPart(text), encoder).subject.is_rival
        return set(np.compress(is_rival, encoder.vocabulary.nouns.names))

    assert list_rivals("deer") >= {"giraffe", "horse"}
    assert list_rivals("deer").isdisjoint({"stag", "moose", "mammal", "antler"})
    assert list_rivals("wildlife").isdisjoint({"giraffe", "trout"})
    assert list_rivals("couch").isdisjoint({"sofa", "furniture"})
    assert "computer mouse" not in list_rivals("mouse")
