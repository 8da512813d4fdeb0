"""What long work says of itself when it is done."""

from dataclasses import dataclass, field


@dataclass
class RedescribeReport:
    """How many images were described, outside examples too, and how many of them without a file."""

    images: int = 0
    without_originals: int = 0

    def __str__(self) -> str:
        lacking = (
            f", {self.without_originals:,} of them from what the collection holds, as their files "
            "cannot be read; redescribe again when they can"
        )
        return f"{self.images:,} described anew{lacking if self.without_originals else ''}."


@dataclass
class ExportReport:
    """What was written, (name, reason) for each photo that was left out, and what else to know.

    In a data set, `val` of the photos are held out. Those `unchecked`, as (name, class), match a
    class that they were not marked for, so a detector would learn from them to miss it.
    """

    photos: int = 0
    objects: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    val: int = 0
    unchecked: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        held = f" ({self.val:,} for validation)" if self.val else ""
        left = f"; {len(self.skipped):,} left out" if self.skipped else ""
        kinds = f" of {', '.join(map(repr, self.classes))}" if self.classes else ""
        things = pluralize(self.objects, "object")
        return f"{pluralize(self.photos, 'photo')}{held}, {things}{kinds}{left}."


def pluralize(count: int, thing: str) -> str:
    """Return "1 photo", or "2 photos"."""
    return f"{count:,} {thing}{'s' * (count != 1)}"


@dataclass
class AddReport:
    """Counts of files, and for each skipped one its name and the reason.

    `duplicates` were already in the collection, under that name or another. `unsupported` are
    videos, `ignored` are other files that are no images, and `missing` are images whose files have
    gone from the added folders. `removed` files and folders were passed over, because the user had
    taken them out. Of a RAW and its JPEG, one is only `paired`. `warnings` tell of files that went
    in though part is lost, and `redescribed` of an older collection's new regions.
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

    def __str__(self) -> str:
        counts = {
            "of them with a warning": len(self.warnings),
            "already there": self.duplicates,
            "paired as RAW and JPEG of one photo": self.paired,
            "skipped": len(self.skipped),
            "unsupported (video)": self.unsupported,
            "sidecars": self.sidecars,
            "not images": self.ignored,
            "missing from disk": self.missing,
            "files or folders left out as removed (add one by itself to get it back)": self.removed,
        }
        return f"{self.added:,} added{_others(counts)}. {self.redescribed or ''}".rstrip()


@dataclass
class TagReport:
    """Counts of files that got the keyword or had it, and (name, reason) for each other one."""

    tagged: int = 0
    unchanged: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        rest = _others({"had the keyword": self.unchanged, "skipped": len(self.skipped)})
        return f"{pluralize(self.tagged, 'photo')} tagged{rest}."


@dataclass
class ImportReport:
    """Counts of marks and of rows with none, and (name, reason) for each row that was not used."""

    relevant: int = 0
    irrelevant: int = 0
    unmarked: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        rest = _others({"listed with no mark": self.unmarked, "skipped": len(self.skipped)})
        return f"{self.relevant:,} marked relevant and {self.irrelevant:,} irrelevant{rest}."


def _others(counts: dict[str, int]) -> str:
    return "".join(f", {count:,} {what}" for what, count in counts.items() if count)
