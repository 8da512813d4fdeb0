import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from mil.datasets import BENCHMARKS, _benchmarks, load_benchmark, read_bags
from mil.datasets._read import read_set
from tests.helpers import free_port

CLEAN = "1,1,0.5,2\n1,1,1.5,3\n0,2,-1,4\n0,3,0,1250.5\n"
EXPECTED = [[[0.5, 2], [1.5, 3]], [[-1, 4]], [[0, 1250.5]]], [1, 0, 0]
SAVED = {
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


@pytest.mark.parametrize("form", SAVED)
def test_csv_is_read_as_people_save_it(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_read(tmp_path, encoding):
    assert read(tmp_path, SAVED["german"], encoding=encoding) == EXPECTED


def test_a_table_from_r_has_no_title_over_its_row_numbers(tmp_path):
    text = '"bag" "label" "f" "g"\n"1" "a" 1 0.5 2\n"2" "a" 1 0.7 3\n"3" "b" 0 0.1 4'
    with pytest.warns(UserWarning, match="column 1"):
        assert read(tmp_path, text) == ([[[0.5, 2], [0.7, 3]], [[0.1, 4]]], [1, 0])


def test_bag_names_that_nearly_agree_are_remarked_on(tmp_path):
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
        (CLEAN + "0,3,2", "line 5: '' in column 4"),
        (CLEAN + "0,3,2,2,2", "line 5: it has more cells"),
        (CLEAN.replace("0.5", "oops"), "line 1: 'oops' in column 3"),
        ("1;1;1,234\n0;2;5", "line 1: '1,234' may have decimals or thousands"),
        ("cat,1,2\ndog,2,3", "line 1: which of the labels"),
        ("1,0,5,1\n2,1,5,0\n3,1,6,1", "label may be in column 2 or 4"),
        ("1,1,2\n?,2,3", "line 2: the label is missing"),
        ("", "expected rows"),
    ],
)
def test_faults_name_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"bags.csv: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "file",
    [
        "c45/clean1.data",
        "c45/clean1.names",
        "andrews/musk1norm.svm",
        "arff/musk1.arff",
        "prtools/musk1.mat",
        "../benchmarks/musk1norm_matlab.mat",
    ],
)
def test_every_copy_of_musk1_gives_the_same_bags(shared_data, file):
    def standard(path):
        """Some copies hold z-scores, and they list the bags in different orders."""
        bags, y = read_bags(shared_data / "mil" / "formats" / path)
        x = np.vstack(bags)
        scaled = [
            ((bag - x.mean(axis=0)) / x.std(axis=0), label)
            for bag, label in zip(bags, y, strict=True)
        ]
        scaled.sort(key=lambda pair: pair[0].sum())
        return np.vstack([bag for bag, _ in scaled]), [(len(bag), label) for bag, label in scaled]

    (x, bags), (expected_x, expected_bags) = standard(file), standard("csv/musk1.csv")
    assert bags == expected_bags
    assert (len(bags), sum(label for _, label in bags), x.shape) == (92, 47, (476, 166))
    np.testing.assert_allclose(x, expected_x, atol=1e-4)


@pytest.mark.parametrize(
    ("file", "facts"),
    [("arff/eastWest.arff", (20, 10, (213, 24))), ("prtools/tiger.mat", (200, 100, (1220, 230)))],
)
def test_other_real_files(shared_data, file, facts):
    bags, y = read_bags(shared_data / "mil" / "formats" / file)
    assert (len(bags), y.sum(), np.vstack(bags).shape) == facts


@pytest.mark.parametrize("name", BENCHMARKS)
@pytest.mark.slow
def test_the_twelve_sets_load_from_a_named_folder(shared_data, name):
    bags, y = load_benchmark(name, shared_data / "mil" / "benchmarks")
    text = name.startswith("tst")
    counts = {"musk1": [45, 47], "musk2": [63, 39]}.get(name, [200, 200] if text else [100, 100])
    assert np.bincount(y).tolist() == counts
    assert sparse.issparse(bags[0]) == text


@pytest.fixture
def served(tmp_path, monkeypatch):
    (tmp_path / "set.csv").write_text(CLEAN)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    source = {
        "file": "set.csv",
        "url": f"http://127.0.0.1:{server.server_port}/set.csv",
        "sha256": hashlib.sha256((tmp_path / "set.csv").read_bytes()).hexdigest(),
    }
    monkeypatch.setitem(_benchmarks.SOURCES, "musk1", source)
    monkeypatch.setenv("LCBIR_CACHE", str(tmp_path / "cache"))
    yield source
    server.shutdown()
    server.server_close()


def test_a_set_is_downloaded_once(served, tmp_path):
    assert load_benchmark("musk1")[1].tolist() == EXPECTED[1]
    (tmp_path / "set.csv").unlink()
    assert load_benchmark("musk1")[1].tolist() == EXPECTED[1]


def test_a_bad_checksum_is_refused(served, tmp_path):
    (tmp_path / "set.csv").write_text(CLEAN + CLEAN)
    with pytest.raises(ValueError, match="wrong checksum"):
        load_benchmark("musk1")
    with pytest.raises(ValueError, match="not the published file"):
        load_benchmark("musk1", tmp_path)


def test_no_network_names_the_way_out(served):
    served["url"] = f"http://127.0.0.1:{free_port()}/set.csv"
    with pytest.raises(ValueError, match=r"failed: .*name the folder"):
        load_benchmark("musk1")


def from_text(tmp_path, text, encoding="utf-8", **options):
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
    ],
)
def test_no_label_becomes_a_feature_and_nothing_goes_unsaid(tmp_path, text, features, y, named):
    found = from_text(tmp_path, text)
    assert (np.vstack(found.bags).ravel().tolist(), found.y.tolist()) == (features, y)
    assert [named in note for note in found.notes] == [True] * bool(named)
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
        from_text(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("猫", "utf-8"), ("猫", "utf-16"), ("ÉTÉ", "cp1252"), ("ÉTÉ", "utf-8-sig")],
)
def test_short_files_keep_their_letters(tmp_path, name, encoding):
    text = "bag,label,f/" + f"{name},1,2/" * 10 + "b,0,3"
    assert from_text(tmp_path, text, encoding).ids == [name, "b"]


@pytest.mark.parametrize("layout", ["column", "row", "turned", "pairs"])
def test_a_matlab_cell_array(tmp_path, layout):
    bags, cells = [np.arange(3.0 * n).reshape(n, 3) for n in (2, 1, 4)], np.empty((3, 2), object)
    for row, bag, label in zip(cells, bags, (1, -1, 1), strict=True):
        row[0], row[1] = bag.T if layout == "turned" else bag, label
    own = {"bags": cells[:, :1].T if layout == "row" else cells[:, :1], "labels": [1, -1, 1]}
    savemat(tmp_path / "a.mat", {"data": cells} if layout == "pairs" else own)
    found = read_set(tmp_path / "a.mat")
    assert ([b.tolist() for b in found.bags], found.y.tolist()) == (
        [bag.tolist() for bag in bags],
        [1, 0, 1],
    )


def test_a_feature_that_gives_the_label_away_is_named(tmp_path):
    rows = (f"b{i // 2},{i // 2 % 2},{i},{int(i % 4 == 3)},{i % 2}" for i in range(20))
    (note,) = from_text(tmp_path, "/".join(["bag,label,f,g,h", *rows])).notes
    assert "feature 2 of 3" in note
