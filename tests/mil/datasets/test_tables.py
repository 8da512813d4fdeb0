"""Bags from CSV tables, as people and spreadsheets save them."""

import numpy as np
import pytest

from mil.datasets import read_bags, read_set
from tests.mil.datasets.helpers import BAGS, CLEAN, LABELS

EXPECTED = (BAGS, LABELS)
SAVED_FORMS = {
    "clean": CLEAN,
    "header": "label,bag,a,b\n" + CLEAN,
    "numbered header": "0,1,2,3\n" + CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "german": "Export;;;\n\nKlasse;Tüte;a;b\n1;1;0,5;2\n1;1;1,5;3\n;;;\n0;2;-1;4\n0;3;0;1.250,5\n",
    "words, out of order": "bag,a,b,class\n"
    "p,0.5,2,musk\nq,-1,4,non-musk\np,1.5,3,Musk\nr,0,1250.5,non-musk",
    "a label like a title": "target,p,0.5,2\ntarget,p,1.5,3\nno,q,-1,4\nno,r,0,1250.5",
    "bag first": "p,yes,0.5,2\np,yes,1.5,3\nq,no,-1,4\nr,no,0,1250.5",
    "label last": "7,0.5,2,1\n7,1.5,3,1\n8,-1,4,-1\n9,0,1250.5,-1",
    "row numbers": ",label,bag,a,b\n"
    + "".join(f"{i},{row}\n" for i, row in enumerate(CLEAN.split())),
}


def read(tmp_path, text, name="bags.csv", encoding="utf-8", **options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    bags, y = read_bags(tmp_path / name, **options)
    return [bag.tolist() for bag in bags], y.tolist()


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_csv_is_read_as_people_save_it(tmp_path, form):
    assert read(tmp_path, SAVED_FORMS[form]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_read(tmp_path, encoding):
    assert read(tmp_path, SAVED_FORMS["german"], encoding=encoding) == EXPECTED


def test_a_table_from_r_has_no_title_over_its_row_numbers(tmp_path):
    text = '"bag" "label" "f" "g"\n"1" "a" 1 0.5 2\n"2" "a" 1 0.7 3\n"3" "b" 0 0.1 4'
    with pytest.warns(UserWarning, match="column 1"):
        assert read(tmp_path, text) == ([[[0.5, 2], [0.7, 3]], [[0.1, 4]]], [1, 0])


def test_bag_names_that_nearly_agree_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="'alpha' and 'Alpha' are read as two bags"):
        assert len(read(tmp_path, "1,alpha,2\n1,Alpha,3\n0,beta,4")[0]) == 3


def test_columns_and_the_positive_label_can_be_named(tmp_path):
    text = "a,pet,b,home\n0.5,cat,2,p\n1.5,cat,3,p\n-1,dog,4,q\n0,dog,1250.5,r"
    assert read(tmp_path, text, label_column="pet", bag_column=3, positive="cat") == EXPECTED


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_the_decimal_mark_can_be_named(tmp_path, decimal, value):
    assert read(tmp_path, "1;1;1,234\n0;2;5", decimal=decimal)[0][0] == [[value]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "0,1,2,2", "line 5: bag '1' has the label '0', but '1' at line 1"),
        (CLEAN + "2,4,2,2", "line 5: '2' is a third label"),
        (CLEAN + "0,3,,2", "line 5: '' in column 3 is not a number"),
        (CLEAN * 3 + "0,3,2,12\0", "line 13: .* in column 4 is not a number"),
        (CLEAN + "0,3,2", "line 5: '' in column 4"),
        (CLEAN + "0,3,2,2,2", "line 5: it has more cells"),
        (CLEAN.replace("0.5", "oops"), "line 1: 'oops' in column 3"),
        ("1;1;1,234\n0;2;5", "line 1: '1,234' may have decimals or thousands"),
        ("cat,1,2\ndog,2,3", "line 1: which of the labels"),
        ("1,0,5,1\n2,1,5,0\n3,1,6,1", "label may be in column 2 or 4"),
        ("1,1,2\n?,2,3", "line 2: the label is missing"),
        ("", "there is no data: expected rows"),
        ("bag,label,size\n", "there is no data"),
        ("1:1:2\n0:2:3", "check the delimiter"),
    ],
)
def test_faults_name_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"bags.csv: .*{message}"):
        read(tmp_path, text)


def read_slashed(tmp_path, text, encoding="utf-8", **options):
    """Read a table whose lines are separated by slashes."""
    (tmp_path / "bags.csv").write_text(text.replace("/", "\n"), encoding)
    return read_set(tmp_path / "bags.csv", **options)


@pytest.mark.parametrize(
    ("text", "features", "y", "named"),
    [
        ("bag,bag_label,instance_label,f/a,1,1,5/a,1,0,6/b,0,0,7", [5, 6, 7], [1, 0], "instance_"),
        ("bag,label,Fold,f,split/a,1,1,5,0/b,0,2,7,1", [5, 7], [1, 0], "'Fold', column 'split'"),
        ("bag,bag_label,label,f/a,1,1,5/a,1,0,6/b,0,0,7", [5, 6, 7], [1, 0], "'label'"),
        ("f,bag,Instance label/5,a,0/6,a,1/7,b,0", [5, 6, 7], [1, 0], None),
        ("bag,label,row,col/a,1,10,2/b,0,10,3", [10, 2, 10, 3], [1, 0], None),
        ("bag,label,row,col/a,1,1,2/b,0,2,3", [1, 2, 2, 3], [1, 0], None),
        ("bag,label,index,f/a,1,1.3,2/b,0,1.5,3", [1.3, 2, 1.5, 3], [1, 0], "as a feature"),
        ("bag,label,row,f/a,1,0,5/a,1,1,6/b,0,0,7", [5, 6, 7], [1, 0], "'row'"),
        ("slide,slide_label,f,sex/a,1,5,0/b,0,7,1", [5, 0, 7, 1], [1, 0], None),
        ("bag,y,instance_label,f/a,1,0,5/b,0,0,7", [5, 7], [1, 0], "instance_label"),
        ("bag,y,instance_y,f/a,1,3,5/b,0,4,7", [3, 5, 4, 7], [1, 0], None),
        ("bag,label,colour,f/a,1,red,5/b,0,blue,7", [5, 7], [1, 0], "'colour'"),
        ("bag,label,f,g,h/a,1,1,2,3/b,0,4,5,6/c,,,,", [1, 2, 3, 4, 5, 6], [1, 0], "line 4"),
        ("bag,label,f,Remarks/a,1,5,checked/a,1,6,/b,0,7,checked", [5, 6, 7], [1, 0], "'Remarks'"),
        ("bag,label,note/a,1,5/b,0,7", [5, 7], [1, 0], None),
        ("label,size,f/1,0.5,5/0,1.5,7", [5, 7], [1, 0], "'size' is read as the bag"),
    ],
)
def test_no_label_becomes_a_feature_and_what_is_left_out_is_named(
    tmp_path, text, features, y, named
):
    bag_set = read_slashed(tmp_path, text)
    assert (np.vstack(bag_set.bags).ravel().tolist(), bag_set.y.tolist()) == (features, y)
    assert [named in note for note in bag_set.notes] == ([True] if named else [])
    if named:
        with pytest.warns(UserWarning, match=named):
            read_bags(tmp_path / "bags.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bag;label;size;f/a;1;5 µm;2/b;0;6 µm;3", "'5 µm' in column 'size'"),
        ("bag,label,f1,f2,f3/a,1,1,2,3/b,0,1,2,3/c,1,,,", "line 4"),
        ("bag,label,f1,f2,f3/a,yes,1,2,3/b,no,1,2,3/c,yes", "line 4"),
        ('bag,label,f,g/a,1,1,2/"b,0,1,2/c,1,1,2/d",0,1,2', "line 3: a quote"),
    ],
)
def test_what_would_be_lost_gets_a_message(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_slashed(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("猫", "utf-8"), ("猫", "utf-16"), ("ÉTÉ", "cp1252"), ("ÉTÉ", "utf-8-sig")],
)
def test_short_files_keep_their_letters(tmp_path, name, encoding):
    text = "bag,label,f/" + f"{name},1,2/" * 10 + "b,0,3"
    assert read_slashed(tmp_path, text, encoding).ids == [name, "b"]


def test_a_feature_that_gives_the_label_away_is_named(tmp_path):
    rows = (f"b{i // 2},{i // 2 % 2},{i},{int(i % 4 == 3)},{i % 2}" for i in range(20))
    (note,) = read_slashed(tmp_path, "/".join(["bag,label,f,g,h", *rows])).notes
    assert "feature 2 of 3" in note
