"""Does change matter for reoffending?"""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import as_shown, conclusion
from reassess_reports.document import Answer, Blocks, Figure, Finding, table
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.outputs.reasons import Cause

_EFFECTS = {
    Effect.REAL_CHANGE: "Real change within a person",
    Effect.BETWEEN: "Difference between people",
}
_HEADLINES = {
    Sign.YES: "Yes: real change went with how often people reoffended.",
    Sign.NO_CLEAR_SIGN: "There is no clear sign that change matters.",
    Sign.CANNOT_TELL: "These data cannot tell whether change matters.",
}
_NEXT_STEPS = {
    Sign.YES: "Treat a clear change for the worse as a reason to review the case.",
    Sign.NO_CLEAR_SIGN: "Give more weight to where a score stands than to how it moved.",
}


def does_change_matter(view: View) -> Answer:
    answer = _answer(view)
    found = [v for v in view.by_pair() if v.title != view.title and _matters(v) == Sign.YES]
    pairs = wording.listed(f"{own.name} with “{own.outcome}”" for own in found)
    elsewhere = wording.only_if(found, f"Real change did go with reoffending for {pairs}.")
    return replace(answer, detail=wording.joined(answer.detail, elsewhere))


def _matters(view: View) -> str:
    return as_shown(view, ChangeQuestion.CHANGE_MATTERS)


def _answer(view: View) -> Answer:
    matters = conclusion(view, ChangeQuestion.CHANGE_MATTERS)
    within, between = (view.row("change_effects", term=term) for term in _EFFECTS)
    shown = within.has("hr") or within.has("reason")
    if not (matters and shown) or matters.cause == Cause.TOO_FEW_EVENTS:
        return Answer(wording.no_answer(view, matters.cause if matters else None))
    answer = Sign(matters.answer)
    if not within.has("hr"):
        why = wording.sentence(within["reason"])
        return Answer(_HEADLINES[answer], why, "This does not show that change is unimportant.")
    size = (
        "For each point that a person's true score rose, the rate of reoffending was "
        f"{wording.interval(within, 'hr')} times as high."
    )
    return Answer(
        _HEADLINES[answer],
        wording.joined(size, wording.base_rate(view)),
        _reading(answer, within),
        _figure(within, between),
        _NEXT_STEPS.get(answer, ""),
    )


def _reading(answer: Sign, within: Row) -> str:
    if answer is Sign.YES:
        return "This is an association. It does not show that changing a score changes risk."
    if answer is Sign.NO_CLEAR_SIGN:
        return "Change counts for less than differences between people, if it counts at all."
    if not within.has("events_needed"):
        return "Differences between people show no clear link the right way to compare it with."
    return (
        "Change may count for nothing, or for as much as differences between people. It would "
        f"take about {wording.count(within, 'events_needed')} reoffences to tell."
    )


def _figure(*rows: Row) -> Figure | None:
    if len(ratios := [ends for row in rows if (ends := row.with_bounds("hr"))]) < len(rows):
        return None
    names, axis = list(_EFFECTS.values()), "Reoffending, for one point more (1 = the same)"
    alt = (f"{name}: {wording.interval(r, 'hr')}" for name, r in zip(names, rows, strict=True))
    return Figure(estimates.intervals(names, ratios, axis, around=1), "", "; ".join(alt))


def effects(whole: View) -> Blocks:
    if not (views := [view for view in whole.by_pair() if view.rows("change_effects")]):
        return

    def ratio(view: View, term: Effect) -> str:
        row = view.row("change_effects", term=term)
        return row["reason"] or wording.interval(row, "hr")

    within = whole.rows("change_effects", term=Effect.REAL_CHANGE)
    lags = {row.extra_lag_days for row in within if row.has("hr", "extra_lag_days")}
    old = wording.listed(f"{days:.0f}" for days in sorted(lags))
    yield Finding(
        _answer(views[0]).headline,
        wording.joined(
            wording.only_if(views[1:], f"That is for {views[0].name} and “{views[0].outcome}”."),
            wording.only_if(
                lags,
                f"Only scores over {old} days old were used: newer ones may reflect an offence.",
            ),
        ),
    )
    yield table(
        "Hazard ratios for a point of true score, allowing for rater noise, with 95% intervals. "
        "Where an interval is very wide, the ratio itself says little.",
        views,
        {
            "Scale, outcome": lambda v: v.title,
            _EFFECTS[Effect.REAL_CHANGE]: lambda v: ratio(v, Effect.REAL_CHANGE),
            _EFFECTS[Effect.BETWEEN]: lambda v: ratio(v, Effect.BETWEEN),
            "Does change matter?": _matters,
        },
    )
