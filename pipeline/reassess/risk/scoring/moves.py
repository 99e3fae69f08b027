"""Who has moved level since an earlier caseload, and what moved them."""

import numpy as np
import pandas as pd

from reassess_schema.model_file import OutcomeModel
from reassess_schema.outputs.risk.scoring import Move, Mover

_RANKS = {"I": 1, "II": 2, "III": 3, "IVa": 3.9, "IV": 4, "IVb": 4.1, "V": 5}
_EFFECT = "effect:"


def with_moves(
    now: pd.DataFrame,
    earlier: pd.DataFrame,
    model: OutcomeModel,
    earlier_model: OutcomeModel | None,
) -> pd.DataFrame:
    """Both tables are one outcome's caseload."""
    then = earlier.set_axis(_episodes(earlier))
    then = then[~then.index.duplicated()].reindex(_episodes(now)).set_axis(now.index)
    step = np.sign(now["level"].map(_RANKS) - then["level"].map(_RANKS)).to_numpy(float)
    cases = [now["level"].isna().to_numpy(), np.isnan(step), step > 0, step < 0]
    moved, cause = np.abs(step) == 1, np.full(len(now), "", dtype=object)
    if moved.any():
        same = model == earlier_model
        cause[moved] = _causes(now[moved], then[moved], step[moved]) if same else str(Mover.MODEL)
    return now.assign(
        moved=np.select(cases, ["", Move.NEW, Move.UP, Move.DOWN], Move.SAME).astype(object),
        moved_by=cause,
        previous_level=then["level"],
        previous_risk=then["risk"],
        previous_made_on=then["made_on"],
    )


def _episodes(caseload: pd.DataFrame) -> pd.MultiIndex:
    """As text, so that a caseload matches one that was read back from a file."""
    return pd.MultiIndex.from_frame(caseload[["person_id", "episode_start"]].astype(str))


def _causes(now: pd.DataFrame, then: pd.DataFrame, step: np.ndarray) -> np.ndarray:
    """The largest change in the log hazard in the direction of the move. What the inputs leave
    unexplained is the passing of time."""
    effects = [name for name in now if name.startswith(_EFFECT)]
    change = (now[effects] - then.reindex(columns=effects)).fillna(0).astype(float)
    change = change.rename(columns=lambda name: name.removeprefix(_EFFECT))
    after, before = (np.log(-np.log1p(-table["risk"].astype(float))) for table in (now, then))
    change[str(Mover.TIME)] = after - before - change.sum(axis=1)
    # An event resets the days offence-free, so it moves the day that they count from.
    since, previously = (_day(t["made_on"]) - t["days_offence_free"] for t in (now, then))
    event = now["reoffended"].astype(bool) & (
        ~then["reoffended"].astype(bool) | (since > previously)
    )
    return np.where(event, str(Mover.EVENT), change.mul(step, axis=0).idxmax(axis=1))


def _day(made_on: pd.Series) -> int:
    """A caseload is made on one day, which is written as a date or as a day number."""
    text = str(made_on.iloc[0])
    return int(text) if text.lstrip("-").isdigit() else int(np.datetime64(text, "D").astype(int))
