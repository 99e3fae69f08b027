"""What a score alone means here: local norms, and bands of score."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, table
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic

_APART = (
    "These norms and bands use the score alone. They are not people's risks or levels, which use "
    "everything known about them and can be quite different."
)


def norms_and_levels(view: View) -> Blocks:
    rows = [row for row in view.rows("norms") if row.has("rate", "median_rate")]
    if rows:
        yield from _norms(rows)
    elif view.rows("levels"):
        yield Finding("Scores are put in bands, with no rate for each score.", _APART)
    if view.row("accuracy_summary"):
        yield from map(Note, view.notes(Topic.NORMS, Topic.LEVELS))
    yield table(
        "Bands of the score on becoming at risk, with reoffending within "
        f"{wording.span(view.row('levels')['horizon_days'] or 0)}.",
        [row for row in view.rows("levels") if row.has("lowest_score")],
        {
            "Score band": lambda r: r["level"],
            "Scores": _score_range,
            "People": lambda r: wording.count(r, "people"),
            "Reoffended, in 100": lambda r: wording.interval(r, "rate", 0, 100),
        },
    )
    yield from _incidence([row for row in view.rows("incidence") if row.has("reoffended")])
    yield _moves(view)


def _incidence(rows: list[Row]) -> Blocks:
    curves: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        curves.setdefault(row["level"], []).append((row["day"], 100 * row["reoffended"]))
    if not curves:
        return
    yield Figure(
        estimates.curves(curves, ("Days since first at risk", "Reoffended, in 100")),
        "Cumulative reoffending in each score band.",
        "A rising line for each band. The values are in tables/incidence.csv.",
    )
    at_risk = {(row["day"], row["level"]): wording.count(row, "at_risk") for row in rows}
    yield Table(
        "People still at risk in each band.",
        ["Day", *curves],
        [
            [f"{day:,}", *(at_risk.get((day, band), wording.NONE) for band in curves)]
            for day in sorted({row["day"] for row in rows})
        ],
    )


def _score_range(row: Row) -> str:
    low, high = row["lowest_score"], row["highest_score"]
    return wording.score(low) if low == high else f"{wording.score(low)} to {wording.score(high)}"


def _norms(rows: list[Row]) -> Blocks:
    within, typical = wording.span(rows[0]["horizon_days"]), wording.in_100(rows[0]["median_rate"])
    yield Finding(
        f"At the median score, the modelled rate of reoffending is {typical} within {within}.",
        _APART,
    )
    rates = {row["score"]: ends for row in rows if (ends := row.with_bounds("rate", 100))}
    if len(rates) > 2:
        yield Figure(
            estimates.line(list(rates), list(rates.values()), ("Score", "Modelled rate, in 100")),
            f"Within {within} of becoming at risk, with its 95% interval. At scores that few "
            "people have, the curve is an extrapolation.",
            f"The rate runs from {wording.in_100(rows[0]['rate'])} at the lowest score to "
            f"{wording.in_100(rows[-1]['rate'])} at the highest.",
        )
    yield table(
        "Local norms. Risk ratios are against the median score.",
        rows,
        {
            "Score": lambda r: wording.score(r["score"]),
            "Percentile": lambda r: wording.number(r["percentile"], 0),
            "Modelled rate, in 100": lambda r: wording.interval(r, "rate", 1, 100),
            "Risk ratio": lambda r: wording.interval(r, "risk_ratio"),
            "Band": lambda r: r["level"] or wording.NONE,
        },
    )


def _moves(view: View) -> Table | None:
    rows = view.rows("level_moves")
    if not any(row["people"] for row in rows):
        return None
    cells = {(row["from_level"], row["to_level"]): wording.count(row, "people") for row in rows}
    bands = [name for name in ("I", "II", "III", "IV", "V") if any(name in pair for pair in cells)]
    unlisted = "0" if view.exact else wording.NONE
    return Table(
        "How people moved between score bands, from first to last assessment. Some of the "
        "movement is rater noise.",
        ["From", *(f"To {name}" for name in bands)],
        [[first, *(cells.get((first, last), unlisted) for last in bands)] for first in bands],
    )
