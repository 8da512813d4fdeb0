"""The reports that long work returns, and the summaries of a collection and of a search."""

from dataclasses import dataclass, field
from datetime import date


@dataclass
class RedescribeReport:
    """What `Collection.redescribe` did. `str` gives it as a sentence.

    Attributes
    ----------
    images : int
        How many images got new features, external examples included.
    without_originals : int
        How many of those got them from what the collection holds, as their files cannot be read.
    """

    images: int = 0
    without_originals: int = 0

    def __str__(self) -> str:
        if not self.without_originals:
            return f"{self.images:,} described anew."
        return (
            f"{self.images:,} described anew, {self.without_originals:,} of them from what the "
            "collection holds, as their files cannot be read; redescribe again when they can."
        )


@dataclass
class AddReport:
    """What `Collection.add` did with each file. `str` gives it as a sentence.

    Attributes
    ----------
    added : int
        New photos and clips.
    duplicates : int
        Photos and clips that were in the collection already, under that name or another.
    skipped : list of (str, str)
        The name of each file that could not be added, and the reason.
    unsupported : int
        Videos in a format that is not read, such as MXF.
    ignored : int
        Other files that are not images.
    missing : int
        Images whose files have gone from the added folders.
    removed : int
        Files and folders that were passed over, because they had been removed.
    redescribed : RedescribeReport or None
        What was done first, if the collection's features were from an older extractor.
    paired : int
        Files that count as one photo with their twin, as a RAW and its JPEG do.
    sidecars : int
        XMP sidecars.
    warnings : list of (str, str)
        The name of each file that was added though part of it is lost, and the reason.
    exports : list of str
        The folders that were passed over, because lcbir had exported them.
    dropped : int
        Unmarked images that left the collection, because they lie in an export, or among another
        program's previews or snapshots.
    clips : int
        How many of the `added` are clips.
    live_photos : int
        Clips that count as one with their photo, as they are its moving half.
    """

    added: int = 0
    duplicates: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    unsupported: int = 0
    ignored: int = 0
    missing: int = 0
    removed: int = 0
    redescribed: RedescribeReport | None = None
    paired: int = 0
    sidecars: int = 0
    warnings: list[tuple[str, str]] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)
    dropped: int = 0
    clips: int = 0
    live_photos: int = 0

    def __str__(self) -> str:
        counts = {
            "of them a clip" if self.clips == 1 else "of them clips": self.clips,
            "of them with a warning": len(self.warnings),
            "already there": self.duplicates,
            "paired as RAW and JPEG of one photo": self.paired,
            "paired as the clip of a Live Photo": self.live_photos,
            "skipped": len(self.skipped),
            "unsupported (video format)": self.unsupported,
            "sidecar" if self.sidecars == 1 else "sidecars": self.sidecars,
            "not an image" if self.ignored == 1 else "not images": self.ignored,
            "missing from disk": self.missing,
            "dropped as previews, snapshots or exports": self.dropped,
            "left out as removed (add a file or folder by itself to get it back)": self.removed,
            "left out as exported by lcbir (add a folder by itself to index it)": len(self.exports),
        }
        return f"{self.added:,} added{_list_counts(counts)}. {self.redescribed or ''}".rstrip()


@dataclass
class ExportReport:
    """What an export wrote. `str` gives it as a sentence.

    Attributes
    ----------
    photos, objects : int
        How many photos and objects were written.
    skipped : list of (str, str)
        The name of each photo that was left out, and the reason.
    notes : list of str
        Sentences on what else to know, such as that some objects are only predicted.
    classes : list of str
        The names of the searches, in the order of their labels.
    val : int
        How many photos of a data set are held out for validation.
    unchecked : list of (str, str)
        Each photo that matches a class of a data set but has no box of it, and that class. A
        detector would learn from it to miss the class, so by default it is among the `skipped`.
    spans, frames : int
        How many of the `photos` are spans of clips, and how many are single frames.
    """

    photos: int = 0
    objects: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    val: int = 0
    unchecked: list[tuple[str, str]] = field(default_factory=list)
    spans: int = 0
    frames: int = 0

    def __str__(self) -> str:
        others = self.spans + self.frames
        photos = describe_contents(self.photos - others, others, "span" if self.spans else "frame")
        objects = pluralize(self.objects, "object")
        held_out = f" ({self.val:,} for validation)" if self.val else ""
        classes = f" of {', '.join(map(repr, self.classes))}" if self.classes else ""
        left_out = f"; {len(self.skipped):,} left out" if self.skipped else ""
        return f"{photos}{held_out}, {objects}{classes}{left_out}."


@dataclass
class TagReport:
    """What `Search.tag` did. `str` gives it as a sentence.

    Attributes
    ----------
    tagged, unchanged : int
        How many files got the keyword, and how many had it already.
    skipped : list of (str, str)
        The name of each file that could not get it, and the reason.
    notes : list of str
        Sentences on what else to know.
    untagged : int
        How many files lost the keyword, because they are marked irrelevant.
    not_for_lightroom : int
        With short names, how many more have it in a sidecar that Lightroom does not read.
    """

    tagged: int = 0
    unchanged: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    untagged: int = 0
    not_for_lightroom: int = 0

    def __str__(self) -> str:
        counts = {
            "had the keyword": self.unchanged,
            "got it only in a sidecar that Lightroom does not read": self.not_for_lightroom,
            "marked irrelevant lost the keyword": self.untagged,
            "skipped": len(self.skipped),
        }
        return f"{pluralize(self.tagged, 'photo')} tagged{_list_counts(counts)}."


@dataclass
class ImportReport:
    """What `Search.import_marks` did. `str` gives it as a sentence.

    Attributes
    ----------
    relevant, irrelevant : int
        How many marks of each kind were set.
    unmarked : int
        How many rows named a photo but gave no mark.
    skipped : list of (str, str)
        The name in each row that could not be used, and the reason.
    """

    relevant: int = 0
    irrelevant: int = 0
    unmarked: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        others = _list_counts({"listed with no mark": self.unmarked, "skipped": len(self.skipped)})
        return f"{self.relevant:,} marked relevant and {self.irrelevant:,} irrelevant{others}."


@dataclass
class LabelReport:
    """What `Collection.import_labels` did. `str` gives it as a sentence.

    Attributes
    ----------
    format : str
        The format that the labels were read as.
    photos : int
        How many of the collection's photos they are about.
    objects, detections : int
        How many objects were saved as confirmed, and how many are proposed for review.
    classes, new_searches : list of str
        The search of each class, and those of them that the import made.
    skipped : list of (str, str)
        The name of each photo whose labels were left out, for one class or all, and the reason.
    notes : list of str
        Sentences on what else to know, such as that some boxes were clipped.
    """

    format: str
    photos: int = 0
    objects: int = 0
    detections: int = 0
    classes: list[str] = field(default_factory=list)
    new_searches: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        photos, classes = pluralize(self.photos, "photo"), len(self.classes)
        return (
            f"Read as {self.format}: {photos} of {pluralize(classes, 'class', 'classes')}, with "
            f"{pluralize(self.objects, 'new label')} and {pluralize(self.detections, 'detection')} "
            f"to review{_list_counts({'skipped': len(self.skipped)})}."
        )


@dataclass(frozen=True)
class CollectionSummary:
    """What a collection holds, as `Collection.summary` returns it.

    Attributes
    ----------
    name : str
        The name of its directory.
    photos : int
        How many photos can be found. Each kept frame of a clip counts as one, here and below.
    features : str
        "deep", "fine" or "classic".
    with_words : int or None
        How many photos can be found by words, or None if words were never indexed.
    searches : list of str
        The names of its searches, the newest first.
    dated : int
        How many photos have a date.
    first_day, last_day : date or None
        When the first and the last of those were taken.
    unread_dates : int
        How many photos of an upgraded collection have not been read for a date. A ranking, or
        `Collection.prepare`, reads those whose files it can reach.
    with_objects : int
        How many photos have candidate boxes that join the rankings; see `Collection.index_objects`.
    clips, frames : int
        How many clips it has, and how many of the `photos` are their kept frames.
    """

    name: str
    photos: int
    features: str
    with_words: int | None
    searches: list[str]
    dated: int
    first_day: date | None
    last_day: date | None
    unread_dates: int
    with_objects: int
    clips: int
    frames: int


@dataclass(frozen=True)
class SearchSummary:
    """How far a search has come, as `Search.summary` returns it.

    Attributes
    ----------
    name : str
        The search's name.
    words : str or None
        Its words.
    has_unused_words : bool
        Whether it keeps words that count only once its collection has words indexed.
    method : str
        Its saved ranking method.
    relevant, irrelevant : int
        How many marks of each kind it has.
    objects : int
        How many objects are drawn or confirmed on them.
    external : int
        How many of the marked photos are not in the collection.
    unmarked : int
        How many photos of the collection have no mark.
    reviewed : int
        How many results were marked or paged past in the app. A burst counts once.
    found_by_page : list of int
        How many photos were marked relevant on each page of results.
    waiting : int
        How many more marks came with a saved search, and count once their photos are added.
    """

    name: str
    words: str | None
    has_unused_words: bool
    method: str
    relevant: int
    irrelevant: int
    objects: int
    external: int
    unmarked: int
    reviewed: int
    found_by_page: list[int]
    waiting: int


def describe_contents(photos: int, others: int, noun: str, adjective: str = "") -> str:
    """Return a number of photos, and of something else if there is any.

    >>> [describe_contents(*counts, "clip") for counts in [(2, 0), (2, 1), (0, 3)]]
    ['2 photos', '2 photos and 1 clip', '3 clips']
    """
    if others and not photos:
        return pluralize(others, f"{adjective} {noun}".strip())
    text = pluralize(photos, f"{adjective} photo".strip())
    return f"{text} and {pluralize(others, noun)}" if others else text


def pluralize(count: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun.

    >>> pluralize(1, "photo"), pluralize(2000, "photo"), pluralize(0, "search", "searches")
    ('1 photo', '2,000 photos', '0 searches')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or f'{noun}s'}"


def _list_counts(counts: dict[str, int]) -> str:
    return "".join(f", {count:,} {what}" for what, count in counts.items() if count)
