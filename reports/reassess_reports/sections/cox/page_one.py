"""Which score should we use today?"""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Answer
from reassess_reports.sections import faults
from reassess_reports.view import Row, View
from reassess_reports.wording import RULE_WORDS, only_if
from reassess_schema.outputs.conclusions import Rate
from reassess_schema.outputs.cox.questions import Basis, CoxQuestion, Loss, Prediction, Strength
from reassess_schema.outputs.reasons import Topic
from reassess_schema.parts import Part
from reassess_schema.rules import RULES

_SIMPLER = (
    CoxQuestion.HAND_MEAN_LOSES,
    CoxQuestion.LATEST_SCORE_LOSES,
    CoxQuestion.FIRST_SCORE_LOSES,
)
_DID: dict[str, str] = {
    Loss.CLEARLY: "ranked people less well",
    Loss.LITTLE: "did about as well",
    Loss.GAINS: "ranked people a little better",
    Loss.UNCLEAR: "could be better or worse",
}
_MOST_SCALES = 3


def which_scores(view: View) -> Answer:
    """With a line on each of the next few scales, and on any that fails to predict."""
    others = [replace(view, scale=name) for name in view.study.dynamic_scales if name != view.scale]
    others = [other for other in others if not other.retired]
    lines = [
        f"For “{other.scale}”, use {RULE_WORDS[rule]}."
        for other in others[:_MOST_SCALES]
        if (rule := answer_to(other, CoxQuestion.SCORE_TO_USE)) in RULES and not _doubt(other)
    ]
    answer = which_score(view)
    amiss = faults.adverse(replace(view, scale=""), [CoxQuestion.SCALE_PREDICTS])
    told = {said: rows for said, rows in amiss.items() if _is_news(view, rows)}
    detail = wording.joined(answer.detail, *lines, faults.in_brief(view, told))
    return replace(answer, detail=detail)


def _is_news(view: View, rows: list[Row]) -> bool:
    """The headline has already told of a fault in page one's own scale and outcome."""
    return any(view.of(row).title != view.title for row in rows)


def which_score(view: View) -> Answer:
    strength = conclusion(view, CoxQuestion.STRENGTH_OF_WINNER)
    untested = wording.no_answer(view, strength.cause if strength else None)
    if (rule := answer_to(view, CoxQuestion.SCORE_TO_USE)) not in RULES:
        return Answer(untested)
    use, meaning = f"use {RULE_WORDS[rule]}.", _meaning(view, rule)
    if not strength or strength.answer == Strength.NOT_ESTIMABLE:
        return Answer(f"By default, {use}", meaning, wording.joined(_why(view), untested))
    if doubt := _doubt(view):
        return replace(doubt, detail=wording.joined(doubt.detail, f"If the scale is kept, {use}"))
    detail = wording.joined(meaning, *_simpler_rules(view, rule), _rate_per_step(view))
    return Answer(wording.sentence(use), detail, _why(view), next_step=_next_step(view))


def _meaning(view: View, rule: str) -> str:
    spec = RULES[rule]
    return only_if(spec.definition and not spec.second_term, f"That is {spec.definition}.")


def _next_step(view: View) -> str:
    # Only the page of someone who is known to be supervised has a score to use today.
    has_pages = Part.CHANGE in view.parts and not view.notes(Topic.WORKLISTS)
    where = only_if(has_pages, " Each supervised person's page gives it.")
    return f"Use this score in decisions and in research.{where}"


def _why(view: View) -> str:
    if not (basis := conclusion(view, CoxQuestion.BASIS_OF_ADVICE)):
        return ""
    rival = wording.sentence(RULE_WORDS.get(basis.rule or "", "another")).removesuffix(".")
    lag = f"{wording.number(basis.at, 0)} days" if basis.at else "months"
    # On page one this follows the advice for other scales, which may rest on something else.
    advised = f"The score advised for “{view.scale}”"
    reasons: dict[str, str] = {
        Basis.NONE_CLEARLY_BETTER: f"{advised} is the usual choice, and no other did clearly "
        "better here.",
        Basis.CLEARLY_BETTER: f"{advised} did clearly better than the usual choice, and "
        f"still led without scores made in the {lag} before an offence was recorded.",
        Basis.LEAD_JUST_BEFORE_EVENT: f"{rival} did better only with scores made in the {lag} "
        "before an offence was recorded, which may already reflect it. Those are left out here.",
        Basis.LEAD_UNCHECKED: f"{rival} did better, but may only reflect offences that were not "
        "yet on record. These data could not rule that out.",
        Basis.SCORES_NEVER_CHANGE: "Nobody's score changed while they were followed, so there is "
        "no other to use.",
        Basis.ONLY_ONE_RULE: "There was nothing to compare it with.",
        Basis.NOT_COMPARED: "This is the usual choice, untested here.",
        Basis.OTHER_OUTCOME: f"{advised} was chosen on an earlier outcome in the study's list, so "
        "that each person has one score for every kind of reoffending.",
        Basis.NAMED: f"{advised} is the one that the study's risk_terms name.",
    }
    return reasons.get(basis.answer, "")


def _doubt(view: View) -> Answer | None:
    """The answer when the scale does not predict as it should."""
    match answer_to(view, CoxQuestion.SCALE_PREDICTS):
        case Prediction.WRONG_WAY:
            return Answer(
                "The scale runs the wrong way here.",
                "Scores that the study calls riskier went with less reoffending. "
                + wording.base_rate(view),
                next_step="Check which end is the risky one, and the coding.",
            )
        case Prediction.NO_CLEAR_SIGN:
            beyond = only_if(factors := wording.covariates(view), f" beyond {factors}")
            return Answer(
                f"The scale does not clearly predict here{beyond}.",
                wording.joined("That is for the score advised.", wording.base_rate(view)),
                "This does not show that the scale is useless. A modest link takes many "
                "reoffences to find.",
            )
    return None


def _simpler_rules(view: View, advised: str) -> list[str]:
    """A sentence for each answer, which names the rules that have it."""
    if answer_to(view, CoxQuestion.BASIS_OF_ADVICE) == Basis.SCORES_NEVER_CHANGE:
        return []
    named: dict[str, list[str]] = {}
    for simpler in (each for question in _SIMPLER for each in conclusions(view, question)):
        if simpler.rule and simpler.rule != advised and simpler.answer in _DID:
            by_hand = only_if(simpler.question == CoxQuestion.HAND_MEAN_LOSES, " (easy by hand)")
            named.setdefault(simpler.answer, []).append(RULE_WORDS[simpler.rule] + by_hand)
    return [wording.sentence(f"{wording.listed(n)} {_DID[loss]}") for loss, n in named.items()]


def _rate_per_step(view: View) -> str:
    rate, overall = conclusion(view, CoxQuestion.RATE_PER_STEP), wording.overall_rate(view)
    clear = rate and rate.answer in (Rate.HIGHER, Rate.LOWER)
    if not (rate and clear and overall and rate.value):
        return wording.base_rate(view)
    step = "point" if rate.at == 1 else f"{wording.number(rate.at, 0)} points"
    moved = wording.times_or_percent(rate.value, rate.answer)
    given = only_if(factors := wording.covariates(view), f", allowing for {factors}")
    return f"With each extra {step} the rate of reoffending was {moved}{given}. Overall, {overall}."
