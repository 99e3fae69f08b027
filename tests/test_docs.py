import re

import pytest

from reassess.change.indices import METHODS
from reassess_reports.wording import METHOD_NAMES
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_leads_here(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert not [link for link in links if "://" not in link and not (page.parent / link).exists()]
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.S)
    exec("\n".join(examples), {})
    assert "partial log-likelihood" in capsys.readouterr().out
    assert (tmp_path / "first-run/report.html").exists()


def test_every_index_has_its_name():
    assert list(METHODS) == list(METHOD_NAMES)
