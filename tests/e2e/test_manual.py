"""The manual points only at pages, headings and source files that exist."""

import re

import pytest

import harness
from test_structure import LAYERS

DOCS = harness.ROOT / "docs"
PAGES = [harness.ROOT / "README.md", harness.ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Yields (file, anchor) for each link."""
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / target if target else page), anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert {target for target, _ in links(harness.ROOT / "README.md")} >= set(DOCS.glob("*.md"))


@pytest.fixture(params=["architecture.md", "extending.md"])
def quoted(request):
    """All that a page for developers has in backticks."""
    return re.findall(r"`([^`]+)`", prose(DOCS / request.param))


def test_source_paths_exist(quoted):
    paths = [text for text in quoted if re.fullmatch(r"[\w./-]*(/[\w.-]*|\.(c|h|py|md))", text)]
    assert len(paths) > 20
    assert [path for path in paths if not (harness.ROOT / path).exists()] == []


def test_functions_structures_and_macros_exist(quoted):
    words = {word for folder in ("common", "runtime", "tools", "include", "tests/e2e")
             for path in (harness.ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".py")
             for word in re.findall(r"\w+", path.read_text())}
    named = re.compile(r"(\w+)\(\)|(?:struct|enum) (\w+)|([A-Z_]+)")
    names = {match[match.lastindex] for match in map(named.fullmatch, quoted) if match}
    assert len(names) > 5
    assert names - words == set()


def test_the_architecture_lists_the_layers_in_their_order():
    listed = re.findall(r"^\| `(common|runtime|tools)/(\w+)/` \|", prose(DOCS / "architecture.md"),
                        re.MULTILINE)
    assert listed == [(root, folder) for root in LAYERS for folder in LAYERS[root]]
