"""From a study to its cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.cohort import Cohort
from reassess.ingest.idle_settings import idle_settings
from reassess.ingest.records import ledger
from reassess.ingest.records.answer_fates import account_for
from reassess.ingest.records.assembly import assemble
from reassess.ingest.records.assessments import ScaleRows
from reassess.ingest.records.merged_ids import read_register
from reassess.ingest.records.norms import read_norms
from reassess.ingest.records.opening import Problems, open_tables
from reassess.ingest.records.reading import Rows, read_rows
from reassess.ingest.sources.library import Frames, Library
from reassess.ingest.values.ids import Register
from reassess_schema.errors import InputError, Problem
from reassess_schema.study import Study
from reassess_schema.tables import SCHEMAS


@dataclass(frozen=True, repr=False)
class Intake:
    """The cohort, and the account of how it was read."""

    cohort: Cohort
    norms: tuple[pd.Series, ...]
    ledger: pd.DataFrame
    set_aside: pd.DataFrame
    merged_ids: pd.DataFrame
    """Each `retired` id, with the `person_id` that it stands for."""
    faults: dict[str, str]
    """Each fault's message, with what only the terminal may show beside it."""
    notes: tuple[str, ...]
    idle_settings: tuple[str, ...]
    """Warnings for an analysis. They do not hold for a saved model, which reads fewer settings."""
    unused_values: dict[str, list[str]]
    """By table: the event types and instruments that the study does not name."""
    faulty_scores: dict[str, pd.Series]
    """By scale: the ids of people with an assessment that was set aside as faulty."""
    rows: dict[str, int]
    hashes: dict[str, str]
    blocking: tuple[Problem, ...]
    """Why the cohort must not be analysed, if anything stands in the way."""
    unlike_model: tuple[Problem, ...] = ()
    """How records that were read for a saved model differ from its own. Someone must accept it."""


def load(study: Study, frames: Frames | None = None, *, needs_outcomes: bool = True) -> Intake:
    """Records that are only to be scored need no outcomes, so they may hold few events or none."""
    intake = inspect(study, frames, needs_outcomes=needs_outcomes)
    if intake.blocking:
        raise InputError(*intake.blocking)
    return intake


def inspect(study: Study, frames: Frames | None = None, *, needs_outcomes: bool = True) -> Intake:
    """As `load`, but too many faults do not raise, so that the ledger can be shown."""
    library = Library(study, frames)
    tables, doubts = open_tables(library, needs_outcomes), Problems()
    register, merges = read_register(tables.people, tables.merged_ids, study.data)
    norms = tuple(doubts.attempt(read_norms, library, table) for table in study.norms)
    rows = read_rows(tables, register, doubts, needs_outcomes)
    cohort, losses = assemble(tables, rows)
    losses = losses if needs_outcomes else []
    _check_schemas(cohort)
    answers = [account_for(own, rows.scales, study) for own in tables.answers]
    accounts = [*rows.accounts, *answers, *filter(None, [merges])]
    unused: dict[str, list[str]] = {}
    for account in accounts:
        unused[account.table] = sorted({*unused.get(account.table, []), *account.unused_values})
    return Intake(
        cohort=cohort,
        norms=norms,
        ledger=ledger.ledger_table(accounts),
        set_aside=ledger.set_aside_table(accounts),
        merged_ids=register.merged,
        faults={f.message: f.seen for a in accounts for f in ledger.describe_faults(a)},
        notes=tuple(dict.fromkeys(note for account in accounts for note in account.notes)),
        idle_settings=tuple(idle_settings(tables, cohort)),
        unused_values={table: values for table, values in unused.items() if values},
        faulty_scores={name: _with_faults(register, own) for name, own in rows.scales.items()},
        rows=_row_counts(rows, accounts),
        hashes=library.hashes,
        blocking=tuple(
            ledger.too_many_faults(accounts) or _nothing_left(cohort, needs_outcomes) or losses
        ),
    )


def _with_faults(register: Register, sources: list[ScaleRows]) -> pd.Series:
    faulty = [own.at_fault(len(register)) for own in sources]
    return register.ids.take(np.flatnonzero(np.any(faulty, axis=0)))


def _row_counts(rows: Rows, accounts: list[ledger.Account]) -> dict[str, int]:
    """By table, and by file where a table has several, so that one that shrinks is noticed."""
    sizes = {(a.table, a.file): len(a.sheet) for a in accounts}
    # Where events are columns of another table, blank columns would otherwise go unnoticed.
    sizes |= {("events", s.file): int(s.when.known.sum()) for s in rows.events}
    tables = [table for table, _ in sizes]
    return {
        t if tables.count(t) == 1 else f"{t} ({file})": size for (t, file), size in sizes.items()
    }


def _nothing_left(cohort: Cohort, needs_scores: bool) -> list[Problem]:
    advice = "`reassess check` shows what became of each row."
    if not len(cohort):
        return [Problem(f"Nobody is left to analyse. {advice}")]
    if needs_scores and not any(len(cohort.scores[name]) for name in cohort.study.dynamic_scales):
        return [Problem(f"No assessment is left to analyse. {advice}")]
    return []


def _check_schemas(cohort: Cohort) -> None:
    """The last line of defence: a failure here is a fault in the readers, not in the input."""
    events, custody = cohort.events, cohort.custody
    tables = [
        (
            "supervision",
            cohort.person,
            {"start": cohort.start, "end": cohort.start + cohort.length},
        ),
        ("events", events.episode, {"date": events.day, "type": events.type}),
        ("custody", custody.episode, {"start": custody.start, "end": custody.end}),
        *(
            ("periods", s.episode, {"start": s.start, "end": s.end})
            for s in cohort.periods.values()
        ),
        *(("assessments", s.episode, {"date": s.day}) for s in cohort.scores.values()),
    ]
    for name, owner, columns in tables:
        frame = pd.DataFrame({"person_id": owner, **columns}, dtype="int64")
        SCHEMAS[name].validate(frame, inplace=True)
