"""The CSV reader that bags, labels and marks share."""

import pytest

from mil.datasets import FormatError, read_csv


def read_named_table(data):
    """Return the line and the cells of each row under a header that has the column name."""
    table = read_csv(data, is_header=lambda row: "name" in row.cells)
    return [(row.line, table.cells_by_column(row)) for row in table.rows]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_rows_keep_their_line_numbers_under_a_title(delimiter, encoding, newline):
    text = 'Seen in "May, 2021\n\nName,Nest Site\nété, wall\n,\nName,Nest Site\nwren\n'
    data = text.replace(",", delimiter).replace("\n", newline).encode(encoding)
    assert read_named_table(data) == [
        (4, {"name": "été", "nest_site": "wall"}),
        (7, {"name": "wren", "nest_site": ""}),
    ]


def test_a_quoted_cell_may_hold_delimiters_and_line_breaks():
    assert read_named_table(b'name,note\nwren,"a, b\nc, d, e"\ntit,f\x0bg\n') == [
        (2, {"name": "wren", "note": "a, b\nc, d, e"}),
        (4, {"name": "tit", "note": "f\x0bg"}),
    ]


@pytest.mark.parametrize("last_row", [b"tit,b", b'tit,"b"'])
def test_an_open_quote_is_reported_at_its_line(last_row):
    with pytest.raises(FormatError, match="line 2: a quote is left open"):
        read_named_table(b'name,note\nwren,"a\n' + last_row)


def test_without_the_header_each_line_is_one_cell():
    table = read_csv(b'one, two\n\n"three"\n', is_header=lambda row: False)
    assert [(row.line, row.cells) for row in table.rows] == [(1, ["one, two"]), (3, ["three"])]
    assert table.columns == []


def test_decimal_commas_are_not_taken_for_the_delimiter():
    table = read_csv(b"a;0,5;1,5\nb;2,5;3,5\n")
    assert [row.cells for row in table.rows] == [["a", "0,5", "1,5"], ["b", "2,5", "3,5"]]


def test_a_workbook_is_refused():
    with pytest.raises(FormatError, match="not text: save it as CSV"):
        read_csv(b"PK\3\4name,mark")
