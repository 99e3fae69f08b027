"""Conclusions about the official levels and each scale's bands, norms and cut-offs."""

from collections.abc import Iterator
from itertools import pairwise

from reassess.engine.evidence import SIGNIFICANCE, Evidence, estimate
from reassess.engine.rows import Row
from reassess.risk.conclusions import CHANCE, by_interval, grade_auc, group_gap, spread_of
from reassess.stats.errors import MIN_EVENTS
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion, Order
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.risk.questions import Discrimination

_GAPS = {
    Calibration.TOO_LOW: Rate.HIGHER,
    Calibration.TOO_HIGH: Rate.LOWER,
    Calibration.NOT_CLEARLY_OFF: Rate.NO_CLEAR_DIFFERENCE,
    Calibration.CANNOT_TELL: Rate.CANNOT_TELL,
}


def instrument_ranks(evidence: Evidence) -> Iterator[Conclusion]:
    if days := evidence.row("instrument_sample").horizon_days:
        line = evidence.row("first_score_auc", horizon_days=days)
        grade = grade_auc(line.auc, line.auc_low, line.auc_high)
        if line.auc_high is not None and line.auc_high < CHANCE:
            grade = Discrimination.WORSE_THAN_CHANCE
        question = InstrumentQuestion.INSTRUMENT_RANKS
        yield Conclusion(question, grade, at=days, **estimate(line, "auc"))


def levels_in_order(evidence: Evidence) -> Iterator[Conclusion]:
    if days := evidence.row("instrument_sample").horizon_days:
        name = "official_levels" if evidence.scale in evidence.study.level_scales else "score_bands"
        where = {"horizon_days": days, "column": None}
        # One fall settles it, so it is shared if that fall is, whatever else is hidden.
        fall = evidence.row(name, step=Rate.LOWER, **where).step
        order = Order.OUT_OF_ORDER if fall else _order(evidence.rows(name, **where))
        yield Conclusion(InstrumentQuestion.LEVELS_IN_ORDER, order, at=days)


def _order(lines: list[Row]) -> Order:
    """A level that nobody was placed at has no part in it."""
    # Every step is read, so that "no fall" is never shared while one is hidden.
    rates = [rate for rate, _ in ((line.rate, line.step) for line in lines if line.people)]
    if None in rates or len(rates) < 2 or sum(line.reoffended for line in lines) < MIN_EVENTS:
        return Order.CANNOT_TELL
    return Order.IN_ORDER if all(a < b for a, b in pairwise(rates)) else Order.NOT_CLEARLY_OUT


def rate_in_group(evidence: Evidence) -> Iterator[Conclusion]:
    for line in evidence.rows("instrument_groups"):
        yield _gap(InstrumentQuestion.RATE_IN_GROUP, line)


def moved_in_group(evidence: Evidence) -> Iterator[Conclusion]:
    for line in evidence.rows("overrides"):
        if line.column and line.direction == "up":
            yield _gap(InstrumentQuestion.MOVED_UP_IN_GROUP, line)
        elif line.column:
            yield _gap(InstrumentQuestion.MOVED_DOWN_IN_GROUP, line)


def _gap(question: InstrumentQuestion, line: Row) -> Conclusion:
    names = {"subject": line.column, "group": line.group}
    if line.p is None:
        return Conclusion(question, Rate.CANNOT_TELL, Cause.TOO_FEW_EVENTS, **names)
    answer, figures = _GAPS[group_gap(line)], estimate(line, "rate_ratio") | names
    return Conclusion(question, answer, p=line.p, threshold=SIGNIFICANCE, **figures)


def published_norms(evidence: Evidence) -> Iterator[Conclusion]:
    for line in evidence.rows("published_norms"):
        answer = by_interval(line.eo_low, line.eo_high)
        if answer is Calibration.NOT_CLEARLY_OFF and (line.events or MIN_EVENTS) < MIN_EVENTS:
            answer = Calibration.CANNOT_TELL
        question = InstrumentQuestion.PUBLISHED_NORMS
        yield Conclusion(question, answer, subject=line.norms, threshold=1, **estimate(line, "eo"))


def published_spread(evidence: Evidence) -> Iterator[Conclusion]:
    """Norms can be right overall, yet too high at one end and too low at the other."""
    for line in evidence.rows("published_norms"):
        answer, figures = spread_of(line.slope_low, line.slope_high), estimate(line, "slope")
        question = InstrumentQuestion.PUBLISHED_SPREAD
        yield Conclusion(question, answer, subject=line.norms, threshold=1, **figures)
