"""A row for everyone under supervision, with their risk and level or the reason for none."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats
from reassess.cohort import Cohort
from reassess.models.terms import Histories
from reassess.person_time.official_level import latest_official_levels
from reassess.person_time.rhythm import overdue_days
from reassess.person_time.steps import Days
from reassess.risk.explanation import values_read, what_ifs
from reassess.risk.model.inputs import days_since_score
from reassess.risk.model.levels import level_numbers, percentile, risk_ratio
from reassess.risk.model.risk_model import Prediction, RiskModel
from reassess.risk.model.sample import days_since_event
from reassess.stats.inference import Z95
from reassess_schema.model_file import OutcomeModel
from reassess_schema.outputs.change.case_files import Status
from reassess_schema.outputs.risk.forecast import NoRisk, ScoreGap
from reassess_schema.study.settings import label_key
from reassess_schema.study.terms import Score


def today(cohort: Cohort) -> Days:
    """The records' last day, for each episode that is under supervision then."""
    episode = np.flatnonzero(cohort.under_supervision())
    return Days(episode, cohort.length[episode])


def why_no_risk(histories: Histories, days: Days, scales: list[str]) -> np.ndarray:
    """For each of these people, a member of NoRisk, or "" if a model can be applied to them."""
    cohort, episode = histories.cohort, days.episode
    where = cohort.whereabouts()[episode]
    away = (NoRisk.IN_CUSTODY, NoRisk.ELSEWHERE)
    causes = {
        NoRisk.FAULTY_RECORD: cohort.outcome_unknown[episode],
        **{why: where == Status[why.name] for why in away},
        NoRisk.NOT_ASSESSED: histories.entry(scales)[episode] > days.day,
    }
    return np.select(list(causes.values()), [str(why) for why in causes], "").astype(object)


def caseload_table(histories: Histories, outcome: str, model: RiskModel | None) -> pd.DataFrame:
    """Both the run that fits a model and `reassess score` make the caseload here."""
    cohort = histories.cohort
    days, types = (
        today(cohort),
        model.stored.event_types if model else cohort.study.outcomes[outcome],
    )
    since = days_since_event(cohort, types, days)
    known_from = np.maximum(cohort.events_known_from(types) - cohort.start[days.episode], 0)
    free, unknown = (cohort.days_in_sight(days.episode, day) for day in (days.day, known_from))
    table = pd.DataFrame(
        {"reoffended": since < NEVER, "days_offence_free": np.clip(free - unknown, 0, since)}
    )
    table = table.join(latest_official_levels(cohort, days.episode))
    if model is None:
        table["reason"] = str(NoRisk.NO_MODEL)
    else:
        reason = why_no_risk(histories, days, model.stored.scales)
        rated = np.flatnonzero(reason == "")
        own = Days(days.episode[rated], days.day[rated])
        found = model.predict(histories, own)
        reason[rated[np.isnan(found.risk)]] = str(NoRisk.REOFFENDED)
        figures = _figures(model.stored, found).assign(
            **_caveats(histories, model.stored, own), **_other_risks(histories, model, own)
        )
        if model.stored.levels:  # a fit first needs the risks alone, to set its levels
            figures = figures.assign(
                **what_ifs(histories, model, own), **values_read(histories, model, own)
            )
        table = table.join(figures.set_axis(rated)[~np.isnan(found.risk)])
        table = table.assign(reason=reason, horizon_days=model.stored.horizon_days)
    return cohort.assigned(days.episode, table.assign(outcome=outcome, made_on=cohort.last_date))


def _other_risks(histories: Histories, model: RiskModel, days: Days) -> dict[str, Floats | float]:
    return {
        f"risk:{horizon}": (
            model.predict(histories, days, horizon).risk
            if horizon <= model.longest_horizon
            else np.nan
        )
        for horizon in histories.cohort.study.analysis.other_horizons
    }


def horizons_out_of_reach(cohort: Cohort, outcome: str, model: RiskModel) -> Iterator[str]:
    longest = model.longest_horizon
    if max(cohort.study.analysis.other_horizons, default=0) > longest:
        yield f"Follow-up supports no risk of {outcome} past {longest} days, so those are blank."


def _figures(model: OutcomeModel, found: Prediction) -> pd.DataFrame:
    table = pd.DataFrame(
        {"risk": found.risk, "risk_low": found.bound(-Z95), "risk_high": found.bound(Z95)}
    )
    if levels := model.levels:
        table["level"] = np.array([*levels.names, ""], dtype=object)[
            level_numbers(levels, found.risk)
        ]
        table["percentile"] = percentile(levels, found.risk)
        table["risk_ratio"] = risk_ratio(levels, found.risk)
    for column, effect in zip(model.inputs, found.effects, strict=True):
        table[f"effect:{column.source}"] = table.get(f"effect:{column.source}", 0) + effect
    return table.assign(**{"effect:a wider outcome": found.held}) if found.wider else table


def _caveats(histories: Histories, model: OutcomeModel, days: Days) -> dict[str, np.ndarray]:
    """The columns `score_gap` and `note`."""
    cohort, episode = histories.cohort, days.episode
    gaps, notes = np.full((2, len(episode)), "", dtype=object)
    for scale in (name for name in model.scales if name not in cohort.retired):
        missing = ~histories.has_value(Score("latest", scale), days)
        notes[missing] += f"It has no current score on {scale}, so the mean stands in. "
        gaps[missing] = str(ScoreGap.MISSING)
        if scale in cohort.study.dynamic_scales:
            age = days_since_score(histories, scale, days) + cohort.study.analysis.lag_days
            stale = ~missing & (age > overdue_days(cohort, scale))
            notes[stale] += [f"Its score on {scale} is {old:.0f} days old. " for old in age[stale]]
            gaps[stale & (gaps == "")] = str(ScoreGap.STALE)
    notes[cohort.whereabouts()[episode] == Status.AT_LARGE] += (
        "Offences at large often go unrecorded, so it may be too low. "
    )
    for name, known in model.traits.items():
        column = cohort.traits[name].iloc[episode]
        if known is None:
            notes[column.isna().to_numpy()] += f"It has no value for {name}. "
        else:
            unseen = ~column.astype(str).map(label_key).isin(map(label_key, known)).to_numpy()
            notes[unseen] += (
                f"Its {name} is rare or new to the model, and counts as the commonest. "
            )
    return {"score_gap": gaps, "note": np.array([note.strip() for note in notes], dtype=object)}
