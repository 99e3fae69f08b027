"""Which items and domains of a scale go with reoffending."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.document import Blocks, Figure, Finding, Table, Text, fold, table
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.items import (
    FALSE_DISCOVERY_RATE,
    Adjustment,
    ItemFinding,
    ItemKind,
)
from reassess_schema.outputs.spec import Absent

_MOST_NAMED = 6
_CLEAR = (ItemFinding.AS_SCORED, ItemFinding.AGAINST)


def scales_with_items(shared: View) -> list[View]:
    """A view for each outcome of each, whether or not the scale is static."""
    study = shared.study
    return [
        replace(shared, scale=name, outcome=outcome)
        for name in sorted(study.scales, key=lambda name: study.scales[name].static)
        if study.scales[name].items
        for outcome in study.modelled or [""]
    ]


def items_and_domains(view: View) -> Blocks:
    if not view.rows("items"):
        return
    if view.outcome:
        yield _finding(view)
        yield _links(view)
    else:
        yield Finding("The study has no reoffences to judge items by.")
        yield _moves(view)
    if view.rows("item_models"):
        yield fold(
            "Each item and reoffending",
            Text(
                "Every model has the same people, days and covariates, and uses the latest value. "
                "The gain is in C, over the same model without the item. Findings hold the false "
                f"discovery rate to {FALSE_DISCOVERY_RATE:.0%}; intervals are not adjusted. "
                f"{wording.base_rate(view)}"
            ),
            _models(view, Adjustment.BEYOND, "Beyond the rest: given the total less the item."),
            _models(view, Adjustment.ALONE, "Alone: without the rest of the scale."),
        )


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
        "No clear sign is no reason to drop an item: one item adds little to many, and it takes a "
        "great many reoffences to show it.",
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


def _links(view: View) -> Figure | None:
    rows = view.rows("item_models", comparison=Adjustment.BEYOND)
    if not (drawn := [(row, ends) for row in rows if (ends := row.with_bounds("hr_sd"))]):
        return None
    return Figure(
        estimates.intervals(
            [_name(row) for row, _ in drawn],
            [ends for _, ends in drawn],
            "Hazard ratio for one SD towards the risky end",
            around=1,
            clear=[row["finding"] in _CLEAR for row, _ in drawn],
        ),
        "Each item beyond the rest of the scale, with 95% intervals. A filled dot is clear, "
        "allowing for the number of items. Two whose intervals overlap may be equally good.",
        "; ".join(f"{_name(row)}: {wording.interval(row, 'hr_sd')}" for row, _ in drawn),
    )


def _moves(view: View) -> Figure | None:
    if not (rows := [row for row in view.rows("items") if row.has("moved_share")]):
        return None
    names, shares = ([row[key] for row in rows] for key in ("item", "moved_share"))
    texts = list(map(wording.per_100, shares))
    return Figure(
        estimates.bars(names, shares, texts, "Reassessments at which it moved, in 100"),
        "How often each item moves. Rater noise moves an item too.",
        "; ".join(map(": ".join, zip(names, texts, strict=True))),
    )


def _models(view: View, comparison: Adjustment, caption: str) -> Table | None:
    return table(
        caption,
        view.rows("item_models", comparison=comparison),
        {
            "Item": _name,
            "Hazard ratio, a point": lambda r: wording.interval(r, "hr"),
            "C": lambda r: wording.number(r["concordance"], 3),
            "Gain": lambda r: wording.interval(r, "gain", 3),
            "Adjusted p": lambda r: wording.p_value(r["q"]),
            "Finding": lambda r: (
                "hidden"
                if r["hr"] is Absent.HIDDEN
                else r["reason"] or r["finding"] or wording.NONE
            ),
        },
    )
