"""Which photos of a data set are held out for validation."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

# What stands for the class of a photo that has none.
BACKGROUND = -1


def assign_splits(
    groups: Sequence[Sequence[int]],
    classes: Mapping[int, Collection[int]],
    earlier: Mapping[int, bool],
    share: float,
) -> dict[int, bool]:
    """Give each group of images a side, so that about that share of every class is held out.

    A group keeps the side that its images had `earlier`; if they had both, it trains. Of the
    others, the first are held out first. An image without `classes` only lends its group a side.

    >>> assign_splits([[1], [2, 3], [4], [5]], {1: [0], 2: [0], 3: [0], 4: [1], 5: [1]}, {4: True}, 0.3)
    {1: True, 2: False, 3: False, 4: True, 5: False}
    """
    holds = [
        Counter(c for n in group if n in classes for c in classes[n] or [BACKGROUND])
        for group in groups
    ]
    known = [[earlier[n] for n in group if n in earlier] for group in groups]
    sides = [bool(before) and all(before) for before in known]
    totals, held = Counter[int](), Counter[int]()
    free = defaultdict(list)
    for i, own in enumerate(holds):
        totals.update(own)
        held.update(own if sides[i] else ())
        for one in () if known[i] else own:
            free[one].append(i)
    for one in sorted(totals, key=lambda c: (c == BACKGROUND, totals[c])) if share else ():
        # First the groups that bring the class nearer to its share, then any that gives it some.
        for i in free[one]:
            nearer = held[one] + holds[i][one] / 2 <= share * totals[one]
            if nearer and not sides[i] and _spares(holds[i], held, totals):
                sides[i] = True
                held.update(holds[i])
        for i in sorted(free[one], key=lambda i: holds[i].total()):
            if not held[one] and one != BACKGROUND and _spares(holds[i], held, totals):
                sides[i] = True
                held.update(holds[i])
    return {n: side for group, side in zip(groups, sides, strict=True) for n in group}


def _spares(group: Counter[int], held: Counter[int], totals: Counter[int]) -> bool:
    """Tell whether every class would still have a photo to train on."""
    return all(held[one] + count < totals[one] for one, count in group.items())
