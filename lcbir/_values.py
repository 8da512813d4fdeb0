"""What adding photos did, and how long work tells of its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field

# Called with the stage's name, the steps done and the steps in all (0 while unknown). It may
# raise to stop the work; what is finished stays.
Progress = Callable[[str, int, int], None]


def quiet(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass
class Report:
    """Counts of files, and for each skipped one its name and the reason.

    `duplicates` were already in the collection, under that name or another. `unsupported` are
    camera RAW and video, `ignored` are other files that are no images, and `missing` are images
    whose files have gone from the added folders.
    """

    added: int = 0
    duplicates: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    unsupported: int = 0
    ignored: int = 0
    missing: int = 0

    def __str__(self) -> str:
        counts = {
            "already there": self.duplicates,
            "skipped": len(self.skipped),
            "unsupported (camera RAW or video)": self.unsupported,
            "not images": self.ignored,
            "missing from disk": self.missing,
        }
        rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{self.added:,} added{rest}."
