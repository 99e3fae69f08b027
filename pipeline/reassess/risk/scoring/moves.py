"""Who has clearly moved level since an earlier caseload, and what moved them.

A person holds a level until their risk is clearly outside it. Each row carries, as `previous_*`,
the last row that was within the level held, so small steps add up and no move is counted twice.
"""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints
from reassess.engine.tables import arranged
from reassess_schema.model_card import OutcomeCard
from reassess_schema.model_file import LevelScale, OutcomeModel
from reassess_schema.outputs.risk.scoring import SCORED_CASELOAD, Move, Mover

_LEAST_MARGIN = 1.15
_SURE = 1.645
_KEPT = ["level", "risk", "made_on", "reoffended", "days_offence_free"]
_EFFECT, _PREVIOUS = "effect:", "previous_"
_TIME, _MODEL = _EFFECT + Mover.TIME, _EFFECT + Mover.MODEL


def margin(card: OutcomeCard) -> float:
    """The hazard ratio by which a risk must be past a cut-point for a move to count.

    Scoring error alone takes a risk so far one time in twenty.
    """
    return max(_LEAST_MARGIN, float(np.exp(_SURE * card.scoring_error)))


def with_moves(
    now: pd.DataFrame,
    earlier: pd.DataFrame,
    model: OutcomeModel,
    clear: float,
    last_event: Ints,
    same_model: bool,
) -> pd.DataFrame:
    """Both tables are one outcome's caseload. `last_event` is a calendar day for each row now."""
    assert model.levels, "a saved model has levels"
    then = _last_held(earlier, model).reindex(_episodes(now)).set_axis(now.index)
    effects, past = _effects(now, model), _past_the_level(now["risk"], then["level"], model.levels)
    was = then.reindex(columns=effects.columns).astype(float)
    # Two models' effects cannot be compared, so the new one answers for all that is past the cut.
    afresh = was[_TIME].isna() | (not same_model)
    was = was.mask(afresh, effects.assign(**{_MODEL: -past}), axis=0).where(then["level"].notna())
    step = np.sign(past) * (np.abs(past) >= np.log(clear))
    cases = [now["risk"].isna(), then["level"].isna(), step > 0, step < 0]
    moved = np.select(cases, ["", Move.NEW, Move.UP, Move.DOWN], Move.SAME).astype(object)
    may_lower = model.repeat is not None and model.repeat.floor < 1
    cause = _causes(now, then, (effects - was).mul(step, axis=0), step, last_event, may_lower)
    table = now.assign(moved=moved, moved_by=np.where(np.abs(step) == 1, cause, "").astype(object))
    return table.join(then[_KEPT].join(was).add_prefix(_PREVIOUS))


def _episodes(caseload: pd.DataFrame) -> pd.MultiIndex:
    """As text, so that a caseload matches one that was read back from a file."""
    return pd.MultiIndex.from_frame(caseload[["person_id", "episode_start"]].astype(str))


def _log_hazard(risk: pd.Series | Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(-np.log1p(-np.asarray(risk, float))))


def _effects(caseload: pd.DataFrame, model: OutcomeModel) -> pd.DataFrame:
    """Parts that add up to the log hazard. What the inputs leave is the passing of time."""
    own = caseload.filter(regex=f"^{_EFFECT}").astype(float)
    # After an event every input has another weight. That is the event's doing, and not theirs.
    again, inputs = caseload["reoffended"].eq(True), own.columns != _EFFECT + Mover.WIDER
    own.loc[again, inputs] /= (model.repeat and model.repeat.coef[1]) or 1
    return own.assign(**{_TIME: _log_hazard(caseload["risk"]) - own.sum(axis=1), _MODEL: 0.0})


def _last_held(earlier: pd.DataFrame, model: OutcomeModel) -> pd.DataFrame:
    """Each episode's own row, or the one that it carries if it is adrift or has no level."""
    rows = arranged(SCORED_CASELOAD.name, earlier).set_axis(_episodes(earlier))
    rows = rows[~rows.index.duplicated()].astype(object)
    carried = rows.filter(regex=f"^{_PREVIOUS}").rename(columns=lambda c: c[len(_PREVIOUS) :])
    adrift = rows["level"].ne(carried["level"]) & ~rows["moved"].isin([Move.UP, Move.DOWN])
    # A run carries no such row, and nor does a scoring that counted every crossing of a cut-point.
    adrift &= carried["days_offence_free"].notna()
    own = rows[_KEPT].join(_effects(rows, model))
    return pd.concat([own[~adrift].astype(object), carried[adrift]]).dropna(subset="level")


def _past_the_level(risk: pd.Series, held: pd.Series, levels: LevelScale) -> Floats:
    """The log hazard ratio by which each risk is above the level held, or below it. 0 within."""
    edges = _log_hazard(np.array([0, *levels.cut_points, 1]))
    low, high = (dict(zip(levels.names, ends, strict=True)) for ends in (edges[:-1], edges[1:]))
    # One model may divide level IV where another does not.
    for ends, half in ((low, "IVa"), (high, "IVb")):
        ends |= dict.fromkeys({"IV", "IVa", "IVb"} - {*ends}, ends.get("IV", ends.get(half)))
    own = _log_hazard(risk)
    return np.asarray(own - np.clip(own, held.map(low).astype(float), held.map(high).astype(float)))


def _causes(
    now: pd.DataFrame,
    then: pd.DataFrame,
    pushes: pd.DataFrame,
    step: Floats,
    last_event: Ints,
    may_lower: bool,
) -> np.ndarray:
    """An event, or else what did most to change the log hazard in the direction of the move.

    An event is the cause of a move down only if the model `may_lower` a risk for one.
    """
    had, has = then["reoffended"].eq(True), now["reoffended"].eq(True)
    # A run of format 1 has neither column, so the blanks are of more than one kind.
    made_on = pd.to_numeric(then["made_on"].map(_day, na_action="ignore"))
    free_from = made_on - pd.to_numeric(then["days_offence_free"])
    new = has & (~had | (last_event > free_from))
    largest = pushes.fillna(-np.inf).idxmax(axis=1).str.removeprefix(_EFFECT)
    # What no input explains is the event's part, if there was one.
    by_event = new & (pushes[_TIME] >= 0) & ((step > 0) | (may_lower & (largest == Mover.TIME)))
    cases = [by_event, had & ~has & (step < 0)]
    return np.select(cases, [Mover.EVENT, Mover.WITHDRAWN], largest)


def _day(made_on: object) -> int:
    """It is written as a date or as a day number."""
    text = str(made_on)
    return int(text) if text.lstrip("-").isdigit() else int(np.datetime64(text, "D").astype(int))
