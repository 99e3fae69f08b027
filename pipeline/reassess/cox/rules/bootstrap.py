"""The share of person-level bootstrap samples that each rule wins.

A sample is a weight for each person, so no rows are copied. Each person's influence on the
log-likelihood and on its gradient says closely where a sample puts a rule, so only the rules that
are then nearly tied for first are refitted.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np

from reassess.arrays import Floats, Ints, sum_by
from reassess.cox.rules.fits import for_each_rule
from reassess.cox.rules.ranking import TIED
from reassess.stats.errors import NotEstimableError
from reassess.stats.newton import maximise
from reassess.stats.partial_likelihood import Likelihood
from reassess.threads import in_threads

_STANDARD_ERRORS = 8
_MARGIN = 16
"""In BIC points: room for what refitting can gain, when rules are ruled out before any sample."""
_SAFETY = 4
"""How many times its likely error a rule must trail by, in a sample, to go without a refit."""


@dataclass(frozen=True)
class Contender:
    rules: list[str]
    """More than one where they are the same model, as all are if nobody is reassessed."""
    point: Likelihood
    bic: float
    influence: Floats
    """On the BIC, for each person."""

    @cached_property
    def _dfbeta(self) -> Floats:
        """How far one more copy of each episode moves the coefficients. Shape (terms, episodes)."""
        return np.linalg.solve(self.point.information, self.point.score_residuals())

    def gain(self, copies: Floats) -> float:
        """About what a refit would take off the BIC, with this many copies of each episode."""
        step = self._dfbeta @ copies
        return float(step @ self.point.information @ step)

    def refitted_bic(self, copies: Floats) -> float:
        """The search starts where the influences point, which is mostly close enough to end it."""
        design = self.point.design
        at = partial(Likelihood, design, copies=copies)
        best = at(self.point.beta + self._dfbeta @ copies)
        # A rare category can lose all its events in a sample. The likelihood still has a ceiling.
        with suppress(NotEstimableError):
            best = maximise(at, best, design.labels, gain=0.05)
        last_step = best.gradient @ np.linalg.lstsq(best.information, best.gradient)[0]
        return float(-2 * best.loglik - last_step + len(best.beta) * np.log(best.deaths.sum()))


def contenders(
    point_of: Callable[[str], Likelihood], bics: Mapping[str, float], person: Ints
) -> list[Contender]:
    """The rules that could win any sample at all."""
    alike: list[list[str]] = []
    for rule in sorted(bics, key=lambda rule: bics[rule]):
        if alike and bics[rule] - bics[alike[-1][0]] < TIED:
            alike[-1].append(rule)
        else:
            alike.append([rule])
    # Only the influences are kept at first, as every rule's rows would fill the memory.
    firsts = [rules[0] for rules in alike]
    influence = for_each_rule(lambda rule: -2 * sum_by(person, point_of(rule).influence()), firsts)
    leader = firsts[0]
    return [
        Contender(rules, point_of(rule), bics[rule], influence[rule])
        for rule, rules in zip(firsts, alike, strict=True)
        if bics[rule] - bics[leader]
        < _STANDARD_ERRORS * np.linalg.norm(influence[rule] - influence[leader]) + _MARGIN
    ]


def resample(people: Ints, size: int, seed: int, sample: int) -> Floats:
    """How many times each person is drawn."""
    drawn = np.random.default_rng([seed, sample]).choice(people, len(people))
    return np.bincount(drawn, minlength=size).astype(float)


def win_shares(
    field: list[Contender], person: Ints, analysed: Ints, samples: int, seed: int
) -> dict[str, float]:
    """Rules that tie in a sample share it."""
    people, design = np.unique(person[analysed]), field[0].point.design
    dead, sizes = design.episode[design.risk.dead], np.array([len(c.point.beta) for c in field])
    apart = np.array([[np.linalg.norm(a.influence - b.influence) for b in field] for a in field])

    def winners(sample: int) -> list[str]:
        copies = resample(people, person[-1] + 1, seed, sample)
        if not (events := (of_episodes := copies[person])[dead].sum()):
            return []
        gain = np.array([c.gain(of_episodes) for c in field])
        likely = np.array([c.bic + c.influence @ (copies - 1) for c in field]) - gain
        likely += sizes * np.log(events / len(dead))
        best = int(likely.argmin())
        # What the approximation leaves out of a gap shrinks with the root of the number of events.
        error = (1 + apart[best] + np.abs(gain - gain[best])) / np.sqrt(len(dead))
        close = list(compress(field, likely - likely[best] <= _SAFETY * error))
        return close[0].rules if len(close) == 1 else _refit(close, of_episodes)

    wins = dict.fromkeys((rule for c in field for rule in c.rules), 0.0)
    decided = [
        rules for rules in in_threads(winners, range(samples if len(field) > 1 else 1)) if rules
    ]
    for rules in decided:
        for rule in rules:
            wins[rule] += 1 / len(rules)
    return {rule: won / max(len(decided), 1) for rule, won in wins.items()}


def _refit(close: list[Contender], copies: Floats) -> list[str]:
    exact = [c.refitted_bic(copies) for c in close]
    return [
        r for c, bic in zip(close, exact, strict=True) if bic < min(exact) + TIED for r in c.rules
    ]
