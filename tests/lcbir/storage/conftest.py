import shutil

import pytest

from tests.helpers import ROOT


@pytest.fixture
def unpack(tmp_path):
    """Unpack a zip of tests/fixtures, and return the directory of one collection in it."""

    def unpack_fixture(name, features="classic"):
        shutil.unpack_archive(ROOT / "tests" / "fixtures" / f"{name}.zip", tmp_path / "old")
        return tmp_path / "old" / features

    return unpack_fixture
