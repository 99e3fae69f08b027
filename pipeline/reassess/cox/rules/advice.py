"""Which rule to advise: a sound default, unless another is clearly better."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from reassess.cox.rules.ranking import POSITIVE, TIED
from reassess.engine.job import Job
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.rules import RULES
from reassess_schema.study.terms import Change, Score, factors

Bics = Mapping[str, float]
"""By rule, for the rules that could be fitted."""

_CHANCE_OF_LUCK = 0.05


@dataclass(frozen=True)
class Advice:
    """See the table `advice`."""

    rule: str
    basis: Basis
    default: str
    rival: str | None = None
    lead: float | None = None
    lead_needed: float | None = None
    lagged_lead: float | None = None
    lag_days: int | None = None
    decided_on: str | None = None

    def for_outcome(self, outcome: str) -> "Advice":
        """The same rule. Only the outcome that the rules were compared on has the evidence."""
        if self.rival is None or outcome == self.decided_on:
            return self
        return Advice(self.rule, Basis.OTHER_OUTCOME, self.default, decided_on=self.decided_on)


def named_rule(job: Job) -> str | None:
    """The rule by which the study's `risk_terms` use the scale. Of several, the most preferred."""
    terms = (job.cohort.terms[text] for text in job.cohort.study.analysis.risk_terms or [])
    rules = [
        factor.rule if isinstance(factor, Score) else "latest"
        for term in terms
        for factor in factors(term)
        if isinstance(factor, Score | Change) and (factor.scale, factor.part) == (job.scale, None)
    ]
    usable = (rule for rule in rules if job.measurement.drift or not RULES[rule].needs_drift_model)
    return next(iter(by_preference(usable)), None)


def by_preference(rules: Iterable[str]) -> list[str]:
    return sorted(rules, key=lambda rule: RULES[rule].preference)


def clear_lead(rivals: int) -> float:
    """The lead in BIC that any of this many rivals reaches by luck at most one time in twenty.

    A wrong model's likelihood is k times the right one's with a probability of at most 1/k
    (Royall 2000). The chance is shared among the rivals, as Bonferroni's correction does.
    """
    return 2 * math.log(rivals / _CHANCE_OF_LUCK)


def clearly_beaten(rule: str, bics: Bics) -> bool:
    """Whether any of two or more rules leads this one by more than luck allows."""
    return bics[rule] - min(bics.values()) >= clear_lead(len(bics) - 1)


def unfitted_advice(rules: Iterable[str], scores_change: bool) -> Advice:
    """Where no model could be fitted."""
    order = by_preference(rules)
    if not scores_change:
        return _only_score(order)
    return Advice(order[0], Basis.NOT_COMPARED, order[0])


def advise(bics: Bics, lagged: Callable[[], Bics]) -> Advice:
    """The most preferred rule that no other clearly beats, both as dated and at a lag.

    A score made between an offence and its record flatters every rule that leans on the latest
    score. `lagged` refits the rules without such scores, and is called only if that can matter.
    """
    order = by_preference(bics)
    default, *others = order
    if not others:
        return Advice(default, Basis.ONLY_ONE_RULE, default)
    if max(bics.values()) - min(bics.values()) < TIED:
        return _only_score(order)
    needed, rival = clear_lead(len(others)), min(others, key=lambda rule: bics[rule])
    if (lead := bics[default] - bics[rival]) < needed:
        return Advice(default, Basis.NONE_CLEARLY_BETTER, default, rival, lead, needed)
    later = lagged()

    def lagged_lead(rule: str, over: str) -> float | None:
        return later[over] - later[rule] if {rule, over} <= {*later} else None

    def beats(rule: str, other: str) -> bool:
        return bics[other] - bics[rule] >= needed and (lagged_lead(rule, other) or 0) >= POSITIVE

    advised = next(rule for rule in order if not any(beats(other, rule) for other in order))
    if advised != default:
        basis, rival = Basis.CLEARLY_BETTER, advised
    elif lagged_lead(rival, default) is None:
        basis = Basis.LEAD_UNCHECKED
    else:
        basis = Basis.LEAD_JUST_BEFORE_EVENT
    lead = bics[default] - bics[rival]
    return Advice(advised, basis, default, rival, lead, needed, lagged_lead(rival, default))


def _only_score(order: list[str]) -> Advice:
    """With one score for each person, every rule gives it, and the plainest name is the truest."""
    rule = "latest" if "latest" in order else order[0]
    return Advice(rule, Basis.SCORES_NEVER_CHANGE, rule)
