"""The names of things that a collection has, for someone who does not know what to type."""

from collections import Counter

from lcbir._index.index import Index
from lcbir._ranking.text.evidence import CLEAR
from segmentation.extractors.descriptors import WORDS
from segmentation.models.vocabulary import Vocabulary

# The kinds of these are in most photos, and are seldom what someone looks for.
BACKGROUND_NOUNS = "place", "ground", "material", "sky", "water", "rock"
# A noun with more kinds than this is too broad to be a good first search.
MAX_KINDS = 45
# A photo votes for the nouns of this many of its regions, those that are named most clearly.
VOTES_PER_PHOTO = 3


def suggest_names(index: Index, vocabulary: Vocabulary, limit: int) -> list[str]:
    """Return the nouns that a sample of the photos shows most often, the commonest first.

    None is a kind of another.
    """
    nouns = vocabulary.nouns
    things = set(nouns.headwords.values()) - nouns.list_narrower(BACKGROUND_NOUNS)
    things = {noun for noun in things if len(nouns.list_narrower([noun])) <= MAX_KINDS}
    is_thing = vocabulary.select(things)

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
