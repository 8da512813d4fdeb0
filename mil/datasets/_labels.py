"""The spellings of labels, and which of two labels is the positive one."""

import re
from collections.abc import Sequence

POSITIVE_LABELS = frozenset(
    "1 + yes y true t positive pos relevant active present ja oui wahr vrai".split()
)
NEGATIVE_LABELS = frozenset(
    "0 -1 - no n false f negative neg irrelevant inactive absent nein non falsch faux".split()
)
MISSING_LABELS = frozenset({"", "?", "na", "n/a", "nan"})


def normalize_label(label: str) -> str:
    """Return one spelling for all labels that mean the same.

    >>> [normalize_label(label) for label in ("+1.0", "1.", "-1,00", " Musk ")]
    ['1', '1', '-1', 'musk']
    """
    label = label.strip().casefold().replace("\u2212", "-")
    integer = re.fullmatch(r"\+?(-?\d{1,18})([.,]0*)?(e\+?0+)?", label)
    return str(int(integer[1])) if integer else label


def is_negative_label(label: str) -> bool:
    """Tell whether a normalised label says no, as "false" and "non-musk" do."""
    return label in NEGATIVE_LABELS or re.match(r"(non|not|no)[-_ ]", label) is not None


def find_positive_labels(classes: Sequence[str]) -> list[str]:
    """Return those of one or two normalised labels that may be the positive one.

    >>> find_positive_labels(["2", "1"]), find_positive_labels(["musk", "non-musk"])
    (['2'], ['musk'])
    >>> find_positive_labels(["cat", "dog"])
    []
    """
    if len(classes) == 2 and all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in classes):
        return [max(classes, key=float)]
    if any(map(is_negative_label, classes)):
        return [label for label in classes if not is_negative_label(label)]
    return [label for label in classes if label in POSITIVE_LABELS]
