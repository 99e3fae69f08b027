"""What changed since the last run."""

from collections.abc import Iterator
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.document import Blocks, Bullets, Table, Text
from reassess_reports.sections import faults
from reassess_reports.view import View
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.study.sources import LEVELS


def since(whole: View, earlier: View, name: str) -> Blocks:
    """Both runs' tables are exact or both are protected, so it shows nothing that either hides."""
    yield Text(f"Compared with the run {name}.")
    yield from _findings(whole, earlier)
    was, lead = _figures_of(earlier, whole), dict(_figures(whole.lead))
    rows = [
        [what, was[what], now]
        for what, now in _figures_of(whole, whole).items()
        if was[what] != now or (what in lead and now != wording.NONE)
    ]
    if rows:
        caption = "The main figures. Other scales' and outcomes' are shown only if they moved."
        yield Table(caption, ["", "Last run", "This run"], rows)


def _findings(whole: View, earlier: View) -> Blocks:
    """For staff only: what each of two runs withheld could tell of a few people."""
    if not (whole.exact and earlier.row("conclusions")):
        return
    now, then = (
        [faults.in_brief(run, {said: rows}) for said, rows in faults.adverse(run).items()]
        for run in (whole, earlier)
    )
    lines = [f"New: {said}" for said in now if said not in then]
    lines += [f"No longer found: {said}" for said in then if said not in now]
    yield Bullets(lines) if lines else Text("The adverse findings are the same.")


def _figures_of(run: View, whole: View) -> dict[str, str]:
    views = whole.by_pair() or whole.by_scale()
    own = (replace(run, scale=view.scale, outcome=view.outcome) for view in views)
    return {what: figure for view in own for what, figure in _figures(view)}


def _figures(view: View) -> Iterator[tuple[str, str]]:
    scale, outcome, pair = view.scale, view.outcome, view.title
    yield f"People assessed ({scale})", wording.count(view.row("scores"), "people")
    yield f"Mean score ({scale})", wording.number(view.row("scores")["mean"], 1)
    yield f"Rater noise ({scale})", wording.interval(view.row("measurement", used=True), "sem")
    level = replace(view, scale=LEVELS[-1])
    auc = level.row("first_score_auc", horizon_days=level.row("instrument_sample").horizon_days)
    yield f"AUC of the final level ({outcome})", wording.interval(auc, "auc")
    rule = view.row("advice")["rule"]
    yield f"Score to use ({scale})", wording.RULE_WORDS.get(rule, wording.NONE)
    yield f"People who reoffended ({pair})", wording.count(view.row("analysed"), "reoffended")
    yield f"Hazard ratio a point ({pair})", wording.interval(view.row("models", rule=rule), "hr")
    for what, metric in (("AUC of the risks", "auc"), ("Their calibration slope", "slope")):
        found = view.row("risk_accuracy", model=FULL_MODEL, metric=metric)
        yield f"{what} ({outcome})", wording.interval(found, "value")
    yield f"Expected to reoffend ({outcome})", wording.count(view.row("forecast"), "expected")
