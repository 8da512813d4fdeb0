"""The manual is current, complete and self-contained."""

import inspect
import re

import docstring_parser
import pytest

import lcbir
from docs.generate import generate_pages, list_members
from lcbir._exchange.export import FORMATS
from lcbir._ranking.methods import METHODS
from lcbir.ui.common.download_sizes import format_download_size
from segmentation.models import SIGLIP, SIGLIP_TEXT
from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("benchmarks/*.md")])
MEMBERS = {
    f"{owner}.{name}": member
    for owner in lcbir.__all__
    for name, member in list_members(getattr(lcbir, owner))
}


def find_anchors(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for path, text in generate_pages().items():
        assert path.read_text("utf-8") == text, "Run python -m docs.generate"
        assert not re.search(r"<(list|str|int|float)\b", text), "Give that option a metavar."


@pytest.mark.parametrize("name", MEMBERS)
def test_every_public_member_documents_its_parameters(name):
    member = MEMBERS[name]
    docstring = docstring_parser.parse(inspect.getdoc(member))
    assert docstring.short_description
    if callable(member):
        parameters = dict(inspect.signature(member).parameters)
        parameters.pop("self", None)
        documented = {n.strip() for field in docstring.params for n in field.arg_name.split(",")}
        assert documented == parameters.keys()


def test_the_reference_names_every_method_and_format():
    text = inspect.getdoc(lcbir.Search.rank) + inspect.getdoc(lcbir.Search.export)
    for name in [*METHODS, *(export_format.name for export_format in FORMATS)]:
        assert f'"{name}"' in text


def test_the_help_gives_the_true_size_of_the_words_model():
    size = format_download_size(SIGLIP, SIGLIP_TEXT)
    assert size in inspect.getdoc(lcbir.Collection.index_words)
    assert " ".join((ROOT / "docs/commands.md").read_text("utf-8").split()).count(size) == 2


def test_the_public_classes_have_no_undocumented_attribute(paintings, painted):
    search = paintings.search("s")
    search.mark(painted / "000-disc.png")
    hits = search.rank()
    for value in (paintings, search, hits, hits[0]):
        docstring = docstring_parser.parse(inspect.getdoc(value))
        documented = {field.arg_name for field in docstring.params}
        assert {name for name in vars(value) if not name.startswith("_")} == documented


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_in_the_project(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        assert path.is_relative_to(ROOT.resolve()), target
        assert not anchor or anchor in find_anchors(path), f"{target}#{anchor}"
    assert "../shared" not in text
