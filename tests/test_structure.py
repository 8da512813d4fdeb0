"""What the import rules cannot say, and the promise that a new kind of thing is one table row."""

import ast
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lcbir import Collection
from lcbir._exchange.export import FORMATS
from lcbir._exchange.export.formats import Document
from lcbir._ranking.methods import METHODS, LinearModel, RankingMethod
from lcbir._workers import pools
from segmentation.extractors import Vectors
from segmentation.extractors.descriptors import DESCRIPTORS, Descriptor
from segmentation.media import _decoders
from segmentation.media._decoder import Decoder
from segmentation.media._pillow import load_with_pillow
from tests.helpers import ROOT, configure, lcbir, paint_folder, painting
from tests.reference import commands

SOURCE = [path for top in ("lcbir", "pages") for path in (ROOT / top).rglob("*.py")]


def test_lcbir_imports_only_public_names_of_mil_and_segmentation():
    nodes = [node for path in SOURCE for node in ast.walk(ast.parse(path.read_bytes()))]
    imported = {
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    below = {name for name in imported if name.startswith(("mil.", "segmentation."))}
    assert "mil.ILSMIL" in below
    assert [name for name in below if "._" in name] == []


def test_no_statement_needs_a_later_sqlite_than_3_34():
    scripts = [*(ROOT / "lcbir" / "_storage").rglob("*.*[yl]")]
    assert len(scripts) > 5
    for word in ("RETURNING", "DROP COLUMN", "->>", "STRICT", "MATERIALIZED"):
        assert [path.name for path in scripts if word in path.read_text()] == []


def test_the_command_reference_is_current():
    written = (ROOT / "docs" / "commands.md").read_text()
    assert written == commands(), "Run python -m tests.reference"


@pytest.mark.own_workers
def test_one_row_adds_a_descriptor_a_method_an_export_or_a_file_format(tmp_path, monkeypatch):
    def colours(images, device):
        pixels = [np.asarray(one.image.resize(one.labels.shape[::-1])) for one in images]
        return [
            Vectors(np.array([rgb[one.labels == i].mean(axis=0) for i in np.unique(one.labels)]))
            for one, rgb in zip(images, pixels, strict=True)
        ]

    monkeypatch.setitem(DESCRIPTORS, "rgb", Descriptor("rgb", 1, "Mean colour", colours, 2))
    first = RankingMethod(
        "first", "First box", lambda examples: LinearModel(examples.positives[0][0])
    )
    monkeypatch.setitem(METHODS, "first", first)
    names = Document("names", "Names", ".txt", lambda entries, _: entries[0].name.encode())
    monkeypatch.setitem(FORMATS, "names", names)
    ppm = Decoder(rb"P6\s", ["ppm"], lambda *given: load_with_pillow(["PPM"], *given))
    monkeypatch.setattr(_decoders, "DECODERS", (*_decoders.DECODERS, ppm))
    with ThreadPoolExecutor(1) as here:  # another process would not have these rows
        monkeypatch.setattr(pools.LocalWorkers, "submit", lambda _, *given: here.submit(*given))
        folder = paint_folder(tmp_path / "photos", 3)
        painting(9, disc=True).save(folder / "disc.ppm")
        lcbir("index", "c", folder, "--features", "classic")
    search = Collection.named("c").search("s")
    search.mark(folder / "000-disc.png", box=(0.7, 0.3, 0.8, 0.5))
    configure(search, method="first", match="rgb")
    lcbir("export", "c", "s", tmp_path / "best.txt", "--format", "names", "--top", 1)
    assert (tmp_path / "best.txt").read_text() == "disc.ppm"
    assert {"first.", "rgb."} <= set(lcbir("search", "--help").stdout.split())
