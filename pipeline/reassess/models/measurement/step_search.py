"""Finds the days across which people's own scores jump.

Only moves between a person's successive forms are used, so a change in who is admitted is no step.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from reassess.arrays import YEAR, Floats, Ints, Mask, run_positions, sum_by
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.carry_over import carry_over_in_totals, without_carry_over
from reassess.models.measurement.sampling import at_most
from reassess.models.measurement.steps import Steps, in_office, restated
from reassess.stats.inference import Interval
from reassess_schema.model_file import ScoringStep
from reassess_schema.study.scale import Scale

_FEWEST = 20
"""People who were scored on both sides of the day."""
_NEEDED = 12
"""With twice the log of the number of looks, luck gives this z² in 1 or 2 cohorts in 100."""
_NEEDED_IN_AN_OFFICE = 20
"""It rests on a few dozen people, and a false step would be taken off their scores."""
_LEAST_SIZE = 0.2
"""As a share of the SD of moves. A smaller step changes few verdicts."""
_GRADUAL_DAYS = (365, 730, 1460)
_CHOSEN_DAY = 3
"""A step's day is chosen to fit, so its z² must pass that of a gradual change by this much."""
_MOST_CHANGES, _MOST_EPISODES = 8, 30_000


class FoundStep(NamedTuple):
    step: ScoringStep
    size: Interval
    people: int


def steps_of(found: Iterable[FoundStep], scale: Scale) -> Steps:
    return Steps.of(scale, (each.step for each in found))


def restated_afresh(cohort: Cohort) -> Cohort:
    """For records that were cut short: with only the steps that they show themselves."""
    stepped = [name for name, scores in cohort.scores.items() if scores.recorded is not None]
    cohort, scales = restated(cohort, dict.fromkeys(stepped, Steps())), cohort.study.scales
    return restated(cohort, {n: steps_of(find_steps(cohort, n), scales[n]) for n in stepped})


def find_steps(cohort: Cohort, name: str) -> list[FoundStep]:
    """The steps in a scale's scores as they stand, in order of date.

    Moves are regressed, by generalised least squares, on time under supervision, the season and any
    programmes. The day that adds most, in the whole agency or in one office, joins the regression,
    unless a gradual change around it fits better and joins instead. That is repeated until no day
    adds more than luck would.
    """
    scores = at_most(cohort.scores[name], _MOST_EPISODES)
    if not (found := _search(cohort, name, scores, carried=0)):
        return found
    # On pre-filled forms a step comes in over several, and the first move shows only part of it.
    steps = steps_of(found, cohort.study.scales[name])
    carry = carry_over_in_totals(steps.restated(cohort, replace(scores, recorded=None)))
    return _search(cohort, name, scores, carry.share) if carry and carry.clear else found


@dataclass(frozen=True)
class _Moves:
    """From each form to the person's next. Arrays have the shape (moves,)."""

    rows: Ints
    """The later form's."""
    since: Ints
    until: Ints
    """Calendar days."""
    size: Floats
    banded: Floats
    """The Cholesky factor of their correlation matrix: two successive moves share an error."""
    precision: Floats
    """The diagonal of that matrix's inverse."""

    @classmethod
    def of(cls, day: Ints, position: Ints, value: Floats) -> "_Moves":
        rows = np.flatnonzero(position)
        size, number = value[rows] - value[rows - 1], position[rows]
        # A few wild scores must not make a step.
        size = size.clip(size.mean() - 4 * size.std(), size.mean() + 4 * size.std())
        centred, follows = size - size.mean(), number > 1
        shared = -(centred * np.roll(centred, 1)) @ follows / max(follows.sum(), 1) / size.var()
        # Moves are then a moving average of order one, whose inverse has a closed form.
        theta = np.tan(np.arcsin(2 * np.clip(shared, 0, 0.48)) / 2)
        banded = scipy.linalg.cholesky_banded([-theta * follows, np.full(len(rows), 1 + theta**2)])
        run = np.cumsum(~follows)
        whole = np.bincount(run)[run] + 1
        left, right, both = (1 - theta ** (2 * n) for n in (number, whole - number, whole))
        precision = left * right / both / (1 - theta**2)
        return cls(rows, day[rows - 1], day[rows], size, banded, precision)

    def share(self, day: int, over_days: float = 0) -> Floats:
        """The part of a change on this day, or spread evenly around it, that each move takes in."""
        ends = (np.array([self.since, self.until]) - day + 0.5) / max(over_days, 1)
        return np.asarray(np.diff(ends.clip(-0.5, 0.5), axis=0)[0])

    def weighted(self, columns: Floats) -> Floats:
        return np.asarray(scipy.linalg.cho_solve_banded((self.banded, False), columns.T).T)


class _Fit:
    """Generalised least squares of the moves on columns of the shape (terms, moves)."""

    def __init__(self, moves: _Moves, columns: Floats) -> None:
        self.moves, self.columns, self.weighted = moves, columns, moves.weighted(columns)
        self.inverse = np.linalg.pinv(self.weighted @ columns.T, 1e-10, hermitian=True)
        self.coef = self.inverse @ self.weighted @ moves.size
        self.score = moves.weighted(moves.size) - self.coef @ self.weighted
        self.variance = max(float(self.score @ moves.size) / len(moves.size), 1e-12)

    def _gain(self, score: Floats, information: Floats, overlap: Floats) -> Floats:
        """The z² of further columns, from their products with the score, themselves and these."""
        left = information - ((self.inverse @ overlap) * overlap).sum(axis=0)
        return np.asarray(score**2 / np.where(left > 1e-6, left, np.inf) / self.variance)

    def gains(self, columns: Floats) -> Floats:
        information = (self.moves.weighted(columns) * columns).sum(axis=1)
        return self._gain(columns @ self.score, information, self.weighted @ columns.T)

    def best_day(self, among: Ints, places: int) -> tuple[float, int]:
        """The greatest z² for a step in these moves, less twice the log of the number of looks."""
        since, until = self.moves.since[among], self.moves.until[among]
        days, last = np.unique(until, return_inverse=True)
        first = np.searchsorted(days, since, "right")

        def across(values: Floats) -> Floats:
            size = len(days) + 1
            return np.cumsum(sum_by(first, values, size) - sum_by(last + 1, values, size))[:-1]

        score, information = across(self.score[among]), across(self.moves.precision[among])
        overlap = np.array([across(column[among]) for column in self.weighted])
        gains = self._gain(score, information, overlap) * (across(np.ones(len(among))) >= _FEWEST)
        looks = places * (1 + np.ptp(days) / np.median(until - since))
        return float(gains.max() - 2 * np.log(looks)), int(days[gains.argmax()])


def _search(cohort: Cohort, name: str, scores: Scores, carried: float) -> list[FoundStep]:
    position, day = run_positions(scores.episode), cohort.start[scores.episode] + scores.day
    value = without_carry_over(scores, carried).value
    if len(size := np.diff(value)[position[1:] > 0]) < 2 * _FEWEST or not size.std() > 1e-9:
        return []
    moves = _Moves.of(day, position, value)
    levels = np.array([*_other_causes(cohort, scores, day, position)], dtype=float)
    causes = levels[:, moves.rows] - levels[:, moves.rows - 1]
    places, changes = _places(cohort, scores, moves.rows), list[_Change]()

    def fit() -> _Fit:
        return _Fit(moves, np.vstack([*(change.column for change in changes), causes]))

    while len(changes) < _MOST_CHANGES and (change := _greatest_change(fit(), places)):
        changes.append(change)
    # One change can disguise another, so each is sought again once the others are allowed for.
    for _ in range(len(changes) * (len(changes) > 1)):
        changes.pop(0)
        changes.extend(filter(None, [_greatest_change(fit(), places)]))
    if not changes:
        return []
    final = fit()
    found = (
        _confirmed(cohort, name, scores, final, at, step.model_copy(update={"carried": carried}))
        for at, (_, step) in enumerate(changes)
        if step
    )
    return sorted(filter(None, found), key=lambda each: each.step.day)


class _Change(NamedTuple):
    column: Floats
    step: ScoringStep | None
    """None if the change is gradual. Its size is not known yet."""


def _greatest_change(fit: _Fit, places: dict[str | None, Ints]) -> _Change | None:
    best = {
        office: fit.best_day(among, 1 if office is None else len(places))
        for office, among in places.items()
    }
    office = max(best, key=lambda each: best[each][0])
    gain, on = best[office]
    if gain < (_NEEDED if office is None else _NEEDED_IN_AN_OFFICE):
        return None
    around = [(on + days * shift // 8, days) for days in _GRADUAL_DAYS for shift in range(-3, 4)]
    shapes = np.array([fit.moves.share(*shape) for shape in [(on, 0), *around]])
    shapes *= np.bincount(places[office], minlength=shapes.shape[1])
    gains = fit.gains(shapes)
    gains[0] -= _CHOSEN_DAY
    shape = gains.argmax()
    return _Change(shapes[shape], None if shape else ScoringStep(day=on, size=0, office=office))


def _other_causes(
    cohort: Cohort, scores: Scores, day: Ints, position: Ints
) -> Iterator[Floats | Ints | Mask]:
    """What else moves many people's scores together. Each has a value at each assessment."""
    years, season = np.maximum(scores.day, 0) / YEAR, 2 * np.pi * day / YEAR
    yield from (day / YEAR, np.exp(-years), position > 0, np.sin(season), np.cos(season))
    for spells in cohort.periods.values():
        days = spells.days_by(scores.episode, scores.day)
        yield from (days > 0, days / YEAR)


def _places(cohort: Cohort, scores: Scores, rows: Ints) -> dict[str | None, Ints]:
    """The moves of the whole agency, under None, and those made within each office."""
    office = cohort.office_on(scores.episode, scores.day)
    within = np.where(office[rows] == office[rows - 1], office[rows], -1)
    own = {name: np.flatnonzero(within == at) for at, name in enumerate(cohort.placements.offices)}
    large: dict[str | None, Ints] = {
        name: among for name, among in own.items() if 2 * _FEWEST <= len(among) < len(rows)
    }
    return {None: np.arange(len(rows)), **large}


def _confirmed(
    cohort: Cohort, name: str, scores: Scores, fit: _Fit, at: int, step: ScoringStep
) -> FoundStep | None:
    """None unless the jump in column `at` is large, is most people's, and is the calendar's."""
    moves, size, across = fit.moves, fit.coef[at], fit.columns[at] > 0
    rows, precision = moves.rows[across], moves.precision[across]
    usual = np.mean(fit.score**2 / moves.precision)
    spread = np.mean(fit.score[across] ** 2 / precision) / usual
    se = np.sqrt(fit.variance * fit.inverse[at, at] * max(spread, 1))
    # If a share p jumped, their moves gain a variance of size² × (1 − p) / p.
    of_a_few = (spread - 1) * usual / precision.mean() > size**2
    # Where people start together, a day in the calendar is also a stage of their supervision.
    starts = np.ptp(np.quantile(cohort.start[scores.episode[rows]], [0.1, 0.9]))
    together = starts < np.median(moves.until[across] - moves.since[across]) / 2
    small = abs(size) < max(_LEAST_SIZE * np.diff(scores.value)[moves.rows - 1].std(), 3 * se)
    if of_a_few or together or small:
        return None
    # Scores at an end of the scale could not move, so those that could moved by more.
    scale, before = cohort.study.scales[name], scores.value[rows - 1]
    room = np.mean(np.clip(before + size, scale.min, scale.max) - before) / size
    points = Interval.normal(size / max(room, 0.5), se / max(room, 0.5))
    earlier = step.office is not None and _left_the_rest(cohort, scores, step, points.value)
    step = step.model_copy(update={"size": float(points.value), "earlier_is_standard": earlier})
    return FoundStep(step, points, cohort.count_people(scores.episode[rows]))


def _left_the_rest(cohort: Cohort, scores: Scores, step: ScoringStep, size: float) -> bool:
    """Whether an office's step took its scores further from the other offices'."""
    before, there = (
        cohort.start[scores.episode] + scores.day < step.day,
        in_office(cohort, scores, step.office),
    )
    others = scores.value[before & ~there]
    gap = scores.value[before & there].mean() - others.mean() if len(others) else 0
    return bool(abs(gap + size) > abs(gap))
