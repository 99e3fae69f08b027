"""Whether the instrument holds: every scale and outcome, in one section."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Bullets, Finding, Note, Table, Text, fold, table
from reassess_reports.sections.instrument import words
from reassess_reports.sections.instrument.scoring import scoring_quality
from reassess_reports.sections.instrument.words import band, horizon, name, outcomes, rates
from reassess_reports.view import Row, View
from reassess_schema.outputs.instrument.questions import InstrumentQuestion

Cell = Callable[[Row], str]


def does_it_hold(whole: View) -> Blocks:
    if not (views := words.instruments(whole)):
        return
    answer, featured = words.does_it_hold(whole), words.featured(whole) or views[:1]
    yield Finding(answer.headline, answer.finding.detail)
    yield from map(_by_band, featured)
    yield _gaps(featured[0])
    yield _ranking(views)
    shown = [view.scale for view in featured]
    yield _faults([view for view in views if view.scale not in shown])
    yield scoring_quality(whole)
    for view in views:
        yield fold(wording.capitalised(f"{name(view)}, in full"), *_details(view, shown))


def _outcome_and_band(row: Row) -> str:
    return f"{row['outcome']}: {band(row)}"


def _by_band(view: View) -> Table | None:
    views = outcomes(view)
    spans = wording.listed(dict.fromkeys(wording.span(horizon(own)) for own in views))
    return table(
        f"Reoffending within {spans}, by {name(view)} at the start. Rates are in 100, with 95% "
        "intervals, and allow for follow-up that ended early.",
        [row for own in views for row in rates(own, horizon_days=horizon(own), column=None)],
        {
            "Outcome: band": _outcome_and_band,
            "People": lambda r: wording.count(r, "people"),
            "Reoffended": lambda r: wording.count(r, "reoffended"),
            "Rate": words.rate,
            "Published": lambda r: wording.per_100(r.expected, 1),
            "Published ÷ observed": lambda r: (
                wording.interval(r, "eo") if r.expected else wording.NONE
            ),
        },
    )


def _ranking(views: Sequence[View]) -> Table:
    pairs = [own for view in views for own in outcomes(view)]
    return Table(
        "Each level and score alone. Chance is 0.5 for the AUC and C, and 0 for d. Scales are "
        "scored for different people, so this is no head-to-head test.",
        ["Scale, outcome", "Within", "AUC", "Harrell's C", "Cohen's d", "Bands"],
        list(map(_ranking_line, pairs)),
    )


def _ranking_line(view: View) -> list[str]:
    row = view.row("first_score_auc", horizon_days=horizon(view))
    figures = (wording.interval(row, key) for key in ("auc", "harrell_c", "cohens_d"))
    order = conclusion(view, InstrumentQuestion.LEVELS_IN_ORDER)
    title = f"{view.scale}, {view.outcome}"
    return [title, wording.span(horizon(view)), *figures, order.answer if order else "hidden"]


def _faults(views: Sequence[View]) -> Bullets | None:
    """The same fault is said once, with every scale and outcome that has it."""
    found: dict[str, list[str]] = {}
    for own in (own for view in views for own in outcomes(view)):
        for fault in words.faults(own):
            found.setdefault(fault, []).append(f"{name(own)} and “{own.outcome}”")
    lines = [f"For {'; '.join(who)}: {said[0].lower()}{said[1:]}" for said, who in found.items()]
    return Bullets(lines) if lines else None


def _gaps(view: View) -> Table | None:
    def gap(row: Row) -> str:
        own = replace(view, outcome=row["outcome"])
        return words.gap(own, InstrumentQuestion.RATE_IN_GROUP, row)

    return _across(
        f"Each group's rate of recorded reoffending ÷ that of others who were alike on {name(view)}"
        f". {words.SEVERAL} A gap may come from policing or recording, as well as the instrument.",
        view.rows("instrument_groups"),
        ("Group", words.group),
        lambda r: str(r["outcome"]),
        gap,
    )


def _details(view: View, featured: Sequence[str]) -> Blocks:
    yield _across(
        "Reoffending, in 100. A rate is left out where too few could be followed.",
        rates(view, column=None),
        ("Outcome: band", _outcome_and_band),
        lambda r: f"Within {wording.span(r['horizon_days'])}",
        words.rate,
    )
    yield _left_out(view)
    for own in outcomes(view):
        if alike := words.alike(own):
            yield Text(f"For “{own.outcome}”: {alike[0].lower()}{alike[1:]}")
        for row in own.rows("published_norms"):
            if row.has("slope"):
                slope = wording.interval(row, "slope")
                yield Note(f"Against {row['norms']}, the calibration slope is {slope}.")
            if not row["covers_all_scores"]:
                yield Note(f"People with scores outside {row['norms']} are left out of its check.")
        if view.scale in featured:
            within = f"Reoffending within {wording.span(horizon(own))}"
            yield _by_group(own, within, words.rate_and_counts)
    if view.scale in featured:
        placed = "Where each group was placed"
        yield _by_group(outcomes(view)[0], placed, lambda r: wording.per_100(r["share"]))
    if view.scale != featured[0]:
        yield _gaps(view)
    yield table(
        "Where each score stands among those that people began with.",
        outcomes(view)[0].rows("norms"),
        {
            "Score": lambda r: wording.score(r["score"]),
            "Percentile": lambda r: wording.number(r["percentile"], 0),
        },
    )


def _left_out(view: View) -> Table | None:
    counts = {
        "Counted": "people",
        "Never scored": "unscored",
        "Left out": "left_out",
        "Of those, reoffended": "left_out_events",
    }
    columns: dict[str, Cell] = {"Outcome": lambda r: str(r["outcome"])}
    return table(
        "People are left out if their follow-up stopped before they were scored.",
        view.rows("instrument_sample"),
        columns | {title: partial(wording.count, key=key) for title, key in counts.items()},
    )


def _by_group(view: View, caption: str, cell: Cell) -> Table | None:
    rows = [row for row in rates(view, horizon_days=horizon(view)) if row["column"]]
    return _across(f"{caption}, in 100.", rows, ("Group", words.group), band, cell)


def _across(
    caption: str, rows: Sequence[Row], down: tuple[str, Cell], header: Cell, cell: Cell
) -> Table | None:
    """A line for each value of `down`, and a column for each `header`."""
    title, line = down
    cells = {(line(row), header(row)): cell(row) for row in rows}

    def under(column: str, row: Row) -> str:
        return cells.get((line(row), column), wording.NONE)

    columns: dict[str, Cell] = {column: partial(under, column) for _, column in cells}
    return table(caption, list({line(row): row for row in rows}.values()), {title: line} | columns)
