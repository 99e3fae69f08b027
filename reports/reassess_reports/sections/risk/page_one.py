"""How accurate are the risks, and for whom?"""

from collections.abc import Iterator
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Answer, Figure
from reassess_reports.render.charts import estimates
from reassess_reports.view import View
from reassess_schema.model_file import Role
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Sign
from reassess_schema.outputs.cox.questions import Addition, CoxQuestion, Prediction
from reassess_schema.outputs.risk.model import AUC_BESIDE, COVARIATES_ALONE, FULL_MODEL
from reassess_schema.outputs.risk.questions import LARGE_GAP, Discrimination, RiskQuestion, Spread

_RANKS: dict[str, str] = {
    Discrimination.WELL: "The risks rank people well",
    Discrimination.MODERATELY_WELL: "The risks rank people moderately well",
    Discrimination.WEAKLY: "The risks rank people weakly",
    Discrimination.SLIGHTLY: "The risks rank people only slightly better than chance",
    Discrimination.BETTER_THAN_CHANCE: "The risks rank people better than chance",
    Discrimination.NO_BETTER_THAN_CHANCE: "The risks rank people no clearly better than chance",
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
_OFF: dict[str, str] = {
    Calibration.TOO_HIGH: "Overall, the risks were too high.",
    Calibration.TOO_LOW: "Overall, the risks were too low.",
    Spread.TOO_WIDE: "High risks were too high, and low ones too low.",
    Spread.TOO_NARROW: "High risks were too low, and low ones too high.",
}
_TOO_WIDE = "That is too wide to say how much better."
MISCALIBRATED = (Calibration.TOO_HIGH, Calibration.TOO_LOW)
_MOST_NAMED = 3


def how_accurate(view: View) -> Answer:
    """From the outcome's one risk model, which gives each person their risk and level."""
    scale, view = view.scale, view.of_outcome
    auc, model = conclusion(view, RiskQuestion.RISK_RANKS), view.row("risk_summary")
    if not (auc and auc.value is not None and model):
        why = wording.no_answer(view, auc.cause if auc else None)
        return Answer(why, cannot_rank(view), _other_outcomes(view))
    detail = (
        f"Of two people, one who reoffended within {wording.span(model['horizon_days'])} and one "
        f"who did not, the first had the higher risk {wording.per_100(auc.value)} times in 100 "
        "(chance is 50)."
    )
    likely = f"The likely range is {wording.per_100(auc.low)} to {wording.per_100(auc.high)}."
    sureness = wording.joined(
        wording.only_if(None not in (auc.low, auc.high), likely),
        wording.only_if(auc.answer == Discrimination.BETTER_THAN_CHANCE, _TOO_WIDE),
        miscalibration(view),
        group_verdict(view),
        _other_outcomes(view),
    )
    headline = _RANKS[auc.answer]
    if auc.answer not in _NO_CREDIT_TO_SHARE:
        headline += _credit(view, "and" if auc.answer in _FAINT_PRAISE else "but")
    history = view.rows("risk_terms", role=Role.HISTORY)
    uses = wording.only_if(history, "The risks also use earlier events.")
    detail = wording.joined(detail, uses, _backwards(view))
    headline = wording.joined(f"{headline}.", cannot_rank(view))
    return Answer(headline, detail, sureness, _figure(view, scale))


def cannot_rank(view: View) -> str:
    said = "These records say little about who is riskier, so the stated risks lie close together."
    return wording.only_if(view.row("risk_summary").ranks_people is False, said)


def miscalibration(view: View) -> str:
    questions = (RiskQuestion.RISK_CALIBRATION, RiskQuestion.RISK_SPREAD)
    return wording.joined(*(_OFF.get(answer_to(view, question), "") for question in questions))


def _other_outcomes(view: View) -> str:
    """Page one is about one outcome, but a fault in another's risks must not wait for page ten."""
    return " ".join(
        f"For “{other.outcome}”: {said[0].lower()}{said[1:]}"
        for other in view.by_outcome()
        if other.outcome != view.outcome
        if (
            said := wording.joined(cannot_rank(other), miscalibration(other), *_group_faults(other))
        )
    )


def _backwards(view: View) -> str:
    """A fitted model turns a backwards score round, so its own accuracy would not show that."""
    scales = [
        scale
        for scale in view.study.scales
        if _of_scale(view, scale, CoxQuestion.SCALE_PREDICTS) == Prediction.WRONG_WAY
        or _of_scale(view, scale, CoxQuestion.SCALE_ADDS) == Addition.WRONG_WAY
    ]
    said = f"The risks may read {wording.quoted(scales)} the opposite way to the study file."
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


def model_name(model: str) -> str:
    named = {FULL_MODEL: "everything together", COVARIATES_ALONE: "other factors alone"}
    return named.get(model, f"{model} alone")


def _figure(view: View, scale: str) -> Figure | None:
    """All from the landmarks at which the scale had a score. Bars start from chance."""
    metrics = AUC_BESIDE | {scale: "auc"}
    # A scale's first row for a metric is for its advised score.
    found = {n: view.row("risk_accuracy", model=scale, metric=m) for n, m in metrics.items()}
    aucs = {model: row["value"] for model, row in found.items() if row.has("value")}
    if not any(auc > 0.5 for auc in aucs.values()) or len({*aucs.values()}) < 2:
        return None
    names, texts = [*map(model_name, aucs)], [*map(wording.per_100, aucs.values())]
    axis = f"Pairs ranked rightly, in 100, only among those with a score on “{scale}” (from 50)"
    beyond_chance = [max(auc - 0.5, 0) for auc in aucs.values()]
    strong = [model == FULL_MODEL for model in aucs]
    return Figure(
        estimates.bars(names, beyond_chance, texts, axis, strong),
        "",
        f"{axis}: " + ", ".join(map(" ".join, zip(names, texts, strict=True))),
    )


def group_verdict(view: View) -> str:
    if not view.study.analysis.groups:
        return "No groups were named, so none was checked."
    return wording.joined(*_group_faults(view), *_group_doubts(view))


def _group_faults(view: View) -> Iterator[str]:
    groups = conclusions(view, RiskQuestion.RISK_GROUP_CALIBRATION)
    if off := [f"{g.answer} for {_group_name(g)}" for g in groups if g.answer in MISCALIBRATED]:
        which = wording.listed(off) if len(off) <= _MOST_NAMED else f"off for {len(off)} groups"
        yield f"Compared with other groups, risks were {which}."
    if worse := conclusions(view, RiskQuestion.RISK_GROUP_RANKS_WORSE, answer=Sign.YES):
        few = len(worse) <= _MOST_NAMED
        which = wording.listed(map(_group_name, worse)) if few else f"{len(worse)} groups"
        yield f"People were ranked less well within {which}."


def _group_doubts(view: View) -> Iterator[str]:
    """That no gap was found is never said without the size of one that could have been missed."""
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


def _group_name(group: Conclusion) -> str:
    return f"{group.subject} “{group.group!s:.30}”"
