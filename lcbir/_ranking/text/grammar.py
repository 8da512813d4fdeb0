"""The English that the parser knows. Text in any other language is searched for as one phrase."""

import re
from collections.abc import Sequence

from segmentation.models.vocabulary import COLOURS, load_nouns

ARTICLES = {"a", "an", "the", "some", "any"}
# A text that has one of these says how things stand to each other, and so is more than a name.
LINKING_WORDS = {
    *ARTICLES,
    *"""about above across against along among and are around as at behind below beneath beside
    between by during for from has have her his in inside into is its near next of off on onto or
    outside over that their there through to under underneath up was were where which while who
    with""".split(),
}
# A name has at most this many words.
MAX_NAME_WORDS = 3
# Other words for colours, with the basic one that each is nearest to.
COLOUR_WORDS = {colour: colour for colour in COLOURS} | {
    "gray": "grey",
    "silver": "grey",
    "violet": "purple",
    "navy": "blue",
    "turquoise": "blue",
    "beige": "brown",
    "tan": "brown",
    "gold": "yellow",
    "crimson": "red",
}
# "and" between two of these describes one thing, as in "black and white photo".
ADJECTIVES = {
    *COLOUR_WORDS,
    *"""big small large little tall short long old new young dark light bright wet dry hot cold
    warm clean dirty empty full striped spotted rusty broken calm cloudy sunny foggy happy
    sad""".split(),
}
# Each of these means one thing, and not its words apart.
SET_PHRASES = [
    phrase.split()
    for phrase in """bacon and eggs, bangers and mash, bed and breakfast, bow and arrow, bread and
    butter, cap and gown, cup and saucer, fish and chips, forget me not, hammer and sickle, hide and
    seek, horse and carriage, horse and cart, mac and cheese, macaroni and cheese, mortar and
    pestle, nuts and bolts, park and ride, peanut butter and jelly, pen and ink, pestle and mortar,
    rock and roll, salt and pepper, skull and crossbones, snakes and ladders, stars and stripes,
    suit and tie, sweet and sour, track and field, trick or treat, do not, one way""".split(",")
]
# What follows one of these is written on a thing, and is not read as an instruction.
QUOTING_WORDS = {"says", "saying", "word", "words"}

# Each negation, and whether it goes on past "and", as in "without cars and people".
NEGATIONS = {
    "without": True,
    "except": True,
    "excluding": True,
    "no": False,
    "not": False,
    "-": False,
}
# Other ways to say those, the longest first, with the plain words that each stands for.
PARAPHRASES = [
    (phrase.split(), plain)
    for phrases, plain in [
        ("does not have, do not have, doesn't have, don't have, other than, apart from", "without"),
        ("no one, no-one, nobody", "no people"),
        ("isn't, aren't", "not"),
        ("neither", "no"),
        ("minus, w/o", "without"),
    ]
    for phrase in phrases.split(",")
]
# These may stand between a thing and a negation, as in "a room that has no bed".
LOOSE_WORDS = {"but", "with", "that", "which", "is", "are", "has", "have", "both", "either"}
# What says nothing in "photos of dogs", "anything except cars" or "a room with no bed in it".
FILLER = re.compile(
    r"""^(show\ me\ |find\ )?((a|all|the)\ )?
        ((photo|picture|image|shot)s?|frames|anything|everything)
        (\ of\ |\ showing\ |(?=\ (with|without|except|excluding|that|other|apart|no|not)\ ))
    | \ (in|on)\ (it|them)$""",
    re.IGNORECASE | re.VERBOSE,
)

NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
).split()
# A larger number is more likely a year or a model than a count, and could not be counted anyway.
MAX_COUNT = 20
# The ways to give a count, where # is a number, with the least and the most that each allows.
# Each bound is an amount to add to the number, or None if there is no such bound.
QUANTITIES: Sequence[tuple[str, int | None, int | None]] = [
    ("# or more", 0, None),
    ("# or fewer", None, 0),
    ("# or less", None, 0),
    ("# or #", 0, 0),
    ("# to #", 0, 0),
    ("between # and #", 0, 0),
    ("at least #", 0, None),
    ("at most #", None, 0),
    ("up to #", None, 0),
    ("no more than #", None, 0),
    ("not more than #", None, 0),
    ("no fewer than #", 0, None),
    ("no less than #", 0, None),
    ("more than #", 1, None),
    ("over #", 1, None),
    ("fewer than #", None, -1),
    ("less than #", None, -1),
    ("exactly #", 0, 0),
    ("only #", 0, 0),
    ("just #", 0, 0),
]


def read_number(word: str) -> int | None:
    """Return the count that a lower-case word stands for, if it is one."""
    if word in NUMBER_WORDS:
        return NUMBER_WORDS.index(word)
    return int(word) if re.fullmatch(r"[0-9]{1,2}", word) and int(word) <= MAX_COUNT else None


def is_name(words: Sequence[str]) -> bool:
    """Tell whether some lower-case words name a thing, and do not describe a scene.

    >>> [is_name(text.split()) for text in ("bird of prey", "cat on a bed", "dog running")]
    [True, False, False]
    """
    nouns = load_nouns()
    if nouns.find_name(" ".join(words)):
        return True
    has_verb = any(word.endswith("ing") and not nouns.find_name(word) for word in words[1:])
    return len(words) <= MAX_NAME_WORDS and not has_verb and LINKING_WORDS.isdisjoint(words)
