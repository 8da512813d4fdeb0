"""What one part of the words means: its vectors, the thing that it is about, and its rivals.

A name, such as "kayak", is best found by a photo's regions. A description, such as "a cat on a
bed", is best found by the whole image.
"""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcbir._core.types import QueryPart
from lcbir._ranking.text import grammar
from segmentation.models import TextEmbedding, TextEncoder
from segmentation.models.vocabulary import COLOURS, Nouns, Vocabulary
from segmentation.vectors import normalize

# A text with this cosine with a noun means that noun, as "Windmühle" means "windmill".
SYNONYM_COSINE = 0.8
# With this one, the model cannot tell the two apart in a photo.
NEAR_SYNONYM_COSINE = 0.75
# With this one, it may be a kind of its nearest noun, or another word for it.
RELATED_COSINE = 0.55
# A text that has less than this with every noun names no kind of thing.
THING_COSINE = 0.45
# A description of this many words is a sentence.
SENTENCE_WORDS = 6
# The weight of a colour's own vector, beside 1 for the text that has the colour in it.
COLOUR_WEIGHT = 0.6
# The longest noun of the vocabulary has this many words.
MAX_NOUN_WORDS = 3


class Form(Enum):
    """The forms of text, each of which is ranked in its own way."""

    NAME = "the name of a thing, such as 'kayak'"
    COLOURED_NAME = "a colour and a name, such as 'red kayak'"
    UNKNOWN = "a few words that are like no noun, such as a person's name on a sign"
    PHRASE = "a short description, such as 'a cat on a bed', or a kind of room"
    SENTENCE = "a long description"


class Subject(NamedTuple):
    """The thing that a text is about.

    Attributes
    ----------
    text : str
        The words for it, which are all of a name, and "black cat" of "a black cat on a bed".
    names : ndarray of shape (n_names, width)
        Its vector, and then those of its kinds.
    is_rival : ndarray of bool
        For each of the vocabulary's vectors, whether it names something else.
    other_rooms : ndarray of shape (n_rooms, width)
        If it is a kind of room, the vectors of the other kinds. Rooms have too many parts in common
        to be told apart by a region.
    colour : int or None
        The place in `COLOURS` of the colour that it is said to have.
    is_all_that_is_said : bool
        Whether the text says nothing more than that.
    """

    text: str
    names: np.ndarray
    is_rival: np.ndarray
    other_rooms: np.ndarray
    colour: int | None = None
    is_all_that_is_said: bool = True


@dataclass(frozen=True, eq=False)
class Meaning:
    """One `part` of the words, as the models understand it."""

    part: QueryPart
    form: Form
    embedding: TextEmbedding
    subject: Subject
    vocabulary: Vocabulary

    @cached_property
    def is_known_noun(self) -> bool:
        """Whether it ends in a noun of the vocabulary, or means one."""
        best_cosine = (self.vocabulary.vectors @ self.embedding.vector).max()
        last_word = self.part.text.lower().rpartition(" ")[2]
        return bool(best_cosine >= SYNONYM_COSINE or self.vocabulary.nouns.find_name(last_word))

    @property
    def region_vector(self) -> np.ndarray:
        """What regions are ranked by. A text's own vector makes too little of a colour."""
        if self.subject.colour is None:
            return self.embedding.vector
        colour = self.vocabulary.colours[self.subject.colour]
        return normalize(self.embedding.vector + COLOUR_WEIGHT * colour)


def interpret(part: QueryPart, encoder: TextEncoder, *, can_count: bool = True) -> Meaning:
    """Return what a part means. If its objects cannot be counted, its number joins its text."""
    vocabulary, text = encoder.vocabulary, part.text.lower()
    is_counted_by_text = part.is_counted and not can_count
    if is_counted_by_text:
        text = f"{grammar.NUMBER_WORDS[min(part.most or part.least, grammar.MAX_COUNT)]} {text}"
    text = vocabulary.nouns.find_name(text) or text  # the models know a singular best
    embedding = encoder.embed(text)
    words = [word.strip(".,;:!?") for word in text.split()]
    subject = _find_subject(words, vocabulary)

    if not grammar.is_name(words) or is_counted_by_text:
        form = Form.SENTENCE if len(words) >= SENTENCE_WORDS else Form.PHRASE
    elif subject and subject.colour is not None and not vocabulary.nouns.find_name(text):
        form = Form.COLOURED_NAME
    else:
        subject = None
        is_thing = (vocabulary.vectors @ embedding.vector).max() >= THING_COSINE
        form = Form.NAME if is_thing else Form.UNKNOWN
    subject = subject or _make_subject(text, embedding.vector, vocabulary)
    if form is Form.NAME and len(subject.other_rooms):  # a room fills its photo
        form = Form.PHRASE
    return Meaning(part, form, embedding, subject, vocabulary)


def _find_subject(words: list[str], vocabulary: Vocabulary) -> Subject | None:
    """Return the first noun of a text, which in "a dog toy on a rug" is "toy"."""
    nouns = vocabulary.nouns
    found = None
    start = 0
    while start < len(words):
        length = _measure_noun(words[start:], nouns)
        if length:
            found = start, start + length
        elif found:
            break
        start += length or 1
    if found is None:
        return None
    start, end = found
    name = nouns.find_name(" ".join(words[start:end]))
    assert name
    is_compound = end < len(words) and grammar.is_name(words[start : end + 1])
    if is_compound:  # its last word, which says what it is, is not in the vocabulary
        return None
    subject = _make_subject(name, vocabulary.get_vector(name), vocabulary)
    colours = [grammar.COLOUR_WORDS[word] for word in words[:start] if word in grammar.COLOUR_WORDS]
    if len(colours) == 1 and words[start - 1] in grammar.COLOUR_WORDS:
        text, colour = f"{words[start - 1]} {name}", COLOURS.index(colours[0])
        subject = subject._replace(text=text, colour=colour)
    return subject._replace(is_all_that_is_said=False)


def _measure_noun(words: list[str], nouns: Nouns) -> int:
    """Return the length in words of the longest noun that some words start with, or 0."""
    lengths = range(min(MAX_NOUN_WORDS, len(words)), 0, -1)
    length = next((n for n in lengths if nouns.find_name(" ".join(words[:n]))), 0)
    is_adjective = length == 1 and words[0] in grammar.ADJECTIVES  # such as "orange" and "light"
    return 0 if is_adjective else length


def _make_subject(text: str, vector: np.ndarray, vocabulary: Vocabulary) -> Subject:
    """Return a thing with its rivals: all but its synonyms, kinds, parts and broader nouns."""
    nouns, cosines = vocabulary.nouns, vocabulary.vectors @ vector

    def find_nouns(min_cosine: float) -> set[str]:
        return set(map(vocabulary.get_headword, np.flatnonzero(cosines >= min_cosine).tolist()))

    same = {nouns.headwords[text]} if text in nouns.headwords else find_nouns(SYNONYM_COSINE)
    nearest = same or find_nouns(max(cosines.max(), RELATED_COSINE))
    # "mouse" may mean "computer mouse", and a "fruit bat" is a "bat".
    share_a_noun = {
        headword
        for name, headword in nouns.headwords.items()
        if name.endswith(f" {text}") or text.endswith(f" {name}")
    }
    related = (
        nouns.list_narrower(nearest)
        | nouns.list_broader(nearest)
        | nouns.list_parts(nearest)
        | find_nouns(NEAR_SYNONYM_COSINE)
        | share_a_noun
    )
    kinds = vocabulary.vectors[vocabulary.select(nouns.list_narrower(same))]
    rooms = nouns.list_narrower(["room"])
    other_rooms = vocabulary.vectors[vocabulary.select(rooms - related if same & rooms else ())]
    return Subject(text, np.vstack([vector, kinds]), ~vocabulary.select(related), other_rooms)
