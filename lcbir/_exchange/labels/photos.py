"""What every layout is read into."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lcbir._core.types import Box

NAMED = 12


@dataclass
class LabelledPhotos:
    """`boxes[label][file]` lists a label's boxes in a photo, and is empty if none was given.

    A photo whose only objects of a label are difficult is in `doubtful`, and counts neither way.
    `remarks` lists, under what happened to them, the things that were not taken as they stood.
    """

    source: Path
    layout: str
    files: list[Path]
    boxes: dict[str, dict[Path, list[Box]]] = field(default_factory=dict)
    doubtful: dict[str, set[Path]] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def note(self, file: Path, label: str, box: Box | None = None, difficult: bool = False) -> None:
        if difficult:
            self.doubtful.setdefault(label, set()).add(file)
        else:
            self.boxes.setdefault(label, {}).setdefault(file, []).extend([box] if box else [])

    def clipped(self, box: Sequence[float], file: Path) -> Box | None:
        """Return what of a box lies within its photo."""
        x0, y0, x1, y1 = inside = [min(max(value, 0.0), 1.0) for value in box]
        if not (x0 < x1 and y0 < y1):
            self.remarks["Boxes that cover nothing, so that only their label counts"] += [file.name]
            return None
        if max(abs(a - b) for a, b in zip(inside, box, strict=True)) > 0.01:
            self.remarks["Boxes that were clipped to their photo"] += [file.name]
        return x0, y0, x1, y1

    def told(self) -> Iterator[str]:
        """Say what was read."""
        counts = [f"{label} {len(shown):,}" for label, shown in sorted(self.boxes.items())]
        boxed = any(boxes for shown in self.boxes.values() for boxes in shown.values())
        yield (
            f"Read as {self.layout}, {'with' if boxed else 'without'} boxes: {len(self.files):,} "
            f"photos. Photos in each class: {listed(counts, 10 * NAMED) or 'none'}."
        )
        for what, names in self.remarks.items():
            yield f"{what} ({len(names):,}): {listed(names)}."


def listed(names: Iterable[str], most: int = NAMED) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
