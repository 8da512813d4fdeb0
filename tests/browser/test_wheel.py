"""The built wheel, without the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.browser.server import Server
from tests.helpers import ROOT, uv


def test_the_wheel_works_outside_the_checkout(tmp_path, page):
    uv("build", "--out-dir", tmp_path, cwd=ROOT)  # through the source archive, which checks it too
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"lcbir", "mil", "segmentation"}
    assert (site / "lcbir" / "sample_images" / "credits.csv").exists()

    photos = site / "lcbir" / "sample_images" / "images"
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    script = "import lcbir; lcbir.Collection.named('samples', 'classic')"
    subprocess.run([sys.executable, "-c", script], check=True, **options)
    with Server(**options) as server:
        page.goto(f"{server.url}/collections")
        page.get_by_placeholder("~/Pictures").fill(str(photos))
        page.get_by_role("button", name="Add folder").click()
        page.get_by_text("126 added.").wait_for()
        page.get_by_role("button", name="Search it").click()
        page.get_by_role("button", name="Try an example search").click()  # the wheel's own samples
        page.get_by_text("among 121 unmarked photos").wait_for()
