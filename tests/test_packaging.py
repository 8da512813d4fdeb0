import shutil

import pytest

from tests.helpers import ROOT, uv


@pytest.mark.slow  # it asks the package index
def test_requirements_are_compiled_from_pyproject(tmp_path):
    compiled = shutil.copy(ROOT / "requirements.txt", tmp_path)
    flags = "--extra dev --universal --python-version 3.11 --no-header --no-annotate".split()
    uv("pip", "compile", "pyproject.toml", *flags, "-o", compiled, cwd=ROOT)
    assert (tmp_path / "requirements.txt").read_text() == (ROOT / "requirements.txt").read_text()
