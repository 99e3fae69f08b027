"""The rates at each official level and band of scores: for everyone, and by group."""

from collections.abc import Callable, Sequence
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, across, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections import faults
from reassess_reports.sections.instrument import words
from reassess_reports.sections.instrument.words import band, horizon, outcomes, rates
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion
from reassess_schema.outputs.reasons import Topic

_STEPS: dict[str, str] = {
    Rate.HIGHER: "higher",
    Rate.LOWER: "lower: out of order",
    Rate.NO_CLEAR_DIFFERENCE: "alike",
    Rate.CANNOT_TELL: "?",
}


def does_it_hold(whole: View) -> Blocks:
    if not (views := words.instruments(whole)):
        return
    first, *rest = words.featured(whole)
    pairs = [own for view in views for own in outcomes(view)]
    yield Finding(
        words.does_it_hold(whole).headline,
        wording.joined(*(said for view in pairs for said in words.published(view))),
    )
    yield from map(Note, whole.notes(Topic.PUBLISHED))
    yield _figure(outcomes(first)[0])
    yield _by_band(outcomes(first), _counted(outcomes(first)[0]))
    yield from (_by_band(outcomes(view)[:1]) for view in rest)
    yield _ranking(pairs)


def other_scales(whole: View) -> Blocks:
    shown = [view.scale for view in words.featured(whole)]
    others = (view for view in words.instruments(whole) if view.scale not in shown)
    for first in (outcomes(view)[0] for view in others if view.scale in whole.study.scales):
        # One band would only give everyone's rate a second time.
        if len(rates(first, horizon_days=horizon(first), column=None)) > 1:
            yield _by_band([first])


def _figure(view: View) -> Figure | None:
    rows = rates(view, horizon_days=horizon(view), column=None)
    drawn = {band(row): ends for row in rows if (ends := row.with_bounds("rate", 100))}
    if len(drawn) < 2:
        return None
    axis = f"Reoffended (“{view.outcome}”) within {wording.span(horizon(view))}, in 100"
    chart = estimates.intervals(list(drawn), list(drawn.values()), axis, around=0)
    return Figure(chart, f"By {view.name}, with 95% intervals.", "The table below has these rates.")


def _counted(view: View) -> str:
    """How to read the tables of bands, said under the first of them."""
    row = view.row("instrument_sample")
    left_out = (
        f"{wording.people(view, row.left_out or 0)} whose follow-up stopped first are left out, "
        f"of whom {wording.count(row, 'left_out_events')} reoffended."
    )
    return wording.joined(
        "Rates allow for follow-up that ended early, and have 95% intervals. “Alike” cannot be "
        "told apart from the band before.",
        wording.only_if(row.left_out and row.has("left_out_events"), left_out),
    )


def _by_band(views: Sequence[View], more: str = "") -> Table | None:
    """One scale's bands, for some of its outcomes, at every horizon."""
    rows = [row for own in views for row in rates(own, column=None)]
    cells = {(r["outcome"], band(r), r["horizon_days"]): r for r in rows}

    def rate(days: int, line: Row) -> str:
        row = cells.get((line["outcome"], band(line), days))
        return wording.rate(row) if row and (row.has("rate") or row["hidden"]) else wording.NONE

    spans = wording.listed(dict.fromkeys(wording.span(horizon(own)) for own in views))
    within: dict[str, Callable[[Row], object]] = {
        f"Within {wording.span(days)}": partial(rate, days)
        for days in sorted({days for *_, days in cells})
    }
    return table(
        f"Reoffending in 100, by {views[0].name} at the start. Counts and comparisons are within "
        f"{spans}. {more}",
        [row for own in views for row in rates(own, horizon_days=horizon(own), column=None)],
        {
            "Outcome: band": lambda r: f"{r['outcome']}: {band(r)}",
            "People": lambda r: wording.count(r, "people"),
            "Reoffended": lambda r: wording.count(r, "reoffended"),
            **within,
            "Step": lambda r: _STEPS.get(r["step"], ""),
            "Published": lambda r: wording.per_100(r.expected, 1),
            "E/O": lambda r: wording.interval(r, "eo") if r.expected else wording.NONE,
        },
    )


def _ranking(pairs: Sequence[View]) -> Table | None:
    def line(view: View) -> Row:
        return view.row("first_score_auc", horizon_days=horizon(view))

    return table(
        "Each level and first score alone. Chance is 0.5 for the AUC and C, and 0 for d. Scales "
        "are scored for different people, so this is no head-to-head test.",
        pairs,
        {
            "Scale, outcome": lambda v: v.title,
            "Within": lambda v: wording.span(horizon(v)),
            "AUC": lambda v: wording.interval(line(v), "auc"),
            "Harrell's C": lambda v: wording.number(line(v)["harrell_c"]),
            "Cohen's d": lambda v: wording.number(line(v)["cohens_d"]),
            "Bands": words.order,
        },
    )


def by_group(whole: View) -> Blocks:
    if not (whole.study.analysis.groups and (views := words.featured(whole))):
        return
    view, lead = views[0], outcomes(views[0])[0]
    question = InstrumentQuestion.RATE_IN_GROUP

    def gap(row: Row) -> str:
        names = {"subject": row["column"], "group": row["group"]}
        return wording.gap(row, answer_to(whole.of(row), question, **names))

    amiss = faults.in_brief(whole, faults.adverse(whole, [question]))
    said = [amiss, *words.group_doubts(lead), words.kept_back(outcomes(view))]
    headline, *detail = [*filter(None, said)] or [wording.no_answer(lead)]
    caution = "A gap may come from policing or recording, as well as from the instrument."
    yield Finding(headline, wording.joined(*detail, caution))
    yield across(
        f"Each group's reoffending ÷ that of others who were alike on {view.name}. {wording.GAPS}",
        view.rows("instrument_groups"),
        ("Group", wording.group),
        lambda r: str(r["outcome"]),
        gap,
    )
    rows, down = [r for r in rates(lead, horizon_days=horizon(lead)) if r["column"]], wording.group
    within = f"Reoffending (“{lead.outcome}”) within {wording.span(horizon(lead))}"
    yield across(f"{within}, in 100.", rows, ("Group", down), band, wording.rate)
    yield across(
        "Where each group was placed: people (in 100).", rows, ("Group", down), band, _share
    )


def _share(row: Row) -> str:
    share = wording.only_if(row.has("share"), f" ({wording.per_100(row['share'])})")
    return wording.count(row, "people") + share
