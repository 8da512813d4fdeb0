"""Filters, which keep to some of a collection's photos, and the orders that photos are put in."""

from dataclasses import dataclass
from datetime import date

ORDERS = {"score": "Best first", "date": "By date"}


@dataclass(frozen=True)
class Filter:
    """The conditions that a photo must meet. A filter with none is false, and lets all through.

    Attributes
    ----------
    folder : str or None
        A folder, as it is displayed, that holds a file of the photo.
    name : str
        Text that the file's name contains.
    since, until : date or None
        The first and the last day on which it may have been taken.
    added_since : date or None
        The first day on which it may have been added.
    min_count, max_count : int or None
        The fewest and the most objects of a search that it may hold. The store knows nothing of
        these: see `ObjectFinder.filter_by_count`.
    """

    folder: str | None = None
    name: str = ""
    since: date | None = None
    until: date | None = None
    added_since: date | None = None
    min_count: int | None = None
    max_count: int | None = None

    @property
    def needs_counts(self) -> bool:
        """Whether it asks how many objects a photo holds."""
        return bool(self.min_count or self.max_count)

    @property
    def needs_dates(self) -> bool:
        """Whether it asks when a photo was taken."""
        return bool(self.since or self.until)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        """Describe the filter as it would follow "photos".

        >>> print(Filter("trap 1", until=date(2024, 5, 1)))
        in trap 1, taken up to 2024-05-01
        """
        phrases: tuple[str, ...] = (
            "in {}",
            "named “{}”",
            "taken from {}",
            "taken up to {}",
            "added since {}",
        )
        phrases += "with {} or more", "with at most {}"
        pairs = zip(phrases, vars(self).values(), strict=True)
        return ", ".join(phrase.format(value) for phrase, value in pairs if value)


NO_FILTER = Filter()
