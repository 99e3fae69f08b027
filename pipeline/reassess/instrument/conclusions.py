"""Conclusions about the official levels and each scale's bands, norms and cut-offs."""

from collections.abc import Iterator

from reassess.engine.evidence import Evidence, estimate
from reassess.risk.conclusions import by_interval
from reassess_schema.outputs.conclusions import Conclusion
from reassess_schema.outputs.instrument.questions import InstrumentQuestion, Restrict


def published_norms(evidence: Evidence) -> Iterator[Conclusion]:
    for line in evidence.rows("published_norms"):
        yield Conclusion(
            InstrumentQuestion.PUBLISHED_NORMS,
            by_interval(line.eo_low, line.eo_high),
            subject=line.norms,
            threshold=1,
            **estimate(line, "eo"),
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
            InstrumentQuestion.WHOM_TO_RESTRICT,
            best,
            at=cost,
            statistic="net_benefit",
            value=benefits[best],
            threshold=top.cutoff if best is Restrict.BY_CUTOFF else None,
        )
