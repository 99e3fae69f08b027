"""The report as its readers meet it: plain on page one, short in the body, and never false."""

import re
from dataclasses import replace
from datetime import date

import docx
import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.engine.tables import ExactTables
from reassess.simulate import World, simulate
from reassess_reports.disclosure.protected import mark_protected
from reassess_reports.document import Figure, Finding, Table
from reassess_reports.render.docx import write_word
from reassess_reports.render.html import render
from reassess_reports.report import build_report
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Kind
from reporting import QUICK, hostile_results, shared_of, staff_of, text_of, visible_text
from support import one_outcome, tiny

JARGON = re.compile(
    r"\b(BIC|AIC|AUC|SEM|Cox|Brier|hazard|landmarks?|episodes?|covariates?|concordance|mean[23]"
    r"|later starters|p\s[=<])|filtered_",
    re.IGNORECASE,
)


def parts_of(view):
    """The text of page one, the body and the appendix."""
    page = render(build_report(view, made_on=date(2031, 2, 3)))
    return [" ".join(visible_text(p).split()) for p in re.split('id="(?:contents|appendix)"', page)]


@pytest.fixture(scope="module", params=[staff_of, shared_of])
def view(request):
    """Two scales and three outcomes."""
    return request.param(hostile_results())


def test_page_one_is_dated_names_its_scale_and_has_no_jargon(view):
    page_one = parts_of(view)[0]
    assert "Run on 3 February 2031, from records of 2016 to 31 December 2024." in page_one
    assert "Which score on “stable” should we use today? Use " in page_one
    assert not JARGON.findall(page_one)


def test_each_question_is_answered_once_with_its_answer_first(view):
    document = build_report(view)
    *questions, _limits = document.sections
    assert {"attention", "rules", "accuracy", "levels", "forecast"} <= {s.key for s in questions}
    for section in questions:
        assert section.title.endswith("?")
        findings = [isinstance(block, Finding) for block in section.blocks]
        assert findings[0] and not any(findings[1:]), section.key
    assert all(answer.next_step for answer in document.answers.values())


def test_the_rules_table_has_every_rule_by_aic_and_bic_and_a_picture_of_each():
    view = staff_of(hostile_results())
    (section,) = (s for s in build_report(view).sections if s.key == "rules")
    table, figure = (next(b for b in section.blocks if isinstance(b, k)) for k in (Table, Figure))
    models = view.tables["models"].query("scale == 'stable' and outcome == 'any'")
    shown = {row[0]: [row[table.headers.index(h)] for h in ("AIC", "BIC")] for row in table.rows}
    assert shown == {m.rule: [f"{m.aic:,.1f}", f"{m.bic:,.1f}"] for m in models.itertuples()}
    assert all(f">{rule}<".encode() in figure.chart.svg for rule in shown)


def test_the_forecasts_bars_add_up_to_its_headline(view):
    answer = build_report(view).answers["What should we expect of the caseload?"]
    pairs = [
        re.findall(r"([\d,]+) of (?:some )?([\d,]+)", t)
        for t in (answer.headline, answer.figure.alt.replace("under 1", "0"))
    ]
    whole, bars = (np.strings.replace(found, ",", "").astype(int) for found in pairs)
    assert len(bars) > 1 and bars.sum(axis=0).tolist() == whole[0].tolist()


def test_page_one_links_only_to_files_that_lie_beside_it(view):
    page = render(build_report(view, beside=["overdue.csv", "model.json"]))
    assert re.findall(r'href="(?!#|data:)(.*?)"', page) == ["overdue.csv"]


def test_rounded_counts_are_called_about(view):
    people = view.lead.row("analysed")["people"]
    assert f"in {'' if view.exact else 'about '}{people:,} people" in build_report(view).scope


def test_word_has_every_question_and_answer(view, tmp_path):
    write_word(document := build_report(view), tmp_path / "report.docx")
    file = docx.Document(tmp_path / "report.docx")
    cards = [cell.paragraphs for row in file.tables[0].rows for cell in row.cells]
    asked = {question.text: headline.text for question, headline, *_ in cards}
    assert asked == {question: answer.headline for question, answer in document.answers.items()}
    headings = [p.text for p in file.paragraphs if p.style.name == "Heading 1"]
    assert len(headings) == len(document.sections) + len(document.appendix)
    assert all(table.style.name == "Light List Accent 1" for table in file.tables[1:])


def test_every_data_warning_is_on_page_one():
    results = hostile_results()
    warnings = [f"Warning {word}." for word in ("one", "two", "three")]
    notes = results.tables["notes"]
    notes = pd.concat([notes, pd.DataFrame({"topic": "data", "note": warnings})])
    tables = ExactTables({**results.tables, "notes": notes})
    page_one = parts_of(replace(staff_of(results), tables=tables))[0]
    assert all(warning in page_one for warning in warnings)


@pytest.mark.parametrize("seed", range(6))
def test_any_figure_row_or_table_may_be_withheld(seed):
    rng, whole, tables = np.random.default_rng(seed), shared_of(hostile_results()), {}
    for name, table in whole.tables.items():
        kept = table[rng.random(len(table)) > 0.15].copy()
        for column in (c for c in kept if spec_of(name)[c].kind not in (Kind.LABEL, Kind.COUNT)):
            if not spec_of(name)[column].key:
                kept[column] = kept[column].mask(rng.random(len(kept)) < 0.15)
        if rng.random() > 0.1:
            tables[name] = kept.assign(hidden=True)
    page = render(build_report(replace(whole, tables=mark_protected(tables))))
    prose = " ".join(re.findall(r"<(?:p|li|figcaption)\b.*?</(?:p|li|figcaption)>", page, re.S))
    assert not re.findall(r".{30}(?:(?<!are )\bhidden\b|\bnan\b|None|Absent| –[ .,]).{9}", prose)


@pytest.fixture(scope="module")
def assessed_once():
    """As in the COMPAS data, and with a covariate that is the same for everyone."""
    agency = simulate(800, World(visit_days=1e6))
    frames = agency.frames | {"people": agency.frames["people"].assign(county="Broward")}
    study = one_outcome(agency, **QUICK, covariates=["static", "county"])
    return staff_of(reassess.analyse(study, **frames))


def test_single_assessments_are_not_called_repeated(assessed_once):
    text = text_of(assessed_once)
    assert "Nobody was reassessed." in text
    for false in ("repeated assessments", "Reliable change in", "Growth was", "bootstrap samples"):
        assert false not in text


def test_rules_that_all_tie_are_not_said_to_have_been_compared(assessed_once):
    text = text_of(assessed_once)
    assert "Every rule gave the same model" in text
    assert "By BIC" not in text and "The default rule" not in text


def test_a_covariate_that_was_left_out_is_not_named(assessed_once):
    page_one, _, appendix = parts_of(assessed_once)
    assert "“static”" in page_one and "county" not in page_one
    assert "adjusted for static, with" in appendix


def test_a_horizon_that_most_people_reached_is_not_called_too_long():
    """As in Rossi's data: everyone is followed for 364 days, and scored every month."""
    rng = np.random.default_rng(0)
    scores = [(i, day, rng.integers(27)) for i in range(200) for day in range(0, 360, 30)]
    events = [(i, 5 + 5 * i, "general") for i in range(60)]
    study, frames = tiny([(i, 0, 364) for i in range(200)], scores, events, **QUICK)
    text = text_of(staff_of(reassess.analyse(study, only="accuracy", **frames)))
    assert set(re.findall(r"followed for (\d+) days, so", text)) == {"365"}


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(render(build_report(staff_of(hostile_results()))), encoding="utf-8")
    return path


def test_nothing_is_cut_off_on_a_phone_and_contents_stay_in_reach(browser, page_file):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(page_file.as_uri())
    ends = page.eval_on_selector_all(
        "img, table", "a => a.map(e => e.getBoundingClientRect().right)"
    )
    assert 300 < max(ends) <= 390 - 16
    page.locator("#methods").scroll_into_view_if_needed()
    assert 0 <= page.locator("a[href='#contents']").bounding_box()["y"] < 50


def test_no_interval_is_broken_across_lines_on_a_phone(browser, page_file):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(page_file.as_uri())
    lines = page.eval_on_selector_all(
        "td",
        r"""cells => cells.filter(cell => /\(\S+\sto\s\S+\)$/.test(cell.textContent)).map(cell => {
            const bounds = document.createRange();
            bounds.selectNodeContents(cell.firstChild);
            bounds.setStart(cell.firstChild, cell.textContent.lastIndexOf("("));
            return bounds.getClientRects().length;
        })""",
    )
    assert len(lines) > 50 and set(lines) == {1}
