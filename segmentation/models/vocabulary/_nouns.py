"""The nouns of `nouns.ini`: their plurals, and which are synonyms, kinds or parts of which."""

import re
from collections.abc import Iterable, Mapping
from configparser import ConfigParser
from functools import cache
from pathlib import Path

NOUNS_FILE = Path(__file__).with_name("nouns.ini")
# The eleven basic colour terms of English.
COLOURS = "red orange yellow green blue purple pink brown black white grey".split()


class Nouns:
    """A hierarchy of nouns. Its methods take and return *headwords*, the first of some synonyms.

    Attributes
    ----------
    names : list of str
        Every noun and synonym, in alphabetical order.
    headwords : dict
        The headword of each name.

    Examples
    --------
    >>> nouns = load_nouns()
    >>> nouns.headwords[nouns.find_name("couches")]
    'sofa'
    >>> sorted(nouns.list_broader(["sofa"]))
    ['furniture', 'seat', 'sofa']
    """

    def __init__(self, sections: ConfigParser) -> None:
        self.headwords: dict[str, str] = {}
        self._kinds = self._read_relation(sections["kinds"])
        self._parts = self._read_relation(sections["parts"])
        self.names = sorted(self.headwords)
        self._broader: dict[str, set[str]] = {}
        for noun, kinds in self._kinds.items():
            for kind in kinds:
                self._broader.setdefault(kind, set()).add(noun)
        invariant = _split(sections["invariant"]["nouns"], ",")
        self._irregular_plurals = {**sections["plurals"], **{name: name for name in invariant}}
        # People add -s to "sheep" too.
        self._singulars = {_add_s(name): name for name in self.names}
        self._singulars |= {self.pluralize(name): name for name in self.names}

    def find_name(self, text: str) -> str | None:
        """Return the name that some lower-case text is, or is the plural of."""
        return text if text in self.headwords else self._singulars.get(text)

    def is_plural(self, text: str) -> bool:
        """Tell whether some lower-case text can follow "two". It need not be a known noun."""
        return text in self._singulars or (text.endswith("s") and text not in self.headwords)

    def pluralize(self, name: str) -> str:
        """Return a name's plural, which for a noun such as "snow" is the name itself."""
        return self._irregular_plurals.get(name) or _add_s(name)

    def list_narrower(self, nouns: Iterable[str]) -> set[str]:
        """Return some nouns with all their kinds, and the kinds of those."""
        return _follow(self._kinds, nouns)

    def list_broader(self, nouns: Iterable[str]) -> set[str]:
        """Return some nouns with all that they are kinds of."""
        return _follow(self._broader, nouns)

    def list_parts(self, nouns: Iterable[str]) -> set[str]:
        """Return the parts that some nouns have, such as the wheels of a bus."""
        wholes = self.list_broader(nouns)
        return self.list_narrower(part for whole in wholes for part in self._parts.get(whole, ()))

    def list_direct_parts(self) -> set[str]:
        """Return every noun that is listed as a part of another, without its kinds."""
        return {part for parts in self._parts.values() for part in parts}

    def _read_relation(self, section: Mapping[str, str]) -> dict[str, list[str]]:
        return {
            self._add(noun): [self._add(other) for other in _split(others, ",")]
            for noun, others in section.items()
        }

    def _add(self, entry: str) -> str:
        synonyms = _split(entry, "/")
        self.headwords |= dict.fromkeys(synonyms, synonyms[0])
        return synonyms[0]


@cache
def load_nouns() -> Nouns:
    """Return the nouns that are shipped. This needs no model."""
    sections = ConfigParser()
    sections.read_string(NOUNS_FILE.read_text("utf-8"))
    return Nouns(sections)


def _split(text: str, separator: str) -> list[str]:
    return [each.strip() for each in text.split(separator)]


def _add_s(name: str) -> str:
    if name.endswith(("s", "x", "ch", "sh")):
        return f"{name}es"
    return re.sub("(?<=[^aeiou])y$", "ie", name) + "s"


def _follow(links: Mapping[str, Iterable[str]], start: Iterable[str]) -> set[str]:
    """Return all that can be reached from `start`, itself included."""
    reached, pending = set(), list(start)
    while pending:
        if (noun := pending.pop()) not in reached:
            reached.add(noun)
            pending += links.get(noun, ())
    return reached
