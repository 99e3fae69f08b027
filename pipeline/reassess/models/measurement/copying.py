"""Scores carried forward without a new assessment, which would pass for perfect agreement."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats, Mask, run_starts
from reassess.cohort import Scores
from reassess.models.measurement.sampling import uniform_draws

_MIN_SHARE_TO_CORRECT = 0.03
_ENOUGH_MOVES = 100


@dataclass(frozen=True)
class Copying:
    """How many reassessments repeat the previous score, and how many of those look copied."""

    repeats: Mask
    """The assessments whose score is the same as the one before."""
    reassessments: int
    chance_share: float
    """How many of those repeats fresh assessments would have given anyway. NaN if unknowable."""

    @property
    def repeat_share(self) -> float:
        return float(self.repeats.sum() / max(self.reassessments, 1))

    @property
    def copied_share(self) -> float:
        return self.repeat_share * (1 - self.chance_share)

    @property
    def judged(self) -> bool:
        """Whether the data allow an estimate of copying."""
        return self.reassessments > 0 and not np.isnan(self.chance_share)

    @property
    def corrected(self) -> bool:
        """Whether copying is common enough to correct the SEM for."""
        return self.copied_share >= _MIN_SHARE_TO_CORRECT

    @property
    def mostly(self) -> bool:
        """Whether over half of the reassessments are estimated to be copies."""
        return self.copied_share > 0.5


def find_copying(scores: Scores) -> Copying:
    """Estimates copying as the excess of repeated scores over the number expected by chance."""
    scores, again = scores.as_recorded(), ~run_starts(scores.episode)
    repeats = again & (scores.value == np.roll(scores.value, 1))
    if not repeats.any():
        return Copying(repeats, int(again.sum()), 1.0)
    step = _scale_positions(scores.value)
    before = np.roll(step, 1)
    # Scores pile up at the ends of the scale, so the excess is judged away from them.
    room = np.where(again, np.minimum(before, step.max() - before), 0)
    inner = room > (2 if (room > 2).sum() >= _ENOUGH_MOVES else 0)
    if not inner.any():
        return Copying(repeats, int(again.sum()), np.nan)
    seen, expected = (inner & repeats).sum(), _chance_repeats((step - before)[inner])
    # Both are roughly Poisson counts. An excess within two standard errors is put down to chance.
    clear = seen - expected > 2 * np.sqrt(seen + expected)
    copies = clear * (seen - expected) / inner.sum() * again.sum()
    return Copying(repeats, int(again.sum()), float(max(1 - copies / repeats.sum(), 0)))


def _scale_positions(value: Floats) -> Floats:
    """Each score's rank among the values that the scale gives, shape (assessments,).

    One step is then 1, whether the scale counts in ones, tens or logarithms. Where most scores are
    whole, fractions come from averaging or prorating and are placed between ranks.
    """
    whole = value == value.round()
    places = np.unique(value[whole] if whole.mean() > 0.5 else value)
    if len(places) < 5:
        places = np.unique(value)
    return np.asarray(np.interp(value, places, np.arange(len(places))))


def _chance_repeats(moves: Floats) -> float:
    """The number of moves of zero to expect if nobody copied.

    A normal curve centred on zero is drawn through the counts of one-step and two-step moves, and
    its height at zero is the answer.
    """
    one, two = (np.isclose(np.abs(moves), size).sum() / 2 for size in (1, 2))
    return float(one * ((one + 1) / (two + 1)) ** (1 / 3))


def without_copies(scores: Scores, copying: Copying, seed: int) -> Scores:
    """The scores without the excess repeats.

    Totals cannot show which repeats are copies, so the ones to drop are chosen at random.
    """
    if not copying.corrected:
        return scores
    return scores.where(~copying.repeats | (uniform_draws(scores, seed) < copying.chance_share))
