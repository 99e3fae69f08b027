"""`reassess check`. It prints to the analyst's own terminal, so its counts are exact."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reassess_schema.errors import InputError
from reassess_schema.outputs.sample.ledger_codes import LedgerStatus
from reassess_schema.run_kinds import RunKind

if TYPE_CHECKING:
    import pandas as pd

    from reassess.ingest.load import Intake


def check(study: Path, /) -> None:
    """Read and validate the data, and print the ledger and every problem.

    Args:
        study: The study file.
    """
    from reassess.ingest.idle_settings import refuse_idle_settings
    from reassess.ingest.load import inspect
    from reassess_reports.render.logo import read_logo
    from reassess_schema.study import load_study

    settings = load_study(study)
    refuse_idle_settings(settings)
    read_logo(settings)
    intake = inspect(settings)
    for line in _ledger_lines(intake.ledger):
        print(line)
    # Faults that stop the run are printed with the error, so they are not printed here too.
    blocking = {problem.message.strip() for problem in intake.blocking}
    for remark in (
        *(f"{f} {seen}" for f, seen in intake.faults.items() if f not in blocking),
        *intake.notes,
        *intake.idle_settings,
    ):
        print(remark.strip())
    for table, values in intake.unused_values.items():
        print(f"In {table}, but not in the study file: {', '.join(values[:40])}.")
    if intake.blocking:
        raise InputError(*intake.blocking)
    for line in _schedule_lines(study.absolute(), intake):
        print(line)
    print("Ready to run.")


def _ledger_lines(ledger: "pd.DataFrame") -> Iterator[str]:
    for (table, *which), lines in ledger.groupby(["table", "scale", "file"], sort=False):
        named = ", ".join(filter(None, which))
        yield f"{table}{f' ({named})' if named else ''}: {lines['rows'].sum():,} rows"
        for line in lines[lines["rows"] > 0].itertuples():
            set_aside = line.status in (LedgerStatus.FAULT, LedgerStatus.NOT_USED)
            yield f"{line.rows:>12,}  {f'{line.status}: ' if set_aside else ''}{line.reason}"


def _schedule_lines(path: Path, intake: "Intake") -> Iterator[str]:
    """When the study is next due, and what would stop it then."""
    from reassess.risk.scoring.reading import read_model
    from reassess_flows.runs import applying, approvals, guards
    from reassess_flows.runs.request import Request

    study = intake.cohort.study
    for kind in RunKind:
        if times := study.schedule.coming(kind):
            yield f"Due to {kind}: {times}."
        request, read = Request(path, kind=kind), intake
        if kind is not RunKind.RUN:
            if not approvals.approved(path, study):
                continue
            try:
                read = applying.read_for(request, study, read_model(request.model_path(study)))
            except InputError as error:  # the study itself can still be run
                yield f"This would stop `reassess {kind}`: {error}"
                continue
        for problem in read.unlike_model:
            yield f"Against the model, for `reassess {kind}`: {problem.message} {problem.seen}"
        for problem in guards.losses(request, read):
            yield f"This would stop `reassess {kind}`: {problem.message} {problem.seen}"
        if not (earlier := guards.last_good(request)):
            continue
        comparison = guards.compare_with(earlier, read, kind)
        if comparison.moved:
            yield f"Since {kind.folder}/{earlier.folder.name}, these would stop a scheduled {kind}:"
        yield from (f"  {problem.message} {problem.seen}" for problem in comparison.moved)
        yield from (f"{problem.message} {problem.seen}" for problem in comparison.remarks)
