"""The section on items and domains."""

import pandas as pd

import reassess
from reassess_reports.document import present
from reassess_reports.sections.cox.items import items_and_domains
from reporting import staff_of
from support import REFERENCE, tiny


def section(events=True, **scale):
    people, forms, reoffences = (
        pd.read_csv(REFERENCE / f"items_{name}.csv") for name in ("people", "forms", "events")
    )
    items = {"items": list("abcd"), "item_min": 0, "item_max": 2, "optional_items": ["d"]}
    settings, frames = tiny(
        people,
        forms,
        reoffences if events else None,
        scale=items | scale,
        covariates=["age"],
        details=True,
    )
    view = staff_of(reassess.analyse(settings, only="combined", **frames))
    return present(items_and_domains(view))


def test_the_answer_names_what_r_finds_and_the_table_stars_it():
    answer, table = section(reversed_items=["c"], domains={"$<c>$": ["c", "d"]})
    assert answer.headline.endswith("the domain “$<c>$” and “b” still go with reoffending.")
    starred = {name for name, _, ratio in table.rows if ratio.endswith("*")}
    assert {"stable: $<c>$ (domain)", "stable: b"} <= starred and "stable: a" not in starred


def test_a_study_without_outcomes_gets_how_often_items_move_and_no_claim():
    answer, table = section(events=False, reversed_items=["c"])
    assert answer.headline == "The study has no reoffences to judge items by."
    assert table.headers == ["Item", "Moved, in 100"]
