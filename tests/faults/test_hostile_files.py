"""Damaged and oversized files: each is read or refused with a reason."""

import io
import resource
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from lcbir import Collection
from lcbir._ingest import zips
from mil.datasets import read_bags
from tests.helpers import encoded, lcbir_process, mutants, painting, zipped
from tests.pictures import of_every_kind


def test_mutated_images(tmp_path, monkeypatch):
    monkeypatch.setenv("LCBIR_MAX_PIXELS", "4000000")
    (folder := tmp_path / "photos").mkdir()
    for kind, valid in of_every_kind().items():
        for i, data in enumerate(mutants(valid, 20)):
            (folder / f"{i}.{kind}.png").write_bytes(data)
    report = Collection.named("c", "classic").add([folder])
    assert report.added + report.duplicates + len(report.skipped) == 320
    assert report.added > 0
    assert all(reason for _, reason in report.skipped)


def test_mutated_zips(tmp_path):
    valid = zipped(tmp_path / "valid.zip", {"a/é.png": 0, "b.png": 1}).read_bytes()
    paths = [tmp_path / f"{i}.zip" for i in range(400)]
    for path, data in zip(paths, mutants(valid, 400), strict=True):
        path.write_bytes(data)
    report = Collection.named("c", "classic").add(paths)
    assert report.added == 2
    assert len(report.skipped) > 100


def make_matlab_file():
    variables = {
        "features": sparse.csc_matrix(np.eye(3)),
        "bag_ids": [1, 1, 2],
        "labels": [1, 1, -1],
    }
    savemat(file := io.BytesIO(), variables)
    return b"MATLAB 5.0 MAT-file".ljust(116) + file.getvalue()[116:]  # the header holds the time


@pytest.mark.parametrize(
    ("kind", "valid"),
    [
        ("csv", b"label;bag;a;b\n1;p;0,5;2\n1;p;1;3\n0;q;-1;4\n"),
        ("data", b"p,p1,0.5,2,1.\np,p2,1,3,1.\nq,q1,-1,4,0.\n"),
        ("svm", b"# bags\n0:0:1 1:0.5 2:2\n1:0:1 2:3\n2:1:-1 1:4\n"),
        ("arff", b"@attribute bag relational\n@data\np,'0.5,2\\n1,3',1\nq,\"-1,4\",0,{2}\n"),
        pytest.param("mat", make_matlab_file(), marks=pytest.mark.slow),  # read in a process
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mutated_bag_files(tmp_path, kind, valid):
    path, refusals = tmp_path / f"bags.{kind}", []
    path.write_bytes(valid)
    assert read_bags(path)[1].tolist() == [1, 0]
    for data in mutants(valid, 200):
        path.write_bytes(data)
        try:
            bags, y = read_bags(path)
            assert len(bags) == len(y) > 0
        except ValueError as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.startswith(f"bags.{kind}: ") for message in refusals)


@pytest.mark.slow
def test_a_zip_bomb_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with zipfile.ZipFile(
        tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name in "ab":
            with archive.open(f"{name}.png", "w") as member:
                member.write(encoded(painting(0)))
                for _ in range(600):
                    member.write(bytes(2**20))

    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    result = lcbir_process(
        "index", "c", tmp_path / "bomb.zip", "--features", "classic", preexec_fn=set_limits
    )
    assert "bytes unpacked is over the limit" in result.stderr
    assert "Traceback" not in result.stderr


def test_too_many_zip_members_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MAX_ZIP_MEMBERS", 2)
    report = Collection.named("c", "classic").add(
        [zipped(tmp_path / "a.zip", {"a": 0, "b": 1, "c": 2})]
    )
    assert (report.added, len(report.skipped)) == (0, 1)
    assert "3 members" in report.skipped[0][1]
