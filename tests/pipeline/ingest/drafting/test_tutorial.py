"""The tutorial, followed to the letter."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from reassess.ingest import limits
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.study import parse_study
from reassess_schema.study.presets import PRESETS
from support import ROOT, command

DOCS = ROOT / "docs"
BLOCKS = re.compile(r"```(console|toml)\n(.*?)```", re.DOTALL)


def assert_the_page_lists_every_guess(page, draft):
    guesses = re.findall(r"^(.+?) +# CHECK", draft, re.MULTILINE)
    assert sorted(guesses) == sorted(re.findall(r"^\| `(.+ = .+?)` \|", page, re.MULTILINE))


def add_under_headings(draft, additions):
    for section in additions.strip().split("\n\n"):
        heading = section.splitlines()[0]
        if heading.startswith("[["):
            draft += f"\n{section}\n"
            continue
        assert draft.count(f"{heading}\n") == 1
        draft = draft.replace(f"{heading}\n", f"{section}\n")
    return draft


@pytest.mark.slow
def test_the_tutorial_prints_and_writes_what_it_says(tmp_path, monkeypatch):
    page, study = (DOCS / "tutorial.md").read_text(encoding="utf-8"), Path("mine.toml")
    monkeypatch.chdir(tmp_path)
    for kind, block in BLOCKS.findall(page):
        if kind == "toml":
            draft = study.read_text(encoding="utf-8")
            assert_the_page_lists_every_guess(page, draft)
            study.write_text(add_under_headings(draft, block), encoding="utf-8")
            continue
        for step in block.split("$ ")[1:]:
            typed, *printed = step.splitlines()
            program, *arguments = typed.split()
            if program == "cd":
                monkeypatch.chdir(*arguments)
                continue
            done = command(*arguments)
            assert done.code == 0, done.err
            assert [line for line in printed if line not in done.out.splitlines()] == []
    named = re.findall(r"`([\w/-]+\.(?:csv|html|toml))`", page)
    assert len(named) > 12 and [name for name in named if not Path(name).is_file()] == []
    (person,) = Path("first-run/restricted").glob("person-*.html")
    assert "fficial level" in person.read_text(encoding="utf-8").partition("Local risk")[0]
    sections = re.findall(r"^\| \*\*(.+?)\*\*", page, re.MULTILINE)
    report = Path("first-run/restricted/report.html").read_text(encoding="utf-8")
    assert sections and [title for title in sections if title not in report] == []
    answers = pd.read_csv("first-run/restricted/tables/conclusions.csv", index_col="question")
    assert (
        answers.loc["overrides_add", "answer"] == Sign.NO_CLEAR_SIGN
        and "published_norms" in answers.index
    )


def test_the_data_page_has_valid_examples_and_current_figures():
    page = (DOCS / "data.md").read_text(encoding="utf-8")
    study = parse_study(tomllib.loads("".join(text for _, text in BLOCKS.findall(page))), DOCS)
    assert study.data.people.url_env and study.scales["local"].items
    figures = [f"| {limit:,} |" for limit in (limits.ROWS, limits.COLUMNS, limits.CATEGORIES)]
    figures += [f"| {limits.FILE_BYTES >> 30} GiB |"]
    figures += [f"| {name} | {preset.items} |" for name, preset in PRESETS.items()]
    assert [figure for figure in figures if figure not in page] == []
