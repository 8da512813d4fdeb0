"""Reading typed words as parts, and changing that reading."""

import numpy as np
import pytest

from lcbir import LcbirError, QueryPart
from lcbir._ranking.text.parse import parse_words
from lcbir._review import reading as edits

READINGS = {
    "a cat and a laptop": '"cat" and "laptop"',
    "dog or cat": '"dog" or "cat"',
    "cats, dogs or birds": '"cats" or "dogs" or "birds"',
    "a red or blue car": '"red car" or "blue car"',
    "an orange and a red apple": '"orange" and "red apple"',
    "a cat on a bed or a dog on a sofa": '"cat on a bed" or "dog on a sofa"',
    '"cat on a bed" and a lamp': '"cat on a bed" and "lamp"',
    "fish and chips and beer": '"fish and chips" and "beer"',
    "Dog AND Cat NOT people": '"Dog" and "Cat" and no "people"',
    "\uff43\uff41\uff54\u3000\uff0d\uff44\uff4f\uff47": '"cat" and no "dog"',
    "a kitchen without people": '"kitchen" and no "people"',
    "kitchen -people": '"kitchen" and no "people"',
    'kitchen -"washing machine" table': '"kitchen" and no "washing machine" and "table"',
    "no dogs": 'no "dogs"',
    "no dogs or cats": 'no "dogs" and no "cats"',
    "no dogs and a cat": 'no "dogs" and "cat"',
    "street without cars and people": '"street" and no "cars" and no "people"',
    "dog but not a poodle": '"dog" and no "poodle"',
    "a beach with nobody": '"beach" and no "people"',
    "photos without people in them": 'no "people"',
    "neither dogs nor cats": 'no "dogs" and no "cats"',
    "animals other than dogs": '"animals" and no "dogs"',
    "a room that isn't a kitchen": '"room" and no "kitchen"',
    "pizza that doesn't have olives": '"pizza" and no "olives"',
    "kitchen - people": '"kitchen" and no "people"',
    "cat w/o dog": '"cat" and no "dog"',
    "a beach with no one on it": '"beach" and no "people"',
    "anything without people": 'no "people"',
    "photos that have no people": 'no "people"',
    "all photos except dogs": 'no "dogs"',
    "show me pictures with both a fork and a knife": '"fork" and "knife"',
    "(cat or dog) and bed": '"cat" or "dog" and "bed"',
    'a 15" laptop': '"15 inch laptop"',
    "a man who reads without glasses": '"man who reads" and no "glasses"',
    "no stop sign": 'no "stop sign"',
    "two people": 'exactly 2 "people"',
    "one dog": 'exactly 1 "dog"',
    "at least three sheep": 'at least 3 "sheep"',
    "3+ cars": 'at least 3 "cars"',
    "fewer than four boats": 'at most 3 "boats"',
    "no more than 2 people": 'at most 2 "people"',
    "two or three dogs and a cat": '2 to 3 "dogs" and "cat"',
    "a beach with at least 3 people": '"beach" and at least 3 "people"',
}
PHRASES = [
    "black and white photo",
    "salt and pepper",
    "orange and white cat",
    "man and a woman holding hands",
    "kitchen with a fridge, stove and oven",
    "two dogs on a beach",
    "two door car",
    "one way street",
    "1950s cars",
    "747 planes",
    "twenty one people",
    "no animals except dogs",
    "cat or a dog on a bed",
    "picture frame",
    "children's toys",
    "t-shirt",
    "no parking sign",
    "do not enter",
    "sign that says no entry",
    "No. 10",
    "Hund und Katze",
    "and",
    "not",
    "-",
    "at least",
]


@pytest.mark.parametrize(("words", "expected"), READINGS.items())
def test_words_are_read_as_parts_and_so_is_their_reading(words, expected):
    reading = parse_words(words)
    assert (str(reading), parse_words(expected)) == (expected, reading)


@pytest.mark.parametrize("words", PHRASES)
def test_a_phrase_stays_whole(words):
    assert parse_words(words).parts == (QueryPart(words),)


@pytest.mark.parametrize("quoted", ['"{}"', "“{}”", "«{}»", '"{}', "'{}'"])
def test_quotes_keep_any_words_whole(quoted):
    for words in ("cat and dog", "no dogs", "two people"):
        assert parse_words(quoted.format(words)).parts == (QueryPart(words),)


def test_any_mixture_of_the_grammar_gives_parts_that_make_sense():
    pieces = (
        'a no not without and or , - -x " two 0 1 3+ 2-1 at least most than dog red with nobody'
    )
    rng = np.random.default_rng(0)
    for _ in range(2000):
        words = " ".join(rng.choice(pieces.split(), rng.integers(1, 8)))
        for part in parse_words(words).parts:
            assert part.text.strip(), words
            assert part.least > 0 if part.most is None else 0 <= part.least <= part.most, words


def test_a_reading_is_changed_part_by_part():
    reading = parse_words("a cat or a dog without people")
    assert edits.change_part(reading, 1, QueryPart("hens", 2)) == (
        "cat and at least 2 hens and no people"
    )
    assert edits.change_part(reading, 0, QueryPart("cat on a bed")) == (
        '"cat on a bed" or "dog" and no "people"'
    )
    assert edits.remove_part(reading, 0) == "dog and no people"
    assert edits.merge_with_previous(reading, 1) == '"cat or dog" and no "people"'
    assert edits.merge_with_previous(reading, 2) == '"cat" or "dog without people"'
    assert edits.merge_with_previous(parse_words("no dogs or cats"), 1) == 'no "dogs or cats"'
    assert edits.split_again(edits.keep_whole("cat and dog")) == "cat and dog"
    assert edits.split_again('"red cat"') is None


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (QueryPart(' " '), "needs some words"),
        (QueryPart("cat", 3, 2), "at least 3 and at most 2"),
        (QueryPart("cat", 0, 0), "put that part last"),
    ],
)
def test_a_change_that_cannot_be_written_is_refused(part, message):
    with pytest.raises(LcbirError, match=message):
        edits.change_part(parse_words("cat or dog"), 0, part)
