"""Whether change goes with reoffending."""

from collections.abc import Iterator

from reassess.engine.evidence import Evidence, link, tested_ratio
from reassess.engine.rows import Row
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Conclusion, Link, Sign


def change_matters(evidence: Evidence) -> Iterator[Conclusion]:
    """The interval for a point of true change decides, and nothing else does."""
    if not (within := evidence.row("change_effects", term=Effect.REAL_CHANGE)):
        return
    if link(within, evidence.definition) is Link.YES:
        answer = Sign.YES
    elif within.has("hr") and _less_than_between_people(evidence, within):
        answer = Sign.NO_CLEAR_SIGN
    else:
        answer = Sign.CANNOT_TELL
    yield Conclusion(
        ChangeQuestion.CHANGE_MATTERS,
        answer,
        within.cause,
        subject=Effect.REAL_CHANGE,
        at=within.extra_lag_days,
        **tested_ratio(within),
    )


def _less_than_between_people(evidence: Evidence, within: Row) -> bool:
    """Whether the interval rules out change mattering as much as differences between people."""
    scale, between = evidence.definition, evidence.row("change_effects", term=Effect.BETWEEN)
    if link(between, scale) is not Link.YES:
        return False
    return bool(
        within.hr_high < between.hr if scale.higher_is_riskier else within.hr_low > between.hr
    )
