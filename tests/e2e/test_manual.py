"""The manual points only at pages, headings and source files that exist."""

import re

import pytest

import harness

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
