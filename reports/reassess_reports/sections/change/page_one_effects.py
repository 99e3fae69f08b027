"""Does change matter for reoffending?"""

from typing import assert_never

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions, has_answer
from reassess_reports.document import Answer, Figure
from reassess_reports.render.charts import estimates
from reassess_reports.view import View
from reassess_schema.outputs.change.categories import ChangeCategory
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.change.questions import Carrier, ChangeMatters, ChangeQuestion
from reassess_schema.outputs.conclusions import Conclusion, Link, Rate
from reassess_schema.outputs.cox.questions import Basis, CoxQuestion

_AFTER = {ChangeCategory.IMPROVED: "improvement", ChangeCategory.DETERIORATED: "deterioration"}
_TERMS = {
    ChangeCategory.IMPROVED: Effect.IMPROVED_LAGGED,
    ChangeCategory.DETERIORATED: Effect.DETERIORATED_LAGGED,
}
_EITHER_WAY = "Yes: the way that scores moved went with how often people reoffended."
_YES = {
    Carrier.BOTH: "Yes: improvement went with less reoffending, and deterioration with more.",
    Carrier.IMPROVEMENT: "Yes: improvement went with less reoffending.",
    Carrier.DETERIORATION: "Yes: deterioration went with more reoffending.",
    Carrier.NEITHER_ALONE: _EITHER_WAY,
    Carrier.CANNOT_TELL: _EITHER_WAY,
}
_NOT_BY_ITSELF = {
    Carrier.BOTH: "",
    Carrier.IMPROVEMENT: "The link was not clear for deterioration by itself.",
    Carrier.DETERIORATION: "The link was not clear for improvement by itself.",
    Carrier.NEITHER_ALONE: "The link was not clear for improvement or deterioration by itself.",
    Carrier.CANNOT_TELL: "",
}
_ASSOCIATION = "This is an association. It does not show that changing a score changes risk."


def does_change_matter(view: View) -> Answer:
    matters = conclusion(view, ChangeQuestion.CHANGE_MATTERS)
    if not (matters and conclusions(view, ChangeQuestion.REASSESSING_HELPS)):
        if answer_to(view, CoxQuestion.BASIS_OF_ADVICE) == Basis.SCORES_NEVER_CHANGE:
            return Answer("These data cannot tell.", "Nobody's score changed while followed.")
        return Answer(wording.no_answer(view, matters.cause if matters else None))
    old = f"scores over {wording.number(matters.at, 0)} days old" if matters.at else "older scores"
    match answer := ChangeMatters(matters.answer):
        case ChangeMatters.YES:
            carrier = Carrier(answer_to(view, ChangeQuestion.CHANGE_CARRIED_BY))
            return Answer(
                _YES[carrier],
                f"{_rates_after_change(view)} {_NOT_BY_ITSELF[carrier]}".strip(),
                f"It held with {old}, and without the intake score. {_ASSOCIATION}",
                effect_figure(view),
            )
        case ChangeMatters.JUST_BEFORE_EVENT:
            return Answer(
                "Change clearly went with reoffending only just before an offence was recorded.",
                f"The link was not clear with {old}. The officer may already have known of the "
                "offence.",
                "A short-lived warning, or a weak but real link, would look the same.",
            )
        case ChangeMatters.NO_CLEAR_SIGN | ChangeMatters.CANNOT_TELL:
            return Answer(
                _short_of_yes(view, answer),
                _what_fell_short(matters, answer),
                "This does not show that change is unimportant. A modest link takes many "
                "reoffences to find.",
            )
        case _:
            assert_never(answer)


def _what_fell_short(drawn: Conclusion, matters: ChangeMatters) -> str:
    untested = matters is ChangeMatters.CANNOT_TELL
    if drawn.subject == Effect.GIVEN_MEAN:
        return (
            "The test is whether, of people with the same average score, those who were getting "
            "worse reoffended more than those who were improving."
        )
    if drawn.subject == Effect.SHIFT_LAGGED:
        return (
            "Change went with reoffending, but these data could not rule out that officers already "
            "knew of the offences."
        )
    return (
        "Change from the intake score went with reoffending, but later change "
        f"{'could not be tested' if untested else 'did not clearly do so'}. Intake scores may "
        "simply be less accurate."
    )


def _short_of_yes(view: View, matters: ChangeMatters) -> str:
    reversed_ = has_answer(view, ChangeQuestion.DIRECTION_ADDS, Link.WRONG_WAY)
    untested = matters is ChangeMatters.CANNOT_TELL
    match helps := Link(answer_to(view, ChangeQuestion.REASSESSING_HELPS)):
        case Link.YES:
            if reversed_:
                return "Later scores add to the first, but earlier ones counted for more."
            if untested:
                return "Later scores add to the first, but these data cannot tell if change does."
            return "Later scores add to the first, but the direction of change adds nothing clear."
        case Link.WRONG_WAY:
            return "Not as expected: better scores went with more reoffending."
        case Link.NO_CLEAR_SIGN | Link.CANNOT_TELL:
            if reversed_:
                return (
                    "Not as expected: for the same mean score, improvement went with more "
                    "reoffending."
                )
            return (
                "These data cannot tell."
                if untested
                else "There is no clear sign that change matters."
            )
        case _:
            assert_never(helps)


def _rates_that_differ(view: View) -> dict[ChangeCategory, float]:
    return {
        category: drawn.value
        for category in _AFTER
        for drawn in conclusions(view, ChangeQuestion.RATE_AFTER_CHANGE, subject=category)
        if drawn.answer in (Rate.HIGHER, Rate.LOWER) and drawn.value is not None
    }


def _rates_after_change(view: View) -> str:
    said = [
        f"{wording.in_100(rate)} after reliable {_AFTER[category]}"
        for category, rate in _rates_that_differ(view).items()
    ]
    if not (said and (sizes := view.row("analysed")).has("base_rate", "base_days")):
        return wording.base_rate(view)
    return (
        f"If {wording.in_100(sizes['base_rate'])} unchanged people reoffend within "
        f"{wording.span(sizes['base_days'])}, the model gives {wording.listed(said)}."
    )


def effect_figure(view: View) -> Figure | None:
    """Only for the directions of change that were found to matter."""
    rows = {str(c): view.row("change_effects", term=_TERMS[c]) for c in _rates_that_differ(view)}
    if not (ratios := {name: ends for name, r in rows.items() if (ends := r.with_bounds("hr"))}):
        return None
    axis = "Reoffending, against the unchanged (1 = the same)"
    return Figure(
        estimates.intervals(list(ratios), list(ratios.values()), axis, around=1),
        f"Hazard ratios, given the first score. {wording.base_rate(view)}",
        "; ".join(f"{name}: {wording.interval(rows[name], 'hr')}" for name in ratios),
    )
