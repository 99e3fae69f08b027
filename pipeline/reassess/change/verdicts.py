"""One verdict for each person."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, run_ends, run_starts
from reassess.change.moves import Moves, baseline_of, moves_of
from reassess.change.true_change import Prior
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.error import ErrorModel
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import (
    CLEAR_FROM,
    POSSIBLE_FROM,
    Baseline,
    Direction,
    Verdict,
)
from reassess_schema.study.scale import Scale

VERDICTS = (Verdict.WITHIN_NOISE.value, Verdict.POSSIBLE.value, Verdict.CLEAR.value)
"""From weakest to strongest."""
DIRECTIONS = (Direction.IMPROVED.value, Direction.DETERIORATED.value)
SHARP_FROM = 2.576
"""Noise alone takes the index between two scores above this one time in 200."""


def strength(probability: Floats) -> Ints:
    """Each probability's verdict, as a position in VERDICTS."""
    return np.digitize(probability, [POSSIBLE_FROM, CLEAR_FROM])


@dataclass(frozen=True)
class VerdictModel:
    """Gives verdicts on one scale, by what its scores before any reoffence show of true change."""

    cohort: Cohort
    scale: Scale
    error: ErrorModel
    baseline: Baseline
    prior: Prior
    episode: Ints
    """The episodes that were reassessed before any reoffence."""
    latest: Moves
    """Their moves, at the last such assessment."""

    @classmethod
    def of(cls, cohort: Cohort, name: str, error: ErrorModel) -> "VerdictModel":
        scores, baseline = cohort.before_reoffence(name), baseline_of(cohort, name)
        last = run_ends(scores.episode) & ~run_starts(scores.episode)
        latest = moves_of(cohort, scores, error, baseline).at(last)
        prior, scale = Prior.of(latest, error.sem), cohort.study.scales[name]
        return cls(cohort, scale, error, baseline, prior, scores.episode[last], latest)

    def moves(self, scores: Scores) -> Moves:
        return moves_of(self.cohort, scores, self.error, self.baseline)

    @cached_property
    def fell_or_rose(self) -> Floats:
        """The chances that each of the latest moves was a real fall, and a real rise."""
        return self.prior.after(self.latest)

    def chances(self, moves: Moves) -> Floats:
        """The chances of real improvement and of real deterioration, shape (2, moves)."""
        real = self.fell_or_rose if moves is self.latest else self.prior.after(moves)
        return real[:: self.scale.direction]

    def verdicts(self, moves: Moves) -> pd.DataFrame:
        """A row for each move, with the verdict and what it rests on.

        Change is judged the way that the recorded score moved. The cohort's trend or the scores in
        between must not call a change that the person's own latest score belies. So if the score
        has not moved, or the estimates or a reliable latest step go against it, the row is about
        the less likely direction, and no change is called.
        """
        chances, moved = self.chances(moves), np.sign(moves.seen)
        turned = moved * moves.step_index < -Z95
        agreed = (moved * moves.size > 0) & ~turned
        way = np.where(agreed, moved * self.scale.direction > 0, chances.argmin(axis=0))
        probability = np.choose(way, chances)
        overruled = turned & (chances.max(axis=0) >= POSSIBLE_FROM)
        sharp = overruled | (np.abs(moves.step_index) > SHARP_FROM)
        then, now = np.clip([moves.now - moves.size, moves.now], self.scale.min, self.scale.max)
        return pd.DataFrame({
            "verdict": pd.Categorical.from_codes(strength(probability), VERDICTS),
            "direction": pd.Categorical.from_codes(way, DIRECTIONS),
            "probability": probability,
            "real_points": self.prior.real_points,
            "compared_with": self.baseline.value,
            "baseline": moves.baseline,
            "rater_shift": moves.rater_shift,
            "scoring_shift": moves.scoring_shift,
            "estimate_then": then,
            "estimate_now": now,
            "sharp_move": np.where(sharp, moves.step, np.nan),
        })  # fmt: skip

    def odds(self) -> pd.DataFrame:
        """Prior odds × likelihood ratio, for real change the way that the latest scores moved.

        A row for each of `episode`, blank where the score is the same as the baseline.
        """
        move = self.latest.seen
        before, after = (
            np.select([move < 0, move > 0], [*chances.clip(1e-12, 1 - 1e-12)], np.nan)
            for chances in (self.prior.before(self.latest), self.fell_or_rose)
        )
        prior_odds, posterior_odds = before / (1 - before), after / (1 - after)
        return pd.DataFrame({
            "prior_odds": prior_odds,
            "likelihood_ratio": posterior_odds / prior_odds,
            "posterior_odds": posterior_odds,
            "probability_real": after,
        })  # fmt: skip
