"""What the import rules cannot say, and the promise that a new kind of thing is one table row."""

import ast
from collections import Counter

import numpy as np

from lcbir import Collection
from lcbir._exchange.export import FORMATS, ExportFormat
from lcbir._exchange.export import formats as export_formats
from lcbir._exchange.export.files import OutputFile
from lcbir._ranking.methods import METHODS, LinearModel, RankingMethod
from segmentation.extractors import Vectors
from segmentation.extractors.descriptors import DESCRIPTORS, Descriptor
from segmentation.media import decoders
from segmentation.media.decoders.base import Decoder
from segmentation.media.decoders.pillow import load_with_pillow
from tests.helpers import ROOT, configure, lcbir, paint_folder, painting


def parse(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    return [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


def find_imports(*folders):
    return {
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for node in parse(*folders)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }


def test_lcbir_imports_only_public_names_of_mil_and_segmentation():
    imports = find_imports("lcbir", "pages")
    below = {name for name in imports if name.startswith(("mil.", "segmentation."))}
    assert "mil.ILSMIL" in below
    assert [name for name in below if "._" in name] == []


def test_no_two_classes_share_a_name():
    nodes = parse("lcbir", "mil", "segmentation", "benchmarks")
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert counts["Collection"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


def test_no_file_imports_a_test_file():
    imports = find_imports("tests", "benchmarks")
    assert "tests.helpers.ROOT" in imports
    assert [name for name in imports if name.startswith("tests.") and ".test_" in name] == []


def test_no_statement_needs_a_later_sqlite_than_3_34():
    scripts = [*(ROOT / "lcbir" / "_storage").rglob("*.*[yl]")]
    assert len(scripts) > 5
    for word in ("RETURNING", "DROP COLUMN", "->>", "STRICT", "MATERIALIZED"):
        assert [path.name for path in scripts if word in path.read_text()] == []


def test_one_row_adds_a_descriptor_a_method_an_export_or_a_file_type(tmp_path, monkeypatch):
    def mean_colours(images, inference):
        vectors = []
        for regions in images:
            labels = regions.labels
            pixels = np.asarray(regions.image.resize(labels.shape[::-1]))
            vectors.append(
                Vectors(np.array([pixels[labels == i].mean(0) for i in np.unique(labels)]))
            )
        return vectors

    def learn_first(training_set):
        return LinearModel(training_set.positives[0][0])

    def list_names(items, classes):
        return [OutputFile("names", " ".join(item.stem for item in items).encode())]

    names = ExportFormat("names", "Names", "file", ".txt", list_names)
    ppm = Decoder(rb"P6\s", ["ppm"], lambda *given: load_with_pillow(["PPM"], *given))
    monkeypatch.setitem(DESCRIPTORS, "rgb", Descriptor("rgb", 1, "Mean colour", mean_colours, 2))
    monkeypatch.setitem(METHODS, "first", RankingMethod("first", "First box", learn_first))
    monkeypatch.setattr(export_formats, "FORMATS", [*FORMATS, names])
    monkeypatch.setattr(decoders, "DECODERS", (*decoders.DECODERS, ppm))

    folder = paint_folder(tmp_path / "photos", 3)
    painting(9, disc=True).save(folder / "disc.ppm")
    lcbir("index", "c", folder, "--features", "classic")
    search = Collection.named("c").search("s")
    search.mark(folder / "000-disc.png", box=(0.7, 0.3, 0.8, 0.5))
    configure(search, method="first", match="rgb")
    lcbir("export", "c", "s", tmp_path / "best.txt", "--format", "names", "--top", 1)
    assert (tmp_path / "best.txt").read_text() == "disc"
    assert {"first;", "rgb."} <= set(lcbir("search", "--help").stdout.split())
