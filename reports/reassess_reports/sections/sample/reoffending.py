"""How many reoffend, and how soon."""

from collections.abc import Callable

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, fold, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.spec import known


def over_time(shared: View) -> Blocks:
    rows = shared.rows("cumulative_reoffending")
    if not rows:
        return
    yield Finding(
        _how_many(shared),
        "That is from each person's first start, assessed or not. It allows for follow-up that "
        "ended early, and omits any recent months whose offences are not yet on record.",
    )
    horizons = sorted({row["horizon_days"] for row in rows})
    yield table(
        "In 100, with 95% intervals. A horizon is left out if too few at some level of risk were "
        "followed to it.",
        list({row["outcome"]: row for row in rows}.values()),
        {"Outcome": lambda r: r["outcome"]}
        | {f"Within {wording.span(days)}": _reoffended_by(shared, days) for days in horizons},
    )
    yield fold(
        "The figures behind these rates",
        table(
            "Competing events, such as death, count as no reoffence.",
            rows,
            {
                "Outcome": lambda r: r["outcome"],
                "Within": _span,
                "People who had reoffended": lambda r: wording.count(r, "events"),
                "Still at risk": lambda r: wording.count(r, "at_risk"),
            },
        ),
    )


def _reoffended_by(shared: View, days: int) -> Callable[[Row], str]:
    def cell(row: Row) -> str:
        rate = shared.row("cumulative_reoffending", outcome=row["outcome"], horizon_days=days)
        return wording.interval(rate, "reoffended", 1, 100)

    return cell


def _span(row: Row) -> str:
    return wording.span(row["horizon_days"])


def _how_many(shared: View) -> str:
    outcome = shared.lead.outcome
    rows = shared.rows("cumulative_reoffending", outcome=outcome)
    shown = [row for row in rows if known(row["reoffended"])]
    said = [
        f"{wording.in_100(row['reoffended'])} within {wording.span(row['horizon_days'])}"
        for row in (*shown[:1], *shown[1:][-1:])
    ]
    return (
        f"Reoffending (“{outcome}”) was {wording.listed(said)}."
        if said
        else wording.no_answer(shared)
    )
