"""Listing, describing, renaming and deleting from the terminal, and hits in a notebook."""

import tomllib

import pandas as pd

from lcbir import Collection
from tests.helpers import ROOT, assert_one_sentence, discs, lcbir, painting, stored


def test_list_and_describe(paintings, painted):
    discs(paintings, painted)
    assert lcbir("list").stdout == "paintings\tphotos: 30, features: classic, searches: 1\n"
    assert lcbir("list", "paintings").stdout == "discs\trelevant: 3, irrelevant: 1\n"
    assert f"folders: {painted}" in lcbir("describe", "paintings").stdout.splitlines()
    assert "unmarked: 26" in lcbir("describe", "paintings", "discs").stdout.splitlines()


def test_rename_and_delete(paintings, painted):
    discs(paintings, painted)
    lcbir("rename", "paintings", "discs", "red discs")
    lcbir("rename", "paintings", "art")
    assert Collection.names() == ["art"]
    assert len(Collection.named("art").search("red discs", create=False).rank()) == 26
    assert_one_sentence(lcbir("rename", "art", "red discs"), "is a search")
    assert_one_sentence(lcbir("delete", "art", "red discs"), "4 marks", "--yes")
    lcbir("delete", "art", "red discs", "--yes")
    assert "no searches" in lcbir("list", "art").stderr
    lcbir("delete", "art", "--yes")
    assert (Collection.names(), len(list(painted.iterdir()))) == ([], 30)


def test_a_collection_is_not_renamed_onto_another(paintings):
    stored(Collection.named("art", "classic"))
    assert_one_sentence(lcbir("rename", "paintings", "art"), "already")
    assert len(Collection.named("paintings")) == 30


def test_a_mistyped_name_shows_those_that_exist(paintings, painted):
    discs(paintings, painted)
    assert_one_sentence(lcbir("describe", "paintnigs"), "'paintings'")
    assert_one_sentence(lcbir("delete", "paintings", "disks", "--yes"), "'disks'", "'discs'")


def test_the_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert lcbir("--version").stdout == f"lcbir {project['version']}\n"


def test_hits_in_a_notebook(paintings, painted, tmp_path):
    painting(99, disc=True).save(odd := tmp_path / "<b>&.png")
    paintings.add(odd)
    hits = (search := discs(paintings, painted)).rank()
    table = pd.DataFrame(hits)
    assert list(table.columns) == ["id", "path", "score", "is_match", "taken", "span", "time"]
    assert table["path"].tolist() == [hit.path for hit in hits]
    html = hits[:8]._repr_html_()
    assert (html.count("data:image/jpeg"), "&lt;b&gt;&amp;.png" in html) == (8, True)
    assert str(hits[0].path) in repr(hits[0])
    search.mark(hits[0], False)
    assert hits[0].id not in {hit.id for hit in search.rank()}
