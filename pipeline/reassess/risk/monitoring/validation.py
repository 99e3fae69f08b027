"""One validation: every test of every outcome, within one budget of false alarms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from reassess.arrays import Mask
from reassess.cohort import Cohort
from reassess.engine.tables import ExactTables, stacked
from reassess.ingest.load import Intake
from reassess.models.terms import Histories
from reassess.risk.groups import membership
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.monitoring import checks
from reassess.risk.monitoring.checks import Line
from reassess.risk.monitoring.follow_up import FollowUp, Tally
from reassess.risk.monitoring.recalibration import recalibrated
from reassess.risk.scoring.case_mix import shifts
from reassess.risk.scoring.standard import on_models_standard
from reassess.stats.rate_ratio import Gap, compare_groups
from reassess_schema.errors import InputError
from reassess_schema.model_card import OutcomeCard
from reassess_schema.model_file import ModelFile, RecordingDelay
from reassess_schema.outputs.risk.monitoring import MONITORING, Check, Status
from reassess_schema.study import Study

_FALSE_ALARMS = {
    Check.EO: 0.03,
    Check.SLOPE: 0.004,
    Check.AUC: 0.003,
    Check.GROUPS: 0.01,
    Check.PERIODS: 0.003,
}
"""They add up to 5%, and each is divided among the outcomes."""
_HALF_YEAR = 183
_MOST_HALF_YEARS = 4
_FEWEST_TO_RECALIBRATE = 20


@dataclass(frozen=True, repr=False)
class Validation:
    """Exact, with no disclosure control."""

    study: Study
    risk_models: ModelFile
    """The model that was judged."""
    tables: ExactTables
    recalibrated: ModelFile | None
    """None while no outcome has enough new events."""
    after: str | None
    """The day after which follow-up counted, or None if all of it did."""
    until: str | None
    """The last day of the records, where they have one."""
    delays: Mapping[str, RecordingDelay]
    notes: tuple[str, ...]
    hashes: Mapping[str, str]
    rows: Mapping[str, int]

    @property
    def monitoring(self) -> pd.DataFrame:
        return self.tables[MONITORING.name]


def validate_model(
    study: Study, intake: Intake, file: ModelFile, new_people: bool = False
) -> Validation:
    """`new_people` says that the model was fitted to none of these people."""
    intake, with_steps = on_models_standard(intake, file)
    cohort, after = intake.cohort, None if new_people else _last_day_seen(file, intake.cohort)
    models = file.outcomes
    news = {o: FollowUp.of(cohort, o, RiskModel.among(models, o), after) for o in models}
    histories, alphas = Histories(cohort), {c: a / len(news) for c, a in _FALSE_ALARMS.items()}
    found = (_judged(new, histories, file.card.outcomes[o], alphas) for o, new in news.items())
    tables = ExactTables(stacked(found))
    overall = tables[MONITORING.name]
    ready = overall[
        (overall["metric"] == Check.EO)
        & (overall["status"] != Status.TOO_EARLY)
        & (overall["events"] >= _FEWEST_TO_RECALIBRATE)
    ]
    offer = (
        recalibrated(with_steps, cohort, {o: news[o] for o in ready["outcome"]})
        if len(ready)
        else None
    )
    return Validation(
        study=study,
        risk_models=file,
        tables=tables,
        recalibrated=offer,
        after=None if after is None else cohort.written(after),
        until=None if cohort.last_day is None else cohort.last_date,
        delays={outcome: new.sample.delay for outcome, new in news.items()},
        notes=(*intake.faults, *intake.notes),
        hashes=intake.hashes,
        rows=intake.rows,
    )


def _last_day_seen(file: ModelFile, cohort: Cohort) -> int:
    if file.last_day is None or file.time != cohort.study.data.time:
        raise InputError(
            "The model and these records share no calendar, so follow-up that it was fitted to "
            "cannot be told apart. If it was fitted to none of these people, use --new-people."
        )
    return file.last_day


def _judged(
    new: FollowUp, histories: Histories, card: OutcomeCard, alphas: Mapping[Check, float]
) -> dict[str, pd.DataFrame]:
    tally = new.tally()
    groups = list(_by_group(new, tally, alphas[Check.GROUPS]))
    periods = list(_by_period(new, tally, alphas[Check.PERIODS]))
    mix = shifts(histories, new.model, card.case_mix)
    overall = checks.expected_over_observed(new, tally, alphas[Check.EO])
    lines = {
        Check.EO: overall | {"reference": 1},
        Check.SLOPE: checks.slope(new, tally, alphas[Check.SLOPE]),
        Check.AUC: checks.auc_against_card(new, tally, card.accuracy.get("auc"), alphas[Check.AUC]),
        Check.GROUPS: _furthest(groups, overall.get("value")),
        Check.PERIODS: _furthest(periods, 1),
        Check.CASE_MIX: _largest_shift(mix) if tally.followed.any() else None,
    }
    table = pd.DataFrame({"metric": check} | line for check, line in lines.items() if line)
    tables = {
        MONITORING.name: table[[name for name in table if name in MONITORING]],
        "monitoring_groups": pd.DataFrame(groups),
        "monitoring_periods": pd.DataFrame(periods),
        "monitoring_case_mix": mix,
    }
    return {name: t.assign(outcome=new.sample.outcome) for name, t in tables.items() if len(t)}


def _by_group(new: FollowUp, tally: Tally, alpha: float) -> Iterator[Line]:
    """Officers are people, and these tables are shared, so they are no group."""
    cohort, marks = new.sample.cohort, new.marks
    members, gaps = dict[tuple[str, str], Mask](), dict[tuple[str, str], Gap]()
    for column in cohort.study.analysis.groups if len(marks) else ():
        if not cohort.names_raters(column):
            names, code = membership(cohort, column, marks.episode)
            members |= {(column, names[i]): code == i for i in np.unique(code)}
            found = compare_groups(code, 0 * code, tally.events > 0, tally.expected, marks.person)
            gaps |= {(column, names[i]): gap for i, gap in found.items()}
    for (column, group), rows in members.items():
        line = checks.expected_over_observed(new, tally.among(rows), alpha)
        if gap := gaps.get((column, group)):
            line |= checks.against_the_others(new, tally, rows, gap, alpha / len(gaps))
        else:
            line |= checks.TOO_EARLY | {"p": np.nan, "p_needed": np.nan}
        if auc := checks.auc(new, rows):
            line |= {"auc": auc["value"], "auc_low": auc["low"], "auc_high": auc["high"]}
        yield {"column": column, "group": group} | line


def _by_period(new: FollowUp, tally: Tally, alpha: float) -> Iterator[Line]:
    if not len(new.marks):
        return
    first, last = new.span
    halves = round((last - first) / _HALF_YEAR)
    periods = halves if halves <= _MOST_HALF_YEARS else halves // 2
    # Fewer and longer ones, where these would be too short to judge.
    periods = min(periods, max(int(tally.expected.sum() // checks.ENOUGH_EXPECTED), 2))
    if periods < 2:
        return
    edges = np.linspace(first, last, periods + 1).round().astype(int)
    for (start, before), (end, by_then) in pairwise((day, new.tally(day)) for day in edges):
        days = {"first_day": start + 1, "last_day": end}
        line = checks.expected_over_observed(new, by_then - before, alpha / periods)
        yield {name: new.sample.cohort.written(int(day)) for name, day in days.items()} | line


def _furthest(lines: list[Line], reference: float | None) -> Line | None:
    """Of the groups or periods that can be judged, the one with the strongest sign of drift."""
    if judged := [line for line in lines if line["status"] != Status.TOO_EARLY]:
        return min(judged, key=lambda line: line["p"]) | {"reference": reference}
    return checks.TOO_EARLY if lines else None


def _largest_shift(mix: pd.DataFrame) -> Line | None:
    if mix.empty:
        return None
    line = mix.iloc[int(np.argmax(np.maximum(mix["low"], -mix["high"])))]
    shift: Line = {name: line[name] for name in ("value", "low", "high", "status")}
    return shift | {"reference": 0, "people": line["fewest_people"] or line["people"]}
