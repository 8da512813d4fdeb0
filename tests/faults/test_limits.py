"""A file past its limit is refused at once, with the limit named."""

import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from lcbir import LcbirError
from lcbir._exchange.labels import read_labelled_photos
from mil.datasets import read_bags
from tests.helpers import discs, paint_folder


def make_sparse(path, megabytes):
    with path.open("wb") as file:
        file.truncate(megabytes * 2**20)
    return path


def test_a_huge_table_or_file_of_labels_is_not_read(paintings, tmp_path):
    huge = make_sparse(tmp_path / "huge.csv", 900)
    with pytest.raises(LcbirError, match="over the limit of 256 MB"):
        paintings.search("new").import_marks(huge)
    with pytest.raises(ValueError, match="over the limit of 256 MB"):
        read_bags(huge)
    with pytest.raises(LcbirError, match="over the limit of 512 MB"):
        read_labelled_photos(make_sparse(paint_folder(tmp_path / "set", 1) / "labels.json", 900))


@pytest.mark.parametrize(("piece", "count"), [(b"a\n", 2_000_001), (b",", 40_000_001)])
def test_a_table_of_too_many_lines_or_cells_is_not_parsed(paintings, tmp_path, piece, count):
    (tmp_path / "marks.csv").write_bytes(piece * count)
    with pytest.raises(LcbirError, match=f"over the limit of {count - 1:,}"):
        paintings.search("new").import_marks(tmp_path / "marks.csv")


@pytest.mark.parametrize("names", [["search.json"], ["photos/a", "photos/b"]])
def test_a_saved_search_is_not_inflated(paintings, tmp_path, names):
    path = tmp_path / "small.lcbir"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in names:
            archive.writestr(name, bytes(140 * 2**20 // len(names)))
    with pytest.raises(LcbirError, match=r"too large .* over the limit of 1\d\d MB"):
        paintings.load_search(path)


def test_a_huge_sidecar_is_neither_read_nor_replaced(indexed, tmp_path):
    folder = paint_folder(tmp_path / "photos", 7)
    sidecar = make_sparse(folder / "000-disc.png.xmp", 900)
    report = discs(indexed("beside a huge sidecar", "classic", folder), folder).tag()
    assert (report.tagged, sidecar.stat().st_size) == (2, 900 * 2**20)
    assert "over the limit of 32 MB" in report.skipped[0][1]


def test_a_matlab_file_is_not_inflated(tmp_path, monkeypatch):
    monkeypatch.setattr("mil.datasets._matlab.MAX_UNPACKED_BYTES", 2**20)
    savemat(tmp_path / "a.mat", {"y": [1], "bags": {"x": np.zeros(2**18)}}, do_compression=True)
    with pytest.raises(ValueError, match="unpacks to more than the limit of 1 MB"):
        read_bags(tmp_path / "a.mat")
