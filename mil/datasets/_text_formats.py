"""The field's own text formats: UCI C4.5, relational ARFF and Andrews's .svm."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mil.datasets._errors import FormatError
from mil.datasets._instances import Instances

ARFF_VALUE = r"""'[^']*'|"[^"]*"|[^\s,'"][^,]*?"""
ARFF_ROW = re.compile(
    rf"""(?P<bag>{ARFF_VALUE}) \s*,\s*
    (?P<quote>['"]) (?P<instances>.*) (?P=quote) \s*,\s*
    (?P<label>{ARFF_VALUE}) \s*
    (?P<weight>,\s*\{{.*\}})?""",
    re.VERBOSE,
)
ARFF_RELATIONAL_ATTRIBUTE = re.compile(r"@attribute\s.*\srelational", re.IGNORECASE)
# The largest 32-bit index of a sparse matrix.
MAX_FEATURE_INDEX = 2**31 - 1


class TextInstance(NamedTuple):
    """One instance of a dense format, before its features are parsed."""

    line: int
    bag_id: str
    label: str
    features: list[str]


def read_c45(lines: Sequence[str]) -> Instances:
    """Read lines of: bag, instance name, features, label."""
    instances = []
    for number, line in _skip_comments(lines, "|"):
        cells = line.split(",")
        if len(cells) < 4:
            raise FormatError(
                f"line {number}: expected bag, instance, features, label; add commas."
            )
        bag_id, _, *features, label = cells
        instances.append(TextInstance(number, bag_id.strip(), label.strip(" ."), features))
    return _parse_features(instances)


def read_arff(lines: Sequence[str]) -> Instances:
    """Read lines of: bag, "instances separated by \\n", label, and perhaps a weight to ignore."""
    content = list(_skip_comments(lines, "%"))
    data_start = next((i for i, (_, line) in enumerate(content) if line.lower() == "@data"), 0)
    if not any(ARFF_RELATIONAL_ATTRIBUTE.match(line) for _, line in content[:data_start]):
        raise FormatError("expected a relational attribute and then @data: save it as a MIL ARFF.")
    instances = []
    for number, line in content[data_start + 1 :]:
        row = ARFF_ROW.fullmatch(line)
        if not row:
            raise FormatError(f'line {number}: expected bag,"instances",label: check its quotes.')
        bag_id = row["bag"].strip("'\"")
        label = row["label"].strip("'\"")
        texts = [text.strip(", ") for text in row["instances"].split("\\n") if text.strip()]
        # An empty bag gets one empty instance, so that it is refused and not lost.
        for text in texts or [""]:
            instances.append(TextInstance(number, bag_id, label, text.split(",")))
    return _parse_features(instances)


def read_svm(lines: Sequence[str]) -> Instances:
    """Read lines of: instance:bag:label index:value ..., with indices from 1."""
    line_numbers = []
    bag_ids = []
    labels = []
    entries = []
    for row, (number, line) in enumerate(_skip_comments(lines, "#")):
        try:
            head, *pairs = line.partition("#")[0].split()
            _, bag_id, label = head.split(":")
            entries += [(row, *_parse_svm_pair(pair)) for pair in pairs]
        except ValueError:
            raise FormatError(
                f"line {number}: expected instance:bag:label index:value ..., with indices from 1."
            ) from None
        line_numbers.append(number)
        bag_ids.append(bag_id)
        labels.append(label)
    rows, columns, values = np.array(entries).reshape(-1, 3).T
    shape = (len(bag_ids), int(columns.max(initial=-1)) + 1)
    features = sparse.csr_matrix((values, (rows.astype(int), columns.astype(int))), shape)
    return Instances(features, bag_ids, labels, line_numbers)


def _parse_svm_pair(pair: str) -> tuple[int, float]:
    """Return the column, from 0, and the value of "index:value", or raise `ValueError`."""
    index, value = pair.split(":")
    if not 1 <= int(index) <= MAX_FEATURE_INDEX:
        raise ValueError(f"the index {index} is out of range")
    return int(index) - 1, float(value)


def _skip_comments(lines: Sequence[str], comment_prefix: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped text of each line that is not blank or a comment."""
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if text and not text.startswith(comment_prefix):
            yield number, text


def _parse_features(instances: Sequence[TextInstance]) -> Instances:
    """Convert the instances' features from text to one dense matrix."""
    n_features = len(instances[0].features) if instances else 0
    features = np.empty((len(instances), n_features))
    for row, instance in enumerate(instances):
        if len(instance.features) != n_features:
            raise FormatError(
                f"line {instance.line}: an instance has {len(instance.features)} features, "
                f"expected {n_features}: give every instance the same features."
            )
        try:
            features[row] = [float(cell) for cell in instance.features]
        except ValueError as error:
            raise FormatError(
                f"line {instance.line}: {error}: every feature must be a number."
            ) from None
    return Instances(
        features,
        bag_ids=[instance.bag_id for instance in instances],
        labels=[instance.label for instance in instances],
        positions=[instance.line for instance in instances],
    )
