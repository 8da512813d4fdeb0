"""The field's own text formats: UCI C4.5, relational ARFF and Andrews's .svm."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from mil.datasets._instances import FormatError, Instances

ARFF_NAME = r"""('[^']*'|"[^"]*"|[^\s,'"][^,]*?)"""
ARFF_ROW = re.compile(rf"""{ARFF_NAME}\s*,\s*(['"])(.*)\2\s*,\s*{ARFF_NAME}\s*(,\s*\{{.*\}})?""")


def read_c45(lines: Sequence[str]) -> Instances:
    """Read rows of: bag, instance name, features, label."""
    rows = [(n, line.split(",")) for n, line in _content(lines, "|")]
    if short := [n for n, cells in rows if len(cells) < 4]:
        raise FormatError(f"line {short[0]}: expected bag, instance, features, label; add commas.")
    return _table([(n, c[0].strip(), c[-1].strip(" ."), c[2:-1]) for n, c in rows])


def read_arff(lines: Sequence[str]) -> Instances:
    """Read rows of: bag, "instances separated by \\n", label, and perhaps a weight to ignore."""
    content = list(_content(lines, "%"))
    start = next((i for i, (_, line) in enumerate(content) if line.lower() == "@data"), 0)
    if not any(re.match(r"@attribute\s.*\srelational", line, re.I) for _, line in content[:start]):
        raise FormatError("expected a relational attribute and then @data: save it as a MIL ARFF.")
    rows = []
    for n, line in content[start + 1 :]:
        if not (row := ARFF_ROW.fullmatch(line)):
            raise FormatError(f'line {n}: expected bag,"instances",label: check its quotes.')
        bag, label = row[1].strip("'\""), row[4].strip("'\"")
        instances = [text.strip(", ") for text in row[3].split("\\n") if text.strip()]
        rows += [(n, bag, label, text.split(",")) for text in instances or [""]]
    return _table(rows)


def read_svm(lines: Sequence[str]) -> Instances:
    """Read rows of: instance:bag:label index:value ..., with indices from 1."""
    numbers, bags, labels, cells = [], [], [], []
    for row, (n, line) in enumerate(_content(lines, "#")):
        try:
            head, *pairs = line.partition("#")[0].split()
            _, bag, label = head.split(":")
            found = [(row, int(i) - 1, float(value)) for i, value in (p.split(":") for p in pairs)]
            if not all(0 <= column < 2**31 - 1 for _, column, _ in found):
                raise ValueError
        except ValueError:
            raise FormatError(
                f"line {n}: expected instance:bag:label index:value ..., with indices from 1."
            ) from None
        numbers.append(n)
        bags.append(bag)
        labels.append(label)
        cells += found
    rows, columns, values = np.array(cells).reshape(-1, 3).T
    shape = len(bags), int(columns.max(initial=-1)) + 1
    features = sparse.csr_matrix((values, (rows.astype(int), columns.astype(int))), shape)
    return Instances(features, bags, labels, numbers)


def _content(lines: Sequence[str], comment: str) -> Iterator[tuple[int, str]]:
    stripped = enumerate((line.strip() for line in lines), 1)
    return ((n, line) for n, line in stripped if line and not line.startswith(comment))


def _table(rows: Sequence[tuple[int, str, str, list[str]]]) -> Instances:
    """Take (line, bag, label, features as text) for each instance."""
    features = np.empty((len(rows), len(rows[0][3]) if rows else 0))
    for values, (n, _, _, cells) in zip(features, rows, strict=True):
        if len(cells) != len(values):
            raise FormatError(
                f"line {n}: an instance has {len(cells)} features, expected {len(values)}: give "
                "every instance the same features."
            )
        try:
            values[:] = [float(cell) for cell in cells]
        except ValueError as error:
            raise FormatError(f"line {n}: {error}: every feature must be a number.") from None
    return Instances(features, [r[1] for r in rows], [r[2] for r in rows], [r[0] for r in rows])
