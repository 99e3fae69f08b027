"""Does change matter for reoffending?"""

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Answer, Figure
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.outputs.reasons import Cause

TRUE_EFFECTS = {
    Effect.REAL_CHANGE: "Real change within a person",
    Effect.BETWEEN: "Difference between people",
}
_HEADLINES = {
    Sign.YES: "Yes: real change went with how often people reoffended.",
    Sign.NO_CLEAR_SIGN: "There is no clear sign that change matters.",
    Sign.CANNOT_TELL: "These data cannot tell whether change matters.",
}


def does_change_matter(view: View) -> Answer:
    matters = conclusion(view, ChangeQuestion.CHANGE_MATTERS)
    within, between = (view.row("change_effects", term=term) for term in TRUE_EFFECTS)
    shown = within.has("hr") or within.has("reason")
    if not (matters and shown) or matters.cause == Cause.TOO_FEW_EVENTS:
        return Answer(wording.no_answer(view, matters.cause if matters else None))
    answer = Sign(matters.answer)
    old = f"Only scores over {wording.count(within, 'extra_lag_days')} days old were used"
    if not within.has("hr"):
        why = wording.sentence(within["reason"])
        if between.has("hr"):
            why += f" {old}, since a newer one may reflect the offence."
        return Answer(_HEADLINES[answer], why, "This does not show that change is unimportant.")
    sizes = wording.joined(
        "For each point that a person's true score rose, the rate of reoffending was "
        f"{wording.interval(within, 'hr')} times as high.",
        wording.only_if(
            between.has("hr"),
            f"For a point of difference between people it was {wording.interval(between, 'hr')}.",
        ),
        wording.base_rate(view),
    )
    sureness = f"{_reading(answer, within)} {old}."
    return Answer(_HEADLINES[answer], sizes, sureness, effect_figure(view))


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


def effect_figure(view: View) -> Figure | None:
    rows = {name: view.row("change_effects", term=term) for term, name in TRUE_EFFECTS.items()}
    ratios = [ends for row in rows.values() if (ends := row.with_bounds("hr"))]
    if len(ratios) < len(rows):
        return None
    axis = "Reoffending, for one point more (1 = the same)"
    return Figure(
        estimates.intervals(list(rows), ratios, axis, around=1),
        f"Hazard ratios with 95% intervals, allowing for rater noise. {wording.base_rate(view)}",
        "; ".join(f"{name}: {wording.interval(row, 'hr')}" for name, row in rows.items()),
    )
