"""Which columns of a table are the bag, the label and the features.

Column names are compared in the form that `normalize_name` gives them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from mil.datasets._csv import CsvRow
from mil.datasets._errors import FormatError
from mil.datasets._labels import normalize_label
from mil.datasets._numbers import is_number

BAG_LABEL_NAMES = frozenset({"baglabel", "baglabels", "bagclass"})
LABEL_NAMES = BAG_LABEL_NAMES | {"label", "labels", "class", "target"}
INSTANCE_LABEL_NAME = re.compile(r"(inst(ance)?|patch)(label|class|target)s?|yinst(ance)?")
BAG_NAMES = frozenset({"bag", "bags", "bagid", "bagids", "bagname", "molecule", "moleculename"})
# These would give the answer away, or say only how the set was once split.
LABEL_OR_SPLIT_NAME = re.compile(
    r".*labels?|(cv|k|test)?folds?(id|\d+)?|split|subset|partition|is(train|test)"
)
INSTANCE_ID_NAMES = frozenset(
    {"id", "unnamed0", "instance", "instanceid", "instancename", "conformationname"}
)
# These number the rows in some files, and are measurements in others.
ROW_NUMBER_NAMES = frozenset({"index", "row"})
# These are read as features, with a note, since they may only group the bags.
GROUP_NAMES = frozenset({"patientid", "subjectid", "group"})
# These hold free text, unless they hold numbers.
COMMENT_NAME = re.compile(r"(comment|note|remark|description)s?")
FRACTIONAL_NUMBER = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*")
NUMBER_WITH_UNIT = re.compile(r"\W{0,2}\d[\d.,]*\s*[^\d_]+[23]?")


class KeyColumns(NamedTuple):
    """The positions of the label column and the bag column."""

    label: int
    bag: int


class ColumnRoles:
    """The role of each column of a table, inferred from its name or else from its values.

    `label_column` and `bag_column` are the user's choices, as a name or a position, or None.

    Attributes
    ----------
    labels, bag_ids : sequence of str
        The label and the bag of each row.
    has_instance_labels : bool
        Whether each label is that of its instance, and not of its bag.
    feature_columns : list of int
        The positions of the features.
    """

    def __init__(
        self,
        header: Sequence[str] | None,
        rows: Sequence[CsvRow],
        label_column: str | int | None,
        bag_column: str | int | None,
    ) -> None:
        self._header = header or ()
        self._names = [normalize_name(name) for name in self._header]
        self._columns = list(zip(*(row.cells for row in rows), strict=True))

        known_label = self._find_label_column(label_column)
        known_bag = self._find_bag_column(bag_column)
        keys = self._infer_key_columns(known_label, known_bag, rows[0].line)
        self._guessed_bag_column = keys.bag if known_bag is None else None
        self.labels = self._columns[keys.label]
        self.bag_ids = self._columns[keys.bag]
        self.has_instance_labels = bool(INSTANCE_LABEL_NAME.fullmatch(self._get_name(keys.label)))

        others = [column for column in range(len(self._columns)) if column not in keys]
        self.feature_columns = [column for column in others if self._is_feature(column)]
        self._ignored_columns = sorted(set(others) - set(self.feature_columns))

    def format_title(self, column: int) -> str:
        """Return what messages call a column: its quoted name, or else its number from 1."""
        return repr(self._header[column]) if self._get_name(column) else str(column + 1)

    def make_notes(self) -> Iterator[str]:
        """Yield a note on the columns that were left out, and on each doubtful choice."""
        bag = self._guessed_bag_column
        if bag is not None and any(map(FRACTIONAL_NUMBER.fullmatch, self.bag_ids)):
            yield (
                f"column {self.format_title(bag)} is read as the bag, but looks like a feature: "
                "add a column of bags, or name it."
            )
        if self._ignored_columns:
            titles = ", ".join(
                f"column {self.format_title(column)}" for column in self._ignored_columns
            )
            yield f"these look like ids, labels, folds or comments, and are no features: {titles}."
        for column in self.feature_columns:
            if self._may_be_row_numbers(column) or self._get_name(column) in GROUP_NAMES:
                title = self.format_title(column)
                yield f"column {title} is read as a feature: remove it if it is none."

    def _get_name(self, column: int) -> str:
        return self._names[column] if self._names else ""

    def _find_label_column(self, chosen: str | int | None) -> int | None:
        """Return the column that the user chose, or that the header calls the label."""
        if chosen is not None:
            return self._find_chosen_column(chosen)
        instance_label_names = set(filter(INSTANCE_LABEL_NAME.fullmatch, self._names))
        other_label_names = {
            name
            for name in set(self._names) - instance_label_names
            if (name.endswith("label") or name == "y") and self._has_two_values(name)
        }
        for names in (BAG_LABEL_NAMES, LABEL_NAMES, other_label_names, instance_label_names):
            column = self._find_named_column(names)
            if column is not None:
                return column
        return None

    def _find_bag_column(self, chosen: str | int | None) -> int | None:
        """Return the column that the user chose, or that the header calls the bag."""
        if chosen is not None:
            return self._find_chosen_column(chosen)
        column = self._find_named_column(BAG_NAMES)
        if column is None and "id" in self._names:
            # Ids that repeat are those of bags, not of instances.
            id_column = self._names.index("id")
            return None if _are_distinct(self._columns[id_column]) else id_column
        return column

    def _find_named_column(self, names: Set[str]) -> int | None:
        """Return the only column that has one of `names`, if there is one."""
        columns = [column for column, name in enumerate(self._names) if name in names]
        if len(columns) > 1:
            rivals = " or ".join(self._names[column] for column in columns)
            raise FormatError(f"the header leaves open which column is meant, {rivals}: name it.")
        return columns[0] if columns else None

    def _find_chosen_column(self, chosen: str | int) -> int:
        """Return the column that a name or a position stands for."""
        width = len(self._columns)
        if isinstance(chosen, str) and normalize_name(chosen) in self._names:
            return self._names.index(normalize_name(chosen))
        if re.fullmatch(r"-?\d+", str(chosen)) and -width <= int(chosen) < width:
            return int(chosen) % width
        raise FormatError(
            f"there is no column {chosen!r}: use a name from the header, or a position from 0 to "
            f"{width - 1}."
        )

    def _infer_key_columns(self, label: int | None, bag: int | None, line: int) -> KeyColumns:
        """Fill in whichever of the two columns is unknown, by trying the usual layouts."""
        free = [
            column
            for column in range(len(self._columns))
            if column not in (label, bag)
            and not self._is_metadata(column)
            and not self._may_be_row_numbers(column)
        ]
        n_unknown = [label, bag].count(None)
        if (label is not None and label == bag) or len(free) <= n_unknown:
            raise FormatError("expected a label, a bag and features, each in a column of its own.")
        if label is not None:
            return KeyColumns(label, free[0] if bag is None else bag)

        if bag is None:
            layouts = [
                KeyColumns(label=free[0], bag=free[1]),
                KeyColumns(label=free[1], bag=free[0]),
                KeyColumns(label=free[-1], bag=free[0]),
            ]
        else:
            layouts = [KeyColumns(free[0], bag), KeyColumns(free[-1], bag)]
        consistent = [layout for layout in layouts if self._is_consistent(layout)]
        if not consistent:
            # Something is wrong; the likeliest layout gives the most useful message about it.
            likely = (keys for keys in layouts if len(set(self._columns[keys.label])) in (2, 3))
            return next(likely, layouts[0])
        is_commonest_layout = bag is None and consistent[0] == layouts[0]
        if len(consistent) > 1 and not is_commonest_layout:
            raise FormatError(
                f"line {line}: the label may be in column {consistent[0].label + 1} or "
                f"{consistent[1].label + 1}: add a header, or name the label column."
            )
        return consistent[0]

    def _is_consistent(self, keys: KeyColumns) -> bool:
        """Tell whether these columns give two labels, and only one to each bag."""
        labels = [normalize_label(cell) for cell in self._columns[keys.label]]
        bag_ids = self._columns[keys.bag]
        pairs = set(zip(labels, bag_ids, strict=True))
        return len(set(labels)) == 2 and len(pairs) == len(set(bag_ids))

    def _has_two_values(self, name: str) -> bool:
        cells = self._columns[self._names.index(name)]
        return len(set(map(normalize_label, cells))) == 2

    def _is_metadata(self, column: int) -> bool:
        """Tell whether a column's name says that it holds ids, labels or folds."""
        name = self._get_name(column)
        is_unnamed_index = bool(self._header) and column == 0 and not name
        return bool(
            is_unnamed_index
            or name in INSTANCE_ID_NAMES
            or name in LABEL_NAMES
            or INSTANCE_LABEL_NAME.fullmatch(name)
            or LABEL_OR_SPLIT_NAME.fullmatch(name)
        )

    def _may_be_row_numbers(self, column: int) -> bool:
        """Tell by a column's name. Beside one called "column", "row" is a coordinate."""
        has_coordinates = "col" in self._names or "column" in self._names
        return self._get_name(column) in ROW_NUMBER_NAMES and not has_coordinates

    def _is_feature(self, column: int) -> bool:
        cells = self._columns[column]
        if self._may_be_row_numbers(column) and _are_row_numbers(cells, self.bag_ids):
            return False
        if COMMENT_NAME.fullmatch(self._get_name(column)) and not any(map(is_number, cells)):
            return False
        return not self._is_metadata(column) and not _are_instance_names(cells)


def normalize_name(name: str) -> str:
    """Return a column's name in lower case, with only its letters and digits.

    >>> normalize_name("Bag_ID ")
    'bagid'
    """
    return re.sub(r"[\W_]", "", name.casefold())


def _are_row_numbers(cells: Sequence[str], bag_ids: Sequence[str]) -> bool:
    """Tell whether a column numbers the file's rows, or each bag's."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    bag_sizes = Counter(bag_ids)
    pairs = set(zip(bag_ids, numbers, strict=True))
    counts_within_bags = len(pairs) == len(cells) and all(
        number <= bag_sizes[bag_id] for bag_id, number in pairs
    )
    # The numbers of tables that were joined start again at 0 or 1.
    counts_up = len(set(cells)) > 2 and all(
        number in (0, 1, previous + 1) for previous, number in pairwise(numbers)
    )
    return counts_within_bags or counts_up or _are_distinct(cells)


def _are_instance_names(cells: Sequence[str]) -> bool:
    """Tell whether cells are all different, and none is a number, with a unit or without."""
    are_words = all(re.search(r"[^\W\d]", cell) and not is_number(cell) for cell in cells)
    return are_words and _are_distinct(cells) and not all(map(NUMBER_WITH_UNIT.fullmatch, cells))


def _are_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)
