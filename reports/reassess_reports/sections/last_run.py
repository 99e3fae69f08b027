"""What changed since the last run."""

from collections.abc import Iterator
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.document import Blocks, Table, Text, fold
from reassess_reports.view import View
from reassess_schema.outputs.risk.model import FULL_MODEL


def since(shared: View, earlier: View, name: str) -> Blocks:
    """Both runs' tables are exact or both are protected, so it shows nothing that either hides."""
    yield Text(f"Compared with the run {name}.")
    lead = shared.lead
    yield _beside(replace(earlier, scale=lead.scale, outcome=lead.outcome), lead)
    yield fold(
        "The other scales and outcomes",
        *(
            _beside(replace(earlier, scale=view.scale, outcome=view.outcome), view)
            for view in shared.by_pair() or shared.by_scale()
            if view.title != lead.title
        ),
    )


def _beside(was: View, now: View) -> Table:
    before = dict(_figures(was))
    rows = [[what, before[what], figure] for what, figure in _figures(now)]
    shown = [row for row in rows if {*row[1:]} != {wording.NONE}]
    return Table(f"{now.title}.", ["", "Last run", "This run"], shown)


def _figures(view: View) -> Iterator[tuple[str, str]]:
    scores, sizes = view.row("scores"), view.row("analysed")
    yield "People assessed", wording.count(scores, "people")
    yield "Mean score", wording.number(scores["mean"], 1)
    yield "Rater noise (SEM)", wording.interval(view.row("measurement", used=True), "sem")
    yield "People analysed", wording.count(sizes, "people")
    yield "People who reoffended", wording.count(sizes, "reoffended")
    rule = view.row("advice")["rule"]
    yield "Score to use", wording.RULE_WORDS.get(rule, wording.NONE)
    yield "Its hazard ratio a point", wording.interval(view.row("models", rule=rule), "hr")
    for what, metric in (("AUC of the risks", "auc"), ("Their calibration slope", "slope")):
        found = view.row("risk_accuracy", model=FULL_MODEL, metric=metric)
        yield what, wording.interval(found, "value")
    yield "Expected to reoffend", wording.count(view.row("forecast"), "expected")
