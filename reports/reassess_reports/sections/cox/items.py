"""Which items and domains of a scale go with reoffending."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, across
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.items import (
    FALSE_DISCOVERY_RATE,
    Adjustment,
    ItemFinding,
    ItemKind,
)

_MOST_NAMED = 6
_CLEAR = (ItemFinding.AS_SCORED, ItemFinding.AGAINST)


def items_and_domains(whole: View) -> Blocks:
    if not (described := whole.rows("items")):
        return
    judged = whole.rows("item_models", comparison=Adjustment.BEYOND)
    if whole.study.modelled:
        yield _finding(replace(whole.lead, scale=(judged or described)[0]["scale"]))
    else:
        yield Finding("The study has no reoffences to judge items by.")
    yield across(
        "How often each item moved between assessments"
        + wording.only_if(
            judged,
            ", and its hazard ratio for one SD towards the risky end, given the rest of the scale. "
            f"A star marks a clear one, at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}. "
            "The workbook has the intervals",
        )
        + ".",
        [*described, *judged],
        ("Item", lambda r: f"{r['scale']}: {_name(r)}"),
        lambda r: f"Outcome {r['outcome']}" if "outcome" in r.spec else "Moved, in 100",
        lambda r: _ratio(r) if "outcome" in r.spec else wording.per_100(r["moved_share"]),
    )


def _ratio(row: Row) -> str:
    return wording.number(row["hr_sd"]) + wording.only_if(row["finding"] in _CLEAR, "*")


def _finding(view: View) -> Finding:
    rows = view.rows("item_models", comparison=Adjustment.BEYOND)
    judged = [row for row in rows if row.has("hr_sd", "finding")]
    if not judged:
        return Finding(wording.no_answer(view))
    adds, against = ([row for row in judged if row["finding"] == way] for way in _CLEAR)
    said = "No item clearly goes with reoffending once the rest of the scale is known"
    if adds:
        verb = "goes" if len(adds) == 1 else "go"
        said = f"With the rest held fixed, {_named(adds)} still {verb} with reoffending"
    if against:
        verb = "runs against its" if len(against) == 1 else "run against their"
        said += f"; {_named(against)} {verb} scoring"
    if len(judged) < len(rows):
        said += f" (for {len(rows) - len(judged)} of the {len(rows)}, these records cannot tell)"
    return Finding(
        f"{said}.",
        f"That is for {view.name} and “{view.outcome}”. No clear sign is no reason to drop an "
        "item: one item adds little to many, and it takes a great many reoffences to show it.",
    )


def _named(rows: Sequence[Row]) -> str:
    """The strongest first."""
    rows = sorted(rows, key=lambda row: -abs(math.log(row["hr_sd"])))
    names = [
        wording.only_if(row["kind"] == ItemKind.DOMAIN, "the domain ") + f"“{row['item']}”"
        for row in rows
    ]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return wording.listed(names)


def _name(row: Row) -> str:
    return str(row["item"]) + wording.only_if(row["kind"] == ItemKind.DOMAIN, " (domain)")
