"""One verdict for each person, and the number of people who really changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, Mask, run_ends, run_starts
from reassess.change.moves import Moves, baseline_of, moves_of
from reassess.change.real_change import Prior, really_changed
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.error import Error
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import (
    CLEAR_FROM,
    POSSIBLE_FROM,
    Baseline,
    Direction,
    Verdict,
)

VERDICTS = (Verdict.WITHIN_NOISE.value, Verdict.POSSIBLE.value, Verdict.CLEAR.value)
"""From weakest to strongest."""
_WAYS = (Direction.IMPROVED.value, Direction.DETERIORATED.value)


def strength(probability: Floats) -> Ints:
    """Each probability's verdict, as a position in VERDICTS."""
    return np.digitize(probability, [POSSIBLE_FROM, CLEAR_FROM])


@dataclass(frozen=True)
class Judge:
    """Gives verdicts on one scale, by what its scores before any reoffence show of true change."""

    cohort: Cohort
    direction: int
    error: Error
    baseline: Baseline
    prior: Prior
    episode: Ints
    """The episodes that were reassessed before any reoffence."""
    latest: Moves
    """Their moves, at the last such assessment."""

    @classmethod
    def of(cls, cohort: Cohort, name: str, error: Error) -> "Judge":
        scores, baseline = cohort.before_reoffence(name), baseline_of(cohort, name)
        last = run_ends(scores.episode) & ~run_starts(scores.episode)
        latest = moves_of(cohort, scores, error, baseline).at(last)
        prior, direction = Prior.of(latest, error.sem), cohort.study.scales[name].direction
        return cls(cohort, direction, error, baseline, prior, scores.episode[last], latest)

    def moves(self, scores: Scores) -> Moves:
        return moves_of(self.cohort, scores, self.error, self.baseline)

    @cached_property
    def fell_or_rose(self) -> Floats:
        """The chances that each of the latest moves was a real fall, and a real rise."""
        return self.prior.after(self.latest)

    def chances(self, moves: Moves) -> Floats:
        """The chances of real improvement and of real deterioration, shape (2, moves)."""
        real = self.fell_or_rose if moves is self.latest else self.prior.after(moves)
        return real[:: self.direction]

    def verdicts(self, moves: Moves) -> pd.DataFrame:
        """A row for each move, with the verdict and what it rests on."""
        chances = self.chances(moves)
        probability = chances.max(axis=0)
        return pd.DataFrame({
            "verdict": pd.Categorical.from_codes(strength(probability), VERDICTS),
            "direction": pd.Categorical.from_codes(chances.argmax(axis=0), _WAYS),
            "probability": probability,
            "real_points": self.prior.real_points,
            "compared_with": self.baseline.value,
            "baseline": moves.baseline,
            "rater_shift": moves.rater_shift,
        })  # fmt: skip

    def odds(self, last: Floats) -> pd.DataFrame:
        """Prior odds × likelihood ratio, for real change the way that these last scores moved.

        A row for each of `episode`, blank where the score is the same as the baseline.
        """
        move = last - self.latest.baseline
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


def real_change_table(judge: Judge, category: pd.Series, by_chance: float) -> pd.DataFrame:
    """How many really changed, beside the numbers flagged and given each verdict.

    `category` is the index's label for each of the judge's episodes, and `by_chance` the share of
    unchanged people that it flags. On an acute scale the flag is for a move from the usual level.
    """
    moves, cohort = judge.latest, judge.cohort
    if not len(judge.episode):
        return pd.DataFrame()
    flagged = np.array([category == way for way in _WAYS])
    if judge.baseline is Baseline.USUAL:
        index = judge.direction * moves.size / np.sqrt(moves.variance)
        flagged, by_chance = np.array([index < -Z95, index > Z95]), 0.05
    fell, rose, either = really_changed(moves, judge.fell_or_rose, judge.prior, judge.error.sem)
    strengths = strength(judge.chances(moves))

    def counted(name: str, which: Mask) -> dict[str, int]:
        return {name: int(which.sum()), f"{name}_people": cohort.count_people(judge.episode[which])}

    return pd.DataFrame(
        {"direction": direction.value, "compared_with": judge.baseline.value}
        | {"people": cohort.count_people(judge.episode), "episodes": len(judge.episode)}
        | counted("flagged", flagged[ways].sum(axis=0) > 0)
        | {"flagged_by_noise": by_chance * len(judge.episode) * len(ways) / 2}
        | count.named("really_changed")
        | {"real_points": judge.prior.real_points}
        | counted("clear", strengths[ways].max(axis=0) == VERDICTS.index(Verdict.CLEAR))
        | counted("possible", strengths[ways].max(axis=0) == VERDICTS.index(Verdict.POSSIBLE))
        for direction, ways, count in zip(
            Direction, ([0], [1], [0, 1]), [*(fell, rose)[:: judge.direction], either], strict=True
        )
    )
