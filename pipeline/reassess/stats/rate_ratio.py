"""Compares each group's rate of events with that of everyone else who is otherwise alike."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats, Ints, Mask, sum_by
from reassess.stats.inference import Z95, Interval, p_value

_LEAST_INFORMATION = 5
"""About the events expected of a small group. With fewer, the test is far from normal."""


@dataclass(frozen=True)
class Gap:
    """A group's rate against the others'."""

    ratio: Interval
    p: float


def compare_groups(
    group: Ints, stratum: Ints, event: Mask, exposure: Floats, person: Ints, recurs: bool = False
) -> dict[int, Gap]:
    """The Mantel–Haenszel rate ratio of each group that can be compared, against all the others.

    A row is a stretch of one person's time that overlaps no other, and every array has the shape
    (rows,). `exposure` is its length, or the events that a model expects in it. People are compared
    within a `stratum`, such as a band of stated risk or an official level, so follow-up may depend
    on that and on the group.

    With a events in exposure s in the group, b in t outside it, and p = s / (s + t), the ratio is
    A / B, where A = Σ a (1 − p) and B = Σ b p over the strata. The score test is of A − B against
    V = Σ (a + b) p (1 − p) (Greenland and Robins 1985). The interval holds each ratio R that the
    same test accepts, (A − R B)² ≤ z² R V, so it never holds 1 where the test is clear. V is raised
    if people's summed scores vary more, as where the same people reoffend in several episodes.

    If an event `recurs` many times for one person, a small group's few people cannot show that, so
    V is at least raised as much as for everyone. The p-values have Bonferroni's correction.
    """
    events, total = sum_by(stratum, event), np.maximum(sum_by(stratum, exposure), 1e-300)
    residual, gaps = event - exposure * (events / total)[stratum], {}
    summed = sum_by(person, residual)
    bunching = max(float(summed @ summed / max(events.sum(), 1)), 1.0) if recurs else 1.0
    for each in np.unique(group):
        own = group == each
        inside, share = sum_by(stratum, event & own), sum_by(stratum, exposure * own) / total
        above, below = float(inside @ (1 - share)), float((events - inside) @ share)
        if (information := events @ (share * (1 - share))) < _LEAST_INFORMATION * bunching:
            continue
        scores = sum_by(person, (own - share[stratum]) * residual)
        variance = float(max(information * bunching, scores @ scores))
        # Half an event stands in for none, which would leave no interval.
        above, below = above or 0.5, below or 0.5
        reach = 2 * np.arcsinh(Z95 * np.sqrt(variance / above / below) / 2)
        log_ratio = Interval.normal(np.log(above / below), reach / Z95)
        gaps[int(each)] = log_ratio.through(np.exp), p_value((above - below) / np.sqrt(variance))
    # Two groups make one comparison, seen from either side.
    tests = 1 if len(np.unique(group)) == 2 else len(gaps)
    return {each: Gap(ratio, min(p * tests, 1)) for each, (ratio, p) in gaps.items()}
