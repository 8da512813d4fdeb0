"""The built wheel, without the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.browser.server import Server
from tests.helpers import ROOT, uv


def test_the_wheel_works_outside_the_checkout(tmp_path, tab):
    uv("build", "--out-dir", tmp_path, cwd=ROOT)  # through the source archive, which checks it too
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"lcbir", "mil", "segmentation"}
    assert (site / "lcbir" / "sample_images" / "credits.csv").exists()

    photos = site / "lcbir" / "sample_images" / "images"
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    (tmp_path / "empty").mkdir()
    script = "import lcbir; lcbir.Collection.named('samples', 'classic').add('empty')"
    subprocess.run([sys.executable, "-c", script], check=True, **options)
    with Server(**options) as server:
        tab.page.goto(f"{server.url}/collections")
        tab.add_folder(photos)
        tab.expect_text("126 added.")
        tab.button("Search it").click()
        tab.button("Try an example search").click()  # with the wheel's own samples
        tab.expect_text("among 121 unmarked photos")
