"""Finds the calendar day before which the events of a follow-up study are missing."""

import numpy as np

from reassess.arrays import Ints, Mask
from reassess.stats.kaplan_meier import at_risk

_STRAYS = 0.02
"""The share of earlier events that a cut lets through, such as offences charged after it."""
_CLEAR = 10
"""A log likelihood ratio. Chance alone reaches it in about one study in e¹⁰, or 22,000."""
_CANDIDATES = 40


def first_covered_day(start: Ints, days: Ints, event: Mask) -> int | None:
    """The calendar day of the first event after a cut, or None if there is no clear cut.

    Each row is followed for `days` from its calendar day `start`. Take "before day c" as a
    time-varying term in Cox's (1972) partial likelihood, on the scale of days since the start. With
    k events before c, and sₜ the share of those at risk on an event's day t for whom that day lies
    before c, the log likelihood ratio of a hazard ratio θ against 1 is

        k·log θ − Σ log(1 − (1 − θ)·sₜ), over the events.

    It assumes nothing of how the hazard varies since the start, or of intake. Events on one date
    may be one batch, so the ratio is scaled to the number of different dates.
    """
    dates, when = np.sort((start + days)[event]), days[event]
    if not len(dates):
        return None
    size = int(days.max()) + 1
    present = at_risk(np.bincount(days, minlength=size))[when]
    evidence = {}
    for cut in np.unique(dates[np.geomspace(1, len(dates) / 4 + 1, _CANDIDATES).astype(int) - 1]):
        early = np.minimum(days, cut - 1 - start)[start < cut]
        share = at_risk(np.bincount(early, minlength=size))[when] / present
        strays = np.searchsorted(dates, cut) * np.log(_STRAYS)
        evidence[int(cut)] = strays - np.log1p((_STRAYS - 1) * share).sum()
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best] * len(np.unique(dates)) / len(dates) > _CLEAR else None
