"""Which photos of a data set are held out for validation."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from lcbir._core.errors import LcbirError
from lcbir._exchange.export.records import ExportRecord
from lcbir._index.duplicates.near_duplicates import group_near_duplicates
from lcbir._storage.store import Store

SPLITS = "train", "val"
# The usual share to hold out.
VALIDATION_SHARE = 0.2
# What stands for the class of a photo that has none.
BACKGROUND = -1


def split_records(
    store: Store, records: Sequence[ExportRecord], share: float
) -> tuple[dict[int, bool], list[str]]:
    """Return whether each image is held out, and a note if any changed its split.

    Near-duplicates stay together, and photos keep the split that an earlier export gave them.
    """
    if not (isinstance(share, int | float) and 0 <= share < 1):
        raise LcbirError(f"val is {share!r}: give the share to hold out, from 0 to below 1.")
    classes = {record.photo.number: record.positive_classes for record in records}
    earlier = store.splits.read(share)
    # In order of their hashes, so that the choice is as good as random, and repeatable.
    photos = sorted(store.images.read_photos({*classes, *earlier}), key=lambda photo: photo.id)
    groups = group_near_duplicates(store, [photo.number for photo in photos])
    is_val = assign_splits(groups, classes, earlier, share)
    moved = sum(is_val.get(number, was_val) != was_val for number, was_val in earlier.items())
    note = f"Photos that moved from val to train, to stay with a near-duplicate: {moved:,}."
    return is_val, [note] if moved else []


def assign_splits(
    groups: Sequence[Sequence[int]],
    classes: Mapping[int, Collection[int]],
    earlier: Mapping[int, bool],
    share: float,
) -> dict[int, bool]:
    """Tell for each image whether it is held out, so that about that share of every class is.

    A group of images goes to one split. It keeps the split that its images had `earlier`; if they
    had both, it trains. Of the other groups, the first are held out first. An image that is not in
    `classes` only lends its group a split.

    >>> classes = {1: [0], 2: [0], 3: [0], 4: [1], 5: [1]}
    >>> assign_splits([[1], [2, 3], [4], [5]], classes, {4: True}, 0.3)
    {1: True, 2: False, 3: False, 4: True, 5: False}
    """
    splitter = _Splitter([_count_classes(group, classes) for group in groups])
    for index, group in enumerate(groups):
        splitter.add(index, [earlier[number] for number in group if number in earlier])
    if share:
        splitter.fill(share)
    return {
        number: index in splitter.held_groups
        for index, group in enumerate(groups)
        for number in group
    }


def _count_classes(group: Sequence[int], classes: Mapping[int, Collection[int]]) -> Counter[int]:
    labelled = (classes[number] or [BACKGROUND] for number in group if number in classes)
    return Counter(label for labels in labelled for label in labels)


class _Splitter:
    """Chooses groups to hold out, given how many photos of each class each group has."""

    def __init__(self, counts: Sequence[Counter[int]]) -> None:
        self._counts = counts
        self._totals = Counter[int]()
        self._held = Counter[int]()
        self._new_groups: dict[int, list[int]] = defaultdict(list)
        self.held_groups: set[int] = set()

    def add(self, group: int, were_held: Sequence[bool]) -> None:
        """Count a group, given whether those of its images that have a split were held out."""
        self._totals.update(self._counts[group])
        if not were_held:
            for label in self._counts[group]:
                self._new_groups[label].append(group)
        elif all(were_held):
            self._hold_out(group)

    def fill(self, share: float) -> None:
        """Hold out new groups for each class, the rarest class first and the backgrounds last."""
        totals, held, counts = self._totals, self._held, self._counts
        for label in sorted(totals, key=lambda label: (label == BACKGROUND, totals[label])):
            # First the groups that bring the class nearer to its share.
            for group in self._new_groups[label]:
                is_nearer = held[label] + counts[group][label] / 2 <= share * totals[label]
                if is_nearer and group not in self.held_groups and self._can_spare(group):
                    self._hold_out(group)
            # Then, if it still has none, the smallest that gives it some.
            for group in sorted(self._new_groups[label], key=lambda group: counts[group].total()):
                if not held[label] and label != BACKGROUND and self._can_spare(group):
                    self._hold_out(group)

    def _hold_out(self, group: int) -> None:
        self.held_groups.add(group)
        self._held.update(self._counts[group])

    def _can_spare(self, group: int) -> bool:
        """Tell whether every class would still have a photo to train on."""
        counts = self._counts[group].items()
        return all(self._held[label] + count < self._totals[label] for label, count in counts)
