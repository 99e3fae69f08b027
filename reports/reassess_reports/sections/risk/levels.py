"""What the local levels mean, and how risk moves with time offence-free."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Table, table
from reassess_reports.sections.risk.page_one import cannot_rank
from reassess_reports.view import Row, View

FEWEST = 20
"""A level with fewer people has no rate in a sentence or a chart."""


def looked_at(view: View) -> str:
    """What a rate in the tables of accuracy is a share of."""
    return (
        f"A person counts at their start and every {view.study.analysis.landmark_days} days after, "
        "while offence-free in the community."
    )


def levels_with_a_rate(view: View) -> list[Row]:
    return [row for row in view.rows("risk_levels") if row.with_bounds("observed") and _enough(row)]


def levels(whole: View) -> Blocks:
    if not (rows := whole.rows("risk_levels")):
        return
    view = whole.of(rows[0])
    seen = levels_with_a_rate(view)
    ends = [
        f"{wording.in_100(row['observed'])} at {wording.local_level(row['level'])}"
        for row in (*seen[:1], *seen[1:][-1:])
    ]
    within = f"Reoffending (“{view.outcome}”) within {wording.span(rows[0]['horizon_days'])}"
    yield Finding(
        f"{within} was {wording.listed(ends)}."
        if ends
        else "Too few people reoffended at any one local level to give its rate.",
        wording.joined(
            cannot_rank(view),
            "Local levels come from this study's own model, and are not the agency's official "
            "levels. Where few are at a level, its observed rate can be out of order by chance.",
        ),
    )
    spans = len({row["horizon_days"] for row in rows}) > 1
    now = any(row["caseload"] for row in rows)
    yield table(
        f"Observed rates have 95% intervals. {looked_at(view)}",
        [row for row in rows if row["people"] != 0 or row["caseload"]],
        {
            "Outcome: level": lambda r: f"{r['outcome']}: {wording.local_level(r['level'])}",
            "Within": lambda r: wording.only_if(spans, wording.span(r["horizon_days"])),
            "Risk, in 100": _span_of_risk,
            "Reoffended, in 100": _observed,
            "Supervised now, with or without a reoffence": lambda r: wording.only_if(
                now, wording.count(r, "caseload")
            ),
        },
    )


def _span_of_risk(level: Row) -> str:
    if not level.has("from_risk", "to_risk"):
        return wording.NONE
    low, high = (wording.per_100(level[end], 1) for end in ("from_risk", "to_risk"))
    if not level["from_risk"]:
        return f"under {high}"
    return f"{low} or more" if level["to_risk"] >= 1 else f"{low} to {high}"


def _observed(level: Row) -> str:
    if level["people"] == 0:
        return "nobody in it"
    if level["observed"] in (0, 1):
        return f"{'all' if level['observed'] else 'none'} of {wording.count(level, 'people')}"
    # The interval is clustered by person, so with a handful it is far too narrow.
    if (level["people"] or FEWEST) < FEWEST:
        return "too few people"
    return wording.rate(level, "observed")


def time_free(whole: View) -> Blocks:
    view = whole.lead.of_outcome
    rows = [row for row in view.rows("time_free") if row.has("risk") and _enough(row)]
    years = sorted({row["years_free"] for row in rows})
    if len(years) < 2:
        return
    starts = [row for row in rows if row["years_free"] == 0]
    steps = [
        f"from {wording.local_level(row['starting_level'])} after about "
        f"{_time(row['days_to_level_below'])}"
        for row in starts
        if row["days_to_level_below"]
    ]
    yield Finding(
        f"On time alone, the average person steps down {wording.listed(steps)}."
        if steps
        else "On time alone, no local level shown has its average risk fall to the level below.",
        "These are the model's figures with scores held as they were at the start. A person's own "
        "risk also moves with their scores. Later years rest on fewer people, and are less sure.",
    )
    cells = {(row["starting_level"], row["years_free"]): _risk(row) for row in rows}
    began = [row["starting_level"] for row in starts]
    yield Table(
        f"The mean risk (“{view.outcome}”) in 100, within {wording.span(rows[0]['horizon_days'])} "
        "from then, and its local level.",
        ["Years offence-free", *(f"Began at local {level}" for level in began)],
        [[str(y), *(cells.get((level, y), wording.NONE) for level in began)] for y in years],
    )


def _enough(row: Row) -> bool:
    return bool((row["people"] or 0) >= FEWEST)


def _risk(row: Row) -> str:
    return f"{wording.per_100(row['risk'], 1)} ({row['level']})"


def _time(days: float) -> str:
    months = max(round(days / 30.4), 1)
    return f"{months} month{'s' * (months > 1)}" if months < 24 else f"{days / 365:.1f} years"
