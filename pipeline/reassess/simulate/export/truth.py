"""What really happened, and what each person's risk really was."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from reassess.arrays import YEAR, Floats, Ints, Mask
from reassess.simulate.export.lives import Lives
from reassess.simulate.export.offending import History, advance, daily_hazards, stretch_end
from reassess.simulate.output import EXTRACT_DATE, dated
from reassess.simulate.process import STEP
from reassess_schema.errors import InputError


@dataclass(frozen=True, repr=False)
class Truth:
    """In each method `people` are ids, which may repeat, and default to everyone.

    `on` is one date, or one for each of `people`, and defaults to the extract date. Results are
    indexed by id, and are NaN for someone who has not yet started, or has died, by that date.
    """

    _lives: Lives
    _history: History
    _offences: pd.DataFrame

    @property
    def offences(self) -> pd.DataFrame:
        """Every offence up to the extract date. `exported` is False if it is not yet entered."""
        table = self._dated(self._offences, date="day", charged="charged", recorded="entered")
        kinds = np.array(list(self._lives.world.rates), dtype=object)
        return table.assign(type=kinds[self._offences["kind"]], exported=self._offences["exported"])

    @property
    def episodes(self) -> pd.DataFrame:
        """Each unbroken stretch of supervision, up to the extract date."""
        return self._dated(self._history.episodes, start="start", end="end")

    def scores(self, people: Sequence[str] | None = None, on: Any = None) -> pd.DataFrame:
        """The true `static`, `stable` and `acute` scores that set the next day's hazard."""
        lives = self._lives
        who, day, present = self._find(people, on)
        step = day * present // STEP
        scores = {
            "static": lives.static[who],
            "stable": lives.stable[step, who],
            "acute": lives.acute[step, who],
        }
        table = pd.DataFrame(scores, index=self._index(who), dtype=float)
        table.loc[~present] = np.nan
        return table

    def risk(
        self,
        types: Sequence[str],
        people: Sequence[str] | None = None,
        on: Any = None,
        *,
        horizon_days: int = 365,
        draws: int = 4,
        seed: int = 0,
    ) -> pd.Series:
        """The chance of an offence of these `types` in the `horizon_days` after `on`, before death.

        It integrates the true hazard along the person's own future scores, whether or not they
        stay supervised and whether or not the offence would be recorded. Violations, other kinds
        of offence and the custody that they bring are drawn afresh `draws` times. So one person's
        figure has a little noise, and a mean over people is unbiased for any number of draws.
        """
        world = self._lives.world
        if not types or {*types} - {*world.rates}:
            raise InputError(f"Give a list of types from: {', '.join(world.rates)}.")
        if not 0 < horizon_days <= world.future_years * YEAR:
            raise InputError("horizon_days must be above 0, and within the world's future_years.")
        who, day, present = self._find(people, on)
        counted = np.array([*(kind in types for kind in world.rates), False])
        state, rng = self._history.state_on(who[present], day[present]), np.random.default_rng(seed)
        risk = np.full(len(who), np.nan)
        risk[present] = np.mean(
            [_incidence(self._lives, state, counted, horizon_days, rng) for _ in range(draws)],
            axis=0,
        )
        return pd.Series(risk, index=self._index(who), name="risk")

    def _find(self, people: Sequence[str] | None, on: Any) -> tuple[Ints, Ints, Mask]:
        lives = self._lives
        who = pd.Index(lives.ids).get_indexer(lives.ids if people is None else people)
        if (who < 0).any():
            raise InputError("Some of these ids are not in the export.")
        dates = np.asarray(EXTRACT_DATE if on is None else on, dtype="datetime64[D]")
        if not (dates <= EXTRACT_DATE).all():
            raise InputError(f"Give dates up to the extract date, {EXTRACT_DATE}.")
        day = lives.extract[who] - (EXTRACT_DATE - dates).astype(int)
        return who, day, (day >= 0) & (day < lives.death[who])

    def _index(self, who: Ints) -> pd.Index:
        return pd.Index(self._lives.ids[who], name="person_id")

    def _dated(self, table: pd.DataFrame, **days: str) -> pd.DataFrame:
        return dated(self._lives.ids, self._lives.start, table, **days)


def _incidence(
    lives: Lives, state: np.ndarray, counted: Mask, horizon: int, rng: Generator
) -> Floats:
    """Cumulative incidence along one future in which the counted offences never happen."""
    stop, row = state["day"] + horizon, np.arange(len(state))
    risk, surviving = np.zeros(len(state)), np.ones(len(state))
    while len(row := row[going := state["day"] < stop[row]]):
        state = state[going]
        hazards, before = daily_hazards(lives, state), state["day"].copy()
        advance(lives, state, hazards * ~counted, stretch_end(lives, state, stop[row]), rng)
        offending = hazards[:, counted].sum(axis=1)
        either = offending + lives.world.death_rate / YEAR
        leaving = surviving[row] * -np.expm1(-either * (state["day"] - before))
        risk[row] += leaving * offending / np.where(either > 0, either, 1)
        surviving[row] -= leaving
    return risk
