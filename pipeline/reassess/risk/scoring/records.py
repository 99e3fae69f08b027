"""Reads records for a saved model, and refuses those that no longer mean what they did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Mask
from reassess.cohort import Cohort
from reassess.ingest.load import Intake, load
from reassess.ingest.sources.library import Frames
from reassess.ingest.values.dates import day_number
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess.risk.scoring.case_mix import unfamiliar
from reassess.risk.scoring.needs import MAP_TYPES, event_types_used, study_for
from reassess.risk.scoring.resemblance import differences
from reassess_schema.errors import InputError, Problem
from reassess_schema.model_card import Spread
from reassess_schema.model_file import ModelFile
from reassess_schema.study import Study
from reassess_schema.study.settings import label_key
from reassess_schema.study.terms import After

_RECODED_SHARE = 0.05
"""Beyond twice the share at the fit, this many unfamiliar values are a recode and not chance."""
_RECODED_PEOPLE = 3
_SURELY_SEEN = 8
"""If this many people should have a type of event, none do by chance once in 3,000 times."""
_OTHER_UNITS = 4
"""SDs by which a covariate's median must move to be taken for a change of units."""
_NO_CUSTODY = 'The model allows for custody. Add custody = "custody.csv" under [data].'


def load_caseload(study: Study, file: ModelFile, frames: Frames | None = None) -> Intake:
    """For scoring, so the records need hold only the people under supervision now."""
    has_events = _has_events(study, frames)
    adapted = study_for(study, file, has_events=has_events, judging=False)
    intake = load(adapted, frames, needs_outcomes=False)
    cohort, notes = intake.cohort, list(intake.notes)
    if cohort.last_day is None:
        raise InputError("Set extract_date under [data]: it is the day to state risks from.")
    if cohort.supervised_days is None:
        cohort = replace(cohort, supervised_days=cohort.length)
        notes.append("No end of supervision is given, so everyone still followed is scored.")
    if not cohort.under_supervision().any():
        raise InputError(
            f"Nobody is under supervision on {cohort.last_date}. Check extract_date under [data]."
        )
    if not has_events:
        notes.append("No events were given, so everyone is taken to be offence-free so far.")
    problems = list(_column_problems(cohort, file, cohort.under_supervision()))
    problems += _type_problems(cohort, file, whole=False) if has_events else []
    intake = replace(intake, cohort=cohort, notes=tuple(notes))
    return _reviewed(intake, file, problems, whole=False)


def load_follow_up(
    study: Study, file: ModelFile, frames: Frames | None = None, *, new_people: bool = False
) -> Intake:
    if not _has_events(study, frames):
        raise InputError('A model is judged by events. Add events = "events.csv" under [data].')
    if new_people:  # how late another agency dates its charges is a fact about its own records
        file = file.model_copy(update={"remand_days": None})
    intake = load(study_for(study, file, has_events=True, judging=True), frames)
    cohort = intake.cohort
    recent = cohort.start + cohort.length > (file.last_day or 0)
    problems = list(_column_problems(cohort, file, recent if recent.any() else ~recent))
    problems += _type_problems(cohort, file, whole=True)
    return _reviewed(intake, file, problems, whole=True, new_people=new_people)


def _has_events(study: Study, frames: Frames | None) -> bool:
    return bool(study.data.events or study.data.event_columns or "events" in (frames or {}))


def _reviewed(
    intake: Intake, file: ModelFile, problems: list[Problem], whole: bool, new_people: bool = False
) -> Intake:
    """The `problems` are refused. What may be a real change of practice is left to the caller."""
    if problems:
        raise InputError(*problems)
    cohort, notes = intake.cohort, list(intake.notes)
    if new := list(_new_types(cohort, file)):
        notes.append(f"The model does not use these types of event: {', '.join(new[:20])}.")
    # A model gives the same risks for ever, so its scales are retired only as they were at the fit.
    retired = {n: day_number(s.retired) for n, s in file.scales.items() if s.retired is not None}
    used = {name for model in file.outcomes.values() for name in model.scales}
    notes += [
        f"The model still uses old scores on “{name}”, which is now retired. Fit a new model."
        for name in sorted(used & cohort.retired.keys() - retired.keys())
    ]
    unlike = tuple(dict.fromkeys(differences(cohort, file, whole=whole, new_people=new_people)))
    had_custody = file.card.records and "ADMISSION:" in file.card.records.everyone
    if had_custody and "custody" not in intake.rows and not new_people:
        unlike += (Problem(_NO_CUSTODY),)
    notes += [problem.message for problem in unlike]
    cohort = replace(cohort, retired=retired)
    return replace(intake, cohort=cohort, notes=tuple(notes), unlike_model=unlike)


def _column_problems(cohort: Cohort, file: ModelFile, episodes: Mask) -> Iterator[Problem]:
    for outcome, model in file.outcomes.items():
        by_kind = {f.term for column in model.inputs for f in column.factors if f.category}
        for name, spells in cohort.periods.items():
            if spells.exit is None and str(After(name)) in by_kind:
                yield Problem(f"The model needs the column exit under [data.periods.{name}].")
        then = file.card.outcomes[outcome].case_mix
        for name, known in model.traits.items():
            if name not in cohort.traits:
                yield Problem(f"The model needs a column {name!r} in the people table or orders.")
                continue
            column = cohort.traits[name][episodes]
            if known is None and column.dtype == "category":
                yield Problem(f"The model needs numbers in the column {name!r}. Export it so.")
                continue
            strange = unfamiliar(cohort, name, known)[episodes]
            allowed = 2 * then.unfamiliar.get(name, 0) + _RECODED_SHARE
            if strange.sum() >= _RECODED_PEOPLE and strange.mean() > allowed:
                seen = ", ".join(map(str, column[strange].dropna().unique()[:10]))
                yield Problem(
                    f"In the column {name!r}, {strange.mean():.0%} of people have no value or one "
                    "that the model has not seen, which looks like a recode. Restore the old "
                    "values, or fit a new model.",
                    f"New: {seen}. The model knows: {', '.join(known)}." if known else "",
                )
            elif known is None and (was := then.inputs.get(name)) and _in_other_units(column, was):
                yield Problem(
                    f"The column {name!r} is far from the model's mean of {was.mean:g}, which "
                    "looks like a change of units. Restore them, or fit a new model."
                )


def _in_other_units(column: pd.Series, was: Spread) -> bool:
    return len(column) >= FEWEST_PEOPLE and abs(column.median() - was.mean) > _OTHER_UNITS * was.sd


def _new_types(cohort: Cohort, file: ModelFile) -> dict[str, int]:
    """With how many people have each."""
    study, events = cohort.study, cohort.events
    named = [*file.card.event_types, *study.outcome_types, *study.analysis.competing]
    new = events.where(~events.of_types(named))
    return {
        events.names[kind]: cohort.count_people(new.episode[new.type == kind])
        for kind in np.unique(new.type)
    }


def _type_problems(cohort: Cohort, file: ModelFile, *, whole: bool) -> Iterator[Problem]:
    """A renamed type would make offences into successes, so its signs stop the work.

    Records that are not `whole` may hold the caseload alone, and so rightly lack a rare type.
    """
    card, new = file.card, _new_types(cohort, file)
    used = {k for m in file.outcomes.values() for k in event_types_used(m, card.outcome_types)}
    ending = {*map(label_key, [*cohort.study.outcome_types, *file.competing])}
    gone = sorted(((used | ending) & {*card.event_types}) - {*cohort.events.names})
    supervised = cohort.under_supervision().sum()
    missed = [kind for kind in gone if card.event_types[kind] * supervised >= _SURELY_SEEN]
    remedy = f"{MAP_TYPES}, or leave out a type that does not count with drop."
    seen = f"New types: {', '.join(list(new)[:20])}."
    if new and (renamed := gone if whole or not card.rare_types else missed):
        problem = f"No event has the model's type {', '.join(renamed)}, and others are new to it."
        yield Problem(f"{problem} {remedy}", seen)
    elif max(new.values(), default=0) >= 2 * FEWEST_PEOPLE:
        yield Problem(f"A common type of event is new to the model. {remedy}", seen)
