"""How the words of a search are read: as one part, or as several that are joined by and or or."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueryPart:
    """One thing that the words ask for, or rule out.

    Attributes
    ----------
    text : str
        What is searched for.
    least : int
        A photo must have at least this many. It is 1 unless a number or a negation was typed.
    most : int or None
        A photo may have at most this many. It is 0 for a thing that is ruled out.
    is_alternative : bool
        Whether "or" joins it to the part before, so that either will do. If not, "and" does.
    """

    text: str
    least: int = 1
    most: int | None = None
    is_alternative: bool = False

    @property
    def is_excluded(self) -> bool:
        """Whether a photo must not have it."""
        return self.most == 0

    @property
    def is_counted(self) -> bool:
        """Whether the number of its objects matters."""
        return self.least > 1 or bool(self.most)

    @property
    def quantity(self) -> str:
        """The number in words, such as "no" or "at least 3", or "" if any will do."""
        if self.most is None:
            return f"at least {self.least}" if self.is_counted else ""
        if self.least == 0:
            return "no" if self.is_excluded else f"at most {self.most}"
        return f"exactly {self.most}" if self.least == self.most else f"{self.least} to {self.most}"


@dataclass(frozen=True)
class Reading:
    """The parts that some words were read as. "or" binds more tightly than "and".

    As text, it shows each part in quotes. That text is read in the same way again.

    Attributes
    ----------
    parts : tuple of QueryPart
        The parts, in the order typed.

    Examples
    --------
    >>> print(Reading((QueryPart("kitchen"), QueryPart("people", least=0, most=0))))
    "kitchen" and no "people"
    """

    parts: tuple[QueryPart, ...]

    def __str__(self) -> str:
        words = []
        for part in self.parts:
            words += ["or" if part.is_alternative else "and", part.quantity, f'"{part.text}"']
        return " ".join(filter(None, words[1:]))

    @property
    def wanted(self) -> list[str]:
        """The texts of the parts that are not ruled out. Each has a highlight of its own."""
        return [part.text for part in self.parts if not part.is_excluded]

    @property
    def is_plain(self) -> bool:
        """Whether it is one part, with no number or negation."""
        return len(self.parts) == 1 and not self.parts[0].quantity
