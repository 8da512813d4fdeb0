"""What a data set's label files say, before anyone has looked for their photos."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

Size = tuple[float, float]
# What an entry of a label file raises if it lacks a field, or has one of the wrong kind.
MALFORMED = ValueError, LookupError, TypeError, AttributeError, OverflowError
# A message names this many files before it only counts the rest.
MAX_LISTED_NAMES = 12


@dataclass(frozen=True)
class Label:
    """One labelled or detected object.

    Attributes
    ----------
    name : str
        Its class.
    points : sequence of float
        x, y, x, y, ... of points that span its box. A tag on the whole photo has none.
    polygons : sequence of sequence of float
        The same for each piece of its outline, if it has one.
    score : float or None
        A detector's confidence, or None if a person labelled it.
    is_difficult, is_crowd : bool
        Whether it is flagged as hard to see, and as many objects in one box.
    is_class_known : bool
        False if the files give only a number for its class.
    """

    name: str
    points: Sequence[float] = ()
    polygons: Sequence[Sequence[float]] = ()
    score: float | None = None
    is_difficult: bool = False
    is_crowd: bool = False
    is_class_known: bool = True


@dataclass
class ListedPhoto:
    """One photo's entry in the label files.

    Attributes
    ----------
    names : list of str
        What they call the photo, the fullest path first.
    file : Path or None
        The photo, if it lies among the data set's files.
    size : (float, float) or None
        The width and height that they give it.
    in_pixels : bool
        Whether its labels are in pixels. Otherwise they are in fractions of the upright photo.
    labels : list of Label
        Its objects.
    faults : list of str
        What is wrong with each of its entries that could not be read.
    is_implied : bool
        Whether no label file mentions it, and it merely lies among photos that they do.
    line : int
        Its first line, if the labels are a table.
    """

    names: list[str]
    file: Path | None
    size: Size | None = None
    in_pixels: bool = False
    labels: list[Label] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    is_implied: bool = False
    line: int = 0

    @contextmanager
    def note_if_malformed(self, label_file: Path) -> Iterator[None]:
        """Turn an error in reading one of its labels into a fault, and carry on."""
        try:
            yield
        except MALFORMED:
            self.faults.append(f"one of its entries in {label_file.name} cannot be read")


@dataclass
class Notes:
    """The names of whatever was changed or left out, under a description of what happened."""

    names: dict[str, list[str]] = field(default_factory=dict)

    def add(self, description: str, name: str) -> None:
        """Record that what `description` says happened to the file called `name`."""
        self.names.setdefault(description, []).append(name)

    def list_sentences(self) -> list[str]:
        """Return a sentence for each kind of note."""
        return [
            f"{description} ({len(names):,}): {join_names(names)}."
            for description, names in self.names.items()
        ]


@dataclass
class LabelSet:
    """All that a data set's label files say.

    Attributes
    ----------
    layout : str
        The name of its format, for messages.
    photos : list of ListedPhoto
        The entries. One photo may have several.
    classes : list of str
        The classes that the files declare, in their order. Some may have no object.
    is_detections : bool
        Whether a detector wrote it, so that a photo with no object may still have some.
    notes : Notes
        What the reader changed or left out.
    table : Path or None
        Its one file, if that is a table with rows only for the photos that have objects.
    """

    layout: str
    photos: list[ListedPhoto] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    is_detections: bool = False
    notes: Notes = field(default_factory=Notes)
    table: Path | None = None

    def add_in_pixels(
        self, name: str, file: Path | None, width: object, height: object
    ) -> ListedPhoto:
        """Add and return the entry of a photo whose labels are in pixels."""
        size = (float(str(width or 0)), float(str(height or 0)))
        is_given = min(size) > 0 and math.isfinite(sum(size))
        self.photos.append(ListedPhoto([name], file, size if is_given else None, in_pixels=True))
        return self.photos[-1]

    @contextmanager
    def skip_if_malformed(self, label_file: Path) -> Iterator[None]:
        """Turn an error in reading an entry that is of no known photo into a note, and carry on."""
        try:
            yield
        except MALFORMED:
            self.notes.add("Entries that could not be read, and were left out", label_file.name)


def parse_coordinates(values: Iterable[object]) -> list[float]:
    """Return an even count of finite numbers, with either decimal mark, or raise `ValueError`."""
    coordinates = [float(str(value).replace(",", ".")) for value in values]
    if len(coordinates) % 2 or not all(map(math.isfinite, coordinates)):
        raise ValueError(f"{coordinates} are not pairs of finite numbers")
    return coordinates


def parse_score(value: object) -> float:
    """Return a detector's confidence, or raise `ValueError` unless it is from 0 to 1."""
    score = float(str(value).replace(",", "."))
    if not 0 <= score <= 1:
        raise ValueError(f"{score} is no confidence")
    return score


def parse_name(value: object) -> str:
    """Return the name of a class or a file, or raise `ValueError` unless it is text or a number."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError("A name is missing.")
    return str(value).strip().encode(errors="replace").decode()


def join_names(names: Iterable[str], limit: int = MAX_LISTED_NAMES) -> str:
    """Join the first `limit` different names with commas, and count the rest.

    >>> join_names(["a", "b", "a", "c", "d"], 2)
    'a, b and 2 more'
    """
    names = list(dict.fromkeys(names))
    text = ", ".join(names[:limit])
    return f"{text} and {len(names) - limit:,} more" if len(names) > limit else text
