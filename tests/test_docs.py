import re

import pytest

from reassess.change.indices import METHODS
from reassess_reports.wording import METHOD_NAMES
from support import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
GENERATED = {"data-dictionary.md", "outputs.md", "study-file.md"}
MOST_PAGES, MOST_WORDS = 18, 24_000


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in sorted({*re.findall(r"\]\((?!\w+://)([^)]+)\)", prose(page))}):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# What's `new`?\n[a](#whats-new) [b](page.md#old) [c](gone.md)\n")
    assert list(broken_links(page)) == ["gone.md", "page.md#old"]


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(README)] == []


def test_the_manual_stays_short():
    manual = [page.read_text(encoding="utf-8") for page in PAGES if page.name not in GENERATED]
    assert len(manual) <= MOST_PAGES
    assert sum(len(text.split()) for text in manual) <= MOST_WORDS


@pytest.mark.slow
def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    exec("\n".join(examples), {})
    assert "partial log-likelihood" in capsys.readouterr().out
    assert (tmp_path / "first-run/report.html").exists()


def test_every_index_has_its_name():
    assert list(METHODS) == list(METHOD_NAMES)
