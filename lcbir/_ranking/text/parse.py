"""Reading typed words as parts.

A negation always starts a part. "and", "or" and a bare number do so only among names. A longer
text is a description, which the model understands better whole.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from lcbir._core.types import QueryPart, Reading
from lcbir._ranking.text import grammar
from segmentation.models.vocabulary import load_nouns

QUOTES = '"“”„«»「」'
# A phrase in quotes, a minus sign, a separator, or a word. A double quote may stay open.
TOKEN = re.compile(
    rf"""[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]?
    | (?<!\S)['\u2018](?P<single_quoted>[^'\u2019{QUOTES}]+)['\u2019](?!\w)
    | (?<!\S)(?P<minus>[-\u2212\u2013])(?=\ ?([^\W\d]|[{QUOTES}]))
    | (?P<word>[,;] | [^\s,;(){QUOTES}]+)""",
    re.VERBOSE,
)
# The words that join parts. A comma means what the next of them does.
JOINING_WORDS = {"and": "and", "&": "and", "+": "and", "or": "or", "nor": "or", ",": ",", ";": ","}
# More parts than this are more likely a pasted list or sentence, and each costs a search.
MAX_PARTS = 16
# So is a text of more characters than this.
MAX_LENGTH = 400


class Token(NamedTuple):
    """A word or phrase as typed, and its lower-case `key`, which is "" if it is only text."""

    text: str
    key: str
    is_quoted: bool = False


@dataclass
class Clause:
    """A run of tokens that is all wanted, or all ruled out by the word in `negation`."""

    tokens: list[Token]
    negation: str | None = None
    is_alternative: bool = False


def parse_words(words: str) -> Reading:
    """Return how some words are read.

    >>> print(parse_words("a dog or a cat without people"))
    "dog" or "cat" and no "people"
    >>> print(parse_words("more than two sheep"))
    at least 3 "sheep"
    """
    words = unicodedata.normalize("NFKC", words)
    plain = grammar.FILLER.sub("", words)
    if plain.count('"') % 2:
        plain = re.sub(r'(?<=\d)"', " inch", plain)
    tokens = list(_tokenize(plain)) if len(plain) <= MAX_LENGTH else []
    tokens = _protect_literals(_replace_paraphrases(tokens))
    parts = [part for clause in _split_into_clauses(tokens) for part in _read_clause(clause)]
    if not 0 < len(parts) <= MAX_PARTS:
        return Reading((QueryPart(remove_quotes(words) or words),))
    return Reading((replace(parts[0], is_alternative=False), *parts[1:]))


def remove_quotes(text: str) -> str:
    """Return a text without its quotation marks, and with single spaces."""
    return " ".join(re.sub(f"[{QUOTES}]", " ", text).split())


def _tokenize(words: str) -> Iterator[Token]:
    for match in TOKEN.finditer(words):
        if match["minus"]:
            yield Token("-", "-")
        elif match["word"]:
            yield from _expand_shorthand(match["word"])
        elif quoted := (match["quoted"] or match["single_quoted"] or "").strip():
            yield Token(quoted, "", is_quoted=True)


def _expand_shorthand(word: str) -> list[Token]:
    """Return a word's token, or several for "3+" and "2-4". Only the first then has text."""
    key = "" if word.lower() in ("no.", "-") else word.lower().rstrip(".!?")
    key = key.replace("\u2019", "'")
    spelled = re.sub(r"^(\d+)\+$", r"\1 or more", re.sub(r"^(\d+)-(\d+)$", r"\1 to \2", key))
    first, *others = spelled.split() or [""]
    return [Token(word, first), *(Token("", other) for other in others)]


def _replace_paraphrases(tokens: list[Token]) -> list[Token]:
    """Put a plain negation in place of each other way to say one."""
    keys = [token.key for token in tokens]
    for start, key in enumerate(keys):
        if key in grammar.QUOTING_WORDS:
            break
        for phrase, plain in grammar.PARAPHRASES:
            if keys[start : start + len(phrase)] == phrase:
                replacement = [Token(word, word) for word in plain.split()]
                rest = _replace_paraphrases(tokens[start + len(phrase) :])
                return [*tokens[:start], *replacement, *rest]
    return tokens


def _protect_literals(tokens: list[Token]) -> list[Token]:
    """Take the meaning from the words that only look like instructions."""
    keys = [token.key for token in tokens]
    literal: set[int] = set()
    for position, key in enumerate(keys):
        before, after = keys[position - 1] if position else "", keys[position + 1 :]
        for phrase in grammar.SET_PHRASES:
            if keys[position : position + len(phrase)] == phrase:
                literal.update(range(position, position + len(phrase)))
        if key in grammar.QUOTING_WORDS and after and not tokens[position + 1].is_quoted:
            literal.update(range(position + 1, len(keys)))
        joins_adjectives = {before, *after[:1]} <= grammar.ADJECTIVES
        if JOINING_WORDS.get(key) in ("and", ",") and joins_adjectives:
            literal.add(position)
        if key in grammar.NEGATIONS and not _can_negate(before, key, after):
            literal.add(position)
    return [token._replace(key="") if i in literal else token for i, token in enumerate(tokens)]


def _can_negate(before: str, key: str, following: Sequence[str]) -> bool:
    """Tell whether a word negates. It does not in "No 10", "a no fly zone" or "no parking sign"."""
    if not following or before in grammar.ARTICLES or (key == "no" and following[0].isdigit()):
        return False
    names_a_sign = len(following) > 1 and following[-1] == "sign"
    return not (key == "no" and names_a_sign) or bool(load_nouns().find_name(" ".join(following)))


def _split_into_clauses(tokens: list[Token]) -> list[Clause]:
    """Start a clause where a negation starts or ends, and in "with at least two"."""
    clauses = [Clause([])]
    keys = [token.key for token in tokens]
    for position, token in enumerate(tokens):
        clause = clauses[-1]
        # No parts can say "no pets except cats", so it stays one phrase.
        if token.key == "except" and clause.negation:
            return []
        if token.key in grammar.NEGATIONS and not _match_quantity(keys[position:]):
            is_alternative = keys[position - 1 : position] == ["or"]
            clauses.append(Clause([], token.key, is_alternative))
        elif _ends_negation(clause, token):
            clauses.append(Clause([token]))
        elif token.key == "with" and _match_quantity(keys[position + 1 :]):
            clauses.append(Clause([], clause.negation))
        else:
            clause.tokens.append(token)
    return clauses


def _ends_negation(clause: Clause, token: Token) -> bool:
    if not (clause.negation and clause.tokens):
        return False
    if clause.negation == "-" or token.key == "but":  # a minus sign rules out one word
        return True
    return JOINING_WORDS.get(token.key) == "and" and not grammar.NEGATIONS[clause.negation]


def _read_clause(clause: Clause) -> list[QueryPart]:
    tokens = _trim(clause.tokens)
    if not tokens:
        return []
    parts = _split_list(tokens) or [_read_part(tokens)]
    if clause.negation:  # "no dogs or cats" rules out both
        parts = [_negate(part) for part in parts]
    return [replace(parts[0], is_alternative=clause.is_alternative), *parts[1:]]


def _negate(part: QueryPart) -> QueryPart:
    """Return "no dogs" for "dogs", and "at most two" for "three"."""
    return QueryPart(part.text, 0, max(part.least - 1, 0))


def _trim(tokens: list[Token]) -> list[Token]:
    """Drop the words that joined a clause to its neighbours, as in "a kitchen with no people"."""
    loose = {*JOINING_WORDS, *grammar.LOOSE_WORDS}
    kept = [position for position, token in enumerate(tokens) if token.key not in loose]
    return tokens[kept[0] : kept[-1] + 1] if kept else []


def _split_list(tokens: list[Token]) -> list[QueryPart] | None:
    """Return the items of a list such as "cats, dogs or birds", or None if this is no list."""
    keys = [token.key for token in tokens]
    in_quantity: set[int] = set()
    for position in range(len(keys)):
        if quantity := _match_quantity(keys[position:]):
            in_quantity.update(range(position, position + quantity.length))
    joiners = [None if i in in_quantity else JOINING_WORDS.get(key) for i, key in enumerate(keys)]
    items, links = [], []
    for is_link, run in groupby(range(len(tokens)), lambda position: bool(joiners[position])):
        positions = list(run)
        if is_link:
            links.append(joiners[positions[-1]])
        else:
            items.append([tokens[position] for position in positions])
    for position in reversed(range(len(links))):
        if links[position] == ",":
            links[position] = links[position + 1] if position + 1 < len(links) else "and"
        if items[position][-1].key in grammar.ADJECTIVES:
            items[position] += _find_shared_noun(items[position], items[position + 1])

    are_whole_alternatives = set(links) == {"or"} and all(
        item[0].key in grammar.ARTICLES and not _is_list_item(item) for item in items
    )
    if not (are_whole_alternatives or all(map(_is_list_item, items))):
        return None
    return [
        replace(_read_part(item), is_alternative=link == "or")
        for item, link in zip(items, [None, *links], strict=True)
    ]


def _find_shared_noun(item: list[Token], next_item: list[Token]) -> list[Token]:
    """Return the "car" that "red" lacks in "a red or blue car". "An orange" may lack nothing."""
    first, *rest = _drop_article(next_item)
    is_bare = len(_drop_article(item)) == 1
    is_noun = load_nouns().find_name(item[-1].key) and next_item[0].key in grammar.ARTICLES
    return rest if is_bare and not is_noun and first.key in grammar.ADJECTIVES else []


def _is_list_item(tokens: list[Token]) -> bool:
    quantity = _match_quantity([token.key for token in tokens])
    return _is_name(_drop_article(tokens[quantity.length if quantity else 0 :]))


def _is_name(tokens: list[Token]) -> bool:
    if len(tokens) == 1:
        return True
    counted = tokens[1:] if tokens and grammar.read_number(tokens[0].key) is not None else tokens
    # A set phrase has no keys, and counts as one word.
    keys = [key or "phrase" for key, _ in groupby(token.key for token in counted)]
    return bool(keys) and grammar.is_name(keys)


def _read_part(tokens: list[Token]) -> QueryPart:
    tokens = _drop_article(tokens)
    quantity = _match_quantity([token.key for token in tokens]) or _match_bare_number(tokens)
    if quantity is None or quantity.length == len(tokens):
        return QueryPart(_join(tokens))
    return QueryPart(_join(tokens[quantity.length :]), quantity.least, quantity.most)


class Quantity(NamedTuple):
    """A count, and its `length` in tokens."""

    length: int
    least: int
    most: int | None


def _match_quantity(keys: Sequence[str]) -> Quantity | None:
    """Return the count, such as "at least three", that some words start with."""
    for pattern, add_to_least, add_to_most in grammar.QUANTITIES:
        slots = pattern.split()
        pairs = list(zip(slots, keys, strict=False))
        numbers = [grammar.read_number(key) for slot, key in pairs if slot == "#"]
        found = sorted(number for number in numbers if number is not None)
        words_agree = all(slot in ("#", key) for slot, key in pairs)
        if len(pairs) == len(slots) and words_agree and len(found) == len(numbers):
            least = 0 if add_to_least is None else found[0] + add_to_least
            most = None if add_to_most is None else max(found[-1] + add_to_most, 0)
            return Quantity(len(slots), max(least, int(most is None)), most)
    return None


def _match_bare_number(tokens: list[Token]) -> Quantity | None:
    """Return the count in "two dogs". There is none in "two door car" or "two dogs on a beach"."""
    number, counted = grammar.read_number(tokens[0].key), tokens[1:]
    if number is None or not counted or not _is_name(counted):
        return None
    if grammar.read_number(counted[0].key) is not None:  # such as "twenty one"
        return None
    nouns, last = load_nouns(), counted[-1]
    agrees = nouns.find_name(last.key) if number == 1 else nouns.is_plural(last.key)
    return Quantity(1, number, number) if agrees or last.is_quoted else None


def _drop_article(tokens: list[Token]) -> list[Token]:
    return tokens[1:] if len(tokens) > 1 and tokens[0].key in grammar.ARTICLES else tokens


def _join(tokens: list[Token]) -> str:
    text = " ".join(token.text for token in tokens if token.text)
    return re.sub(" ([,;])", r"\1", text)
