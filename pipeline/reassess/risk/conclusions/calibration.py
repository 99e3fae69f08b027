"""Conclusions about whether predicted risks matched what happened, and about using them."""

from collections.abc import Iterator

from reassess.engine.evidence import SIGNIFICANCE, Evidence, estimate
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Sign
from reassess_schema.outputs.risk.questions import Restrict, RiskQuestion


def by_interval(low: float | None, high: float | None) -> Calibration:
    """From the 95% interval of a ratio that should be 1, such as expected ÷ observed."""
    if low is None or high is None:
        return Calibration.CANNOT_TELL
    if low <= 1 <= high:
        return Calibration.NOT_CLEARLY_OFF
    return Calibration.TOO_HIGH if low > 1 else Calibration.TOO_LOW


def later_starters(evidence: Evidence) -> Iterator[Conclusion]:
    summary = evidence.row("accuracy_summary")
    if ratio := summary and evidence.row("accuracy_later", rule=summary.rule, metric="eo"):
        yield Conclusion(
            RiskQuestion.LATER_STARTERS,
            by_interval(ratio.low, ratio.high),
            rule=ratio.rule,
            statistic="eo",
            value=ratio.value,
            low=ratio.low,
            high=ratio.high,
            threshold=1,
        )


def published_norms(evidence: Evidence) -> Iterator[Conclusion]:
    for line in evidence.rows("published_norms"):
        yield Conclusion(
            RiskQuestion.PUBLISHED_NORMS,
            by_interval(line.eo_low, line.eo_high),
            subject=line.norms,
            threshold=1,
            **estimate(line, "eo"),
        )


def group_calibration(evidence: Evidence) -> Iterator[Conclusion]:
    """By `eo_p`, which is already corrected for the number of groups in the column."""
    for line in evidence.rows("groups"):
        question, names = (
            RiskQuestion.GROUP_CALIBRATION,
            {"subject": line.column, "group": line.group},
        )
        if line.auc is None:
            yield Conclusion(question, Calibration.CANNOT_TELL, line.cause, **names)
            continue
        answer = Calibration.NOT_CLEARLY_OFF
        if line.eo_p is not None and line.eo_p < SIGNIFICANCE:
            answer = Calibration.TOO_HIGH if line.eo > 1 else Calibration.TOO_LOW
        yield Conclusion(
            question, answer, p=line.eo_p, threshold=SIGNIFICANCE, **names, **estimate(line, "eo")
        )


def group_interaction(evidence: Evidence) -> Iterator[Conclusion]:
    """Whether a point of score has a different odds ratio in the groups of one column."""
    tested = [line for line in evidence.rows("groups") if line.overall_interaction_p is not None]
    for column, p in {line.column: line.overall_interaction_p for line in tested}.items():
        answer = Sign.YES if p < SIGNIFICANCE else Sign.NO_CLEAR_SIGN
        yield Conclusion(
            RiskQuestion.GROUP_INTERACTION, answer, subject=column, p=p, threshold=SIGNIFICANCE
        )


def whom_to_restrict(evidence: Evidence) -> Iterator[Conclusion]:
    """The policy with the highest net benefit at each cost of a miss. A tie goes to the simpler."""
    lines = evidence.rows("net_benefit")
    for cost in dict.fromkeys(line.cost_of_a_miss for line in lines):
        at_cost = (line for line in lines if line.cost_of_a_miss == cost)
        top = max(at_cost, key=lambda line: line.net_benefit)
        benefits = {
            Restrict.NOBODY: 0,
            Restrict.EVERYONE: top.restrict_everyone,
            Restrict.BY_CUTOFF: top.net_benefit,
        }
        best = max(benefits, key=lambda policy: benefits[policy])
        yield Conclusion(
            RiskQuestion.WHOM_TO_RESTRICT,
            best,
            at=cost,
            statistic="net_benefit",
            value=benefits[best],
            threshold=top.cutoff if best is Restrict.BY_CUTOFF else None,
        )
