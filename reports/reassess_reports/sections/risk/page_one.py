"""How accurate are the risks, and for whom?"""

from collections.abc import Iterator
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Answer
from reassess_reports.sections import faults
from reassess_reports.view import View
from reassess_schema.outputs.conclusions import Calibration
from reassess_schema.outputs.cox.questions import Addition, CoxQuestion, Prediction
from reassess_schema.outputs.risk.questions import LARGE_GAP, Discrimination, RiskQuestion

_RANKS: dict[str, str] = {
    Discrimination.WELL: "The risks rank people well",
    Discrimination.MODERATELY_WELL: "The risks rank people moderately well",
    Discrimination.WEAKLY: "The risks rank people weakly",
    Discrimination.SLIGHTLY: "The risks rank people only slightly better than chance",
    Discrimination.BETTER_THAN_CHANCE: "The risks rank people better than chance",
    Discrimination.NO_BETTER_THAN_CHANCE: "The risks rank people no clearly better than chance",
    Discrimination.WORSE_THAN_CHANCE: "The risks rank people the wrong way",
    Discrimination.TOO_IMPRECISE: "Too few people reoffended to tell how well the risks rank them",
    Discrimination.CANNOT_TELL: "These data cannot tell how well the risks rank people",
}
_NO_CREDIT_TO_SHARE = (
    Discrimination.NO_BETTER_THAN_CHANCE,
    Discrimination.TOO_IMPRECISE,
    Discrimination.CANNOT_TELL,
)
_FAINT_PRAISE = (Discrimination.WEAKLY, Discrimination.SLIGHTLY)
_ADDS: dict[str, str] = {
    Addition.A_LITTLE: "only a little",
    Addition.NO_CLEAR_SIGN: "nothing clear",
}
_TOO_WIDE = "That is too wide to say how much better."
_OF_GROUPS = (RiskQuestion.RISK_GROUP_CALIBRATION, RiskQuestion.RISK_GROUP_RANKS_WORSE)
_MISSTATED = (RiskQuestion.RISK_CALIBRATION, RiskQuestion.RISK_SPREAD, *_OF_GROUPS)
_APPROVE = "Read the model card. The risks are only a second opinion unless the agency approves it."
_HOLD_BACK = "Do not approve this model until these faults are understood."


def how_accurate(view: View) -> Answer:
    """From the outcome's one risk model, with what is amiss in any outcome's."""
    view = view.of_outcome
    auc, model = conclusion(view, RiskQuestion.RISK_RANKS), view.row("risk_summary")
    amiss = faults.adverse(view, _MISSTATED)
    said = wording.joined(faults.in_brief(view, amiss), wording.by_outcome(view, cannot_rank))
    if not (auc and auc.value is not None and model):
        return Answer(ranks(view), said)
    detail = (
        f"Of two people, one who reoffended within {wording.span(model['horizon_days'])} and one "
        f"who did not, the first had the higher risk {wording.per_100(auc.value)} times in 100 "
        "(chance is 50)."
    )
    low, high = wording.per_100(auc.low), wording.per_100(auc.high)
    likely = f"The likely range is {low} to {high} times."
    sureness = wording.joined(
        wording.only_if(None not in (auc.low, auc.high), likely),
        wording.only_if(auc.answer == Discrimination.BETTER_THAN_CHANCE, _TOO_WIDE),
        *_group_doubts(view),
    )
    headline = _RANKS[auc.answer]
    if auc.answer not in _NO_CREDIT_TO_SHARE:
        headline += _credit(view, "and" if auc.answer in _FAINT_PRAISE else "but")
    said = wording.joined(said, _backwards(view))
    step = _HOLD_BACK if said else wording.only_if(auc.answer not in _NO_CREDIT_TO_SHARE, _APPROVE)
    return Answer(f"{headline}.", wording.joined(detail, said), sureness, next_step=step)


def ranks(view: View) -> str:
    auc = conclusion(view, RiskQuestion.RISK_RANKS)
    if auc and auc.value is not None:
        return f"{_RANKS[auc.answer]}."
    return wording.no_answer(view, auc.cause if auc else None)


def cannot_rank(view: View) -> str:
    said = "These records say little about who is riskier, so the stated risks lie close together."
    return wording.only_if(view.row("risk_summary").ranks_people is False, said)


def _backwards(view: View) -> str:
    """A model gives a backwards score no weight, so its own accuracy would not show the fault."""
    scales = [
        scale
        for scale in view.study.scales
        if _of_scale(view, scale, CoxQuestion.SCALE_PREDICTS) == Prediction.WRONG_WAY
        or _of_scale(view, scale, CoxQuestion.SCALE_ADDS) == Addition.WRONG_WAY
    ]
    said = f"The risks make little or no use of what runs the wrong way: {wording.quoted(scales)}."
    return wording.only_if(scales, said)


def _of_scale(view: View, scale: str, question: CoxQuestion) -> str:
    return answer_to(replace(view, scale=scale), question)


def _credit(view: View, joint: str) -> str:
    """A scale is credited only with what it adds, as the combined model's test judges that."""
    scales = [name for name in view.study.scales if name not in view.study.analysis.covariates]
    answers = {scale: _of_scale(view, scale, CoxQuestion.SCALE_ADDS) for scale in scales}
    clauses = [
        f"{wording.quoted(names)} {'adds' if len(names) == 1 else 'each add'} {amount}"
        for answer, amount in _ADDS.items()
        if (names := [scale for scale in scales if answers[scale] == answer])
    ]
    return wording.only_if(clauses, f", {joint} {' and '.join(clauses)} to the other factors")


def group_verdict(view: View) -> str:
    amiss = faults.in_brief(view, faults.adverse(view, _OF_GROUPS))
    return wording.joined(amiss, *_group_doubts(view)) or wording.no_answer(view)


def _group_doubts(view: View) -> Iterator[str]:
    """That no gap was found is never said without the size of one that could have been missed."""
    if not view.study.analysis.groups:
        yield "No groups were named, so none was checked."
    groups = conclusions(view, RiskQuestion.RISK_GROUP_CALIBRATION)
    quiet = [group for group in groups if group.answer == Calibration.NOT_CLEARLY_OFF]
    if gaps := [max(group.high, 1 / group.low) - 1 for group in quiet if group.low and group.high]:
        yield (
            f"{_some_of(len(gaps), len(groups))} showed no clear gap in reoffending from others "
            f"with the same risk, but one of up to {max(gaps):.0%} cannot be ruled out."
        )
    if unsure := sum(group.answer == Calibration.CANNOT_TELL for group in groups):
        yield (
            f"{_some_of(unsure, len(groups))} had too few reoffences to tell: a gap of "
            f"{LARGE_GAP - 1:.0%} or more cannot be ruled out."
        )
    unnamed = {*view.study.analysis.groups} - {group.subject for group in groups}
    if not view.exact and (unnamed or len(groups) < len(view.rows("risk_groups"))):
        yield f"{'Other groups' if groups else 'Results by group'} are in the staff report only."


def _some_of(some: int, groups: int) -> str:
    if some < groups:
        return f"{some} of the {groups} groups"
    return f"The {groups} groups" if groups > 1 else "The one group"
