"""Saying what photos show: names to search by, and what was seen in place of a missing thing."""

from collections import Counter
from functools import cache

import numpy as np

from lcbir._index.index import Index
from lcbir._ranking.text.evidence import CLEAR, EvidenceReader
from segmentation.extractors.descriptors import WORDS
from segmentation.models.vocabulary import Vocabulary

# The kinds of these are in most photos, and are seldom what someone looks for.
BACKGROUND_NOUNS = "place", "ground", "material", "sky", "water", "rock"
# These have few kinds, and still say little of what a thing looks like.
VAGUE_NOUNS = "pet", "farm animal", "predator", "vehicle", "traffic", "belongings", "remains"
# So does any noun with more kinds than this.
MAX_KINDS = 20
# Or with more than this, for a suggestion.
MAX_SUGGESTED_KINDS = 100
# A photo votes for the nouns of this many of its regions, those that are named most clearly.
VOTES_PER_PHOTO = 3
# A look-alike fits the missing thing at least this well, and its own name at least this well.
MIN_LOOK_ALIKE_FIT = 0.06
MIN_OWN_FIT = 0.16


def suggest_names(index: Index, vocabulary: Vocabulary, limit: int) -> list[str]:
    """Return the nouns that a sample of the photos shows most often, the commonest first.

    None is a kind of another.
    """
    nouns = vocabulary.nouns
    is_thing = _select_things(vocabulary, MAX_SUGGESTED_KINDS)
    votes: Counter[str] = Counter()
    for number in index.background:
        cosines = index.read_stored(number, WORDS).regions @ vocabulary.vectors.T
        rows, clarity = cosines.argmax(axis=1), cosines.max(axis=1)
        named = [rows[i] for i in (-clarity).argsort() if clarity[i] >= CLEAR and is_thing[rows[i]]]
        seen = dict.fromkeys(map(vocabulary.get_headword, named))
        votes.update(list(seen)[:VOTES_PER_PHOTO])

    names: list[str] = []
    for noun, _ in votes.most_common():
        related = nouns.list_narrower([noun]) | nouns.list_broader([noun])
        if related.isdisjoint(names):
            names.append(noun)
    return names[:limit]


def name_look_alikes(index: Index, reader: EvidenceReader, numbers: np.ndarray) -> list[str]:
    """Return the nouns for what some images have where they fit a text, the commonest first."""
    vocabulary = reader.meaning.vocabulary
    is_allowed = _select_things(vocabulary, MAX_KINDS) & reader.meaning.subject.is_rival
    votes: Counter[str] = Counter()
    for number in numbers.tolist():
        fits = reader.fit_regions(number)
        region = index.read_stored(number, WORDS).regions[fits.argmax()]
        cosines = np.where(is_allowed, vocabulary.vectors @ region, -1)
        if fits.max() >= MIN_LOOK_ALIKE_FIT and cosines.max() >= max(MIN_OWN_FIT, fits.max()):
            votes[vocabulary.get_headword(int(cosines.argmax()))] += 1
    return [noun for noun, _ in votes.most_common()]


@cache
def _select_things(vocabulary: Vocabulary, max_kinds: int) -> np.ndarray:
    """Tell of each of the vocabulary's vectors whether it names a whole and definite thing."""
    nouns = vocabulary.nouns
    all_nouns = set(nouns.headwords.values())
    others = nouns.list_narrower(BACKGROUND_NOUNS) | nouns.list_direct_parts() | set(VAGUE_NOUNS)
    things = {noun for noun in all_nouns - others if len(nouns.list_narrower([noun])) <= max_kinds}
    return vocabulary.select(things)
