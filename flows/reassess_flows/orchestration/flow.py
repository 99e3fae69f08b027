"""The Prefect flows: one behind the commands, and those that deployments serve."""

import datetime as dt
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow, flow
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import State
from prefect.exceptions import FailedRun
from prefect.logging import get_logger
from prefect.states import Completed, Failed

from reassess_flows.orchestration.deployments import FLOW_NAME
from reassess_flows.orchestration.notify import notify_of_failure, notify_of_warnings
from reassess_flows.orchestration.serve_lock import end_with_serve
from reassess_flows.orchestration.summary import summary
from reassess_flows.orchestration.tasks import TaskSteps
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import RunError, guarded, state_name
from reassess_flows.runs.folders import standing
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import RunResult, execute
from reassess_schema.errors import InputError
from reassess_schema.parts import Part
from reassess_schema.rules import Rule
from reassess_schema.run_kinds import RunKind, report_in


@dataclass
class Attempt:
    """One attempt to run a request, and its result or error."""

    request: Request
    result: RunResult | None = None
    error: Exception | None = None
    """The original, kept in memory for the analyst's terminal."""

    def keep(self, error: Exception) -> None:
        self.error = self.error or error

    def state(self) -> State[Any]:
        known = _standing_warnings(self.request)
        try:
            result = guarded(partial(execute, self.request, TaskSteps(self.keep)), self.keep)
        except (InputError, RunError) as error:
            return Failed(name=state_name(error), message=str(error))
        self.result = result
        report = report_in(result.folder)
        warnings = "".join(f"\nWarning: {warning}" for warning in result.warnings)
        if result.document is None:
            return Completed(
                name="Unchanged", message=f"Nothing has changed since {report}{warnings}"
            )
        if self.request.kind is not RunKind.SCORE:  # whose page is restricted
            with suppress(Exception):  # the run folder is whole, whatever becomes of its summary
                create_markdown_artifact(
                    summary(result.document, result.warnings), description="The report's answers"
                )
        if self.request.unattended and self.request.whole and {*result.warnings} - {*known}:
            notify_of_warnings(self.request)
        return Completed(message=f"Report: {report}{warnings}")


def _standing_warnings(request: Request) -> tuple[str, ...]:
    """Those of the last good run. To send them each week would teach people to ignore them."""
    with suppress(OSError, ValueError):
        if folder := standing(request.path, request.kind):
            return warnings_of(folder)
    return ()


def run_here(attempt: Attempt, name: str) -> State[Any]:
    """Runs a request in this process, as a Prefect flow.

    Prefect is given the parameters only to record them. The request itself is never sent to it.
    """

    @flow(
        name=attempt.request.kind.suffixed(FLOW_NAME),
        persist_result=False,
        validate_parameters=False,
    )
    def by_hand(request: dict[str, object]) -> State[Any]:
        return attempt.state()

    named = by_hand.with_options(flow_run_name=lambda: name)
    state: State[Any] = named(attempt.request.parameters(), return_state=True)
    return state


def _is_news(record: logging.LogRecord) -> bool:
    """Prefect logs a failed state again, as an unexpected exception with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))


get_logger("prefect.flow_runs").addFilter(_is_news)


def _served_flow(kind: RunKind) -> Callable[[Callable[..., State[Any]]], Flow[..., State[Any]]]:
    return flow(
        name=kind.suffixed(FLOW_NAME),
        persist_result=False,
        on_failure=[notify_of_failure],
        on_crashed=[notify_of_failure],
    )


def _attend(study: str, **asked: Any) -> State[Any]:
    end_with_serve()
    return Attempt(Request(Path(study), unattended=True, **asked)).state()


@_served_flow(RunKind.RUN)
def served(
    study: str,
    outcomes: list[str] | None = None,
    rules: list[Rule] | None = None,
    subset: dict[str, list[str]] | None = None,
    as_of: dt.date | None = None,
    as_of_day: int | None = None,
    only: list[Part] | None = None,
    scheduled: bool = False,
    hold: bool = False,
    by: str = "",
    accepts: str = "",
) -> State[Any]:
    """Analyse a study and write its reports. Parameters are stored, so never type an id here.

    Args:
        study: The study file. Leave this as it is.
        outcomes: Only these of the study's outcomes.
        rules: Only these rules.
        subset: Only people with these values, such as {"region": ["North"]}.
        as_of: Use only what was dated by this day.
        as_of_day: The same, for a study whose times are day numbers.
        only: Only these parts of the run.
        scheduled: Skip the work if nothing has changed, and stop if the data has moved.
        hold: Stop if the data has moved since the last good run.
        by: Who is starting it.
        accepts: The change that was accepted on the front page. Leave this blank.
    """
    return _attend(
        study,
        outcomes=outcomes,
        rules=list(rules or ()),
        subset=subset,
        as_of=as_of if as_of_day is None else as_of_day,
        only=list(only or ()),
        scheduled=scheduled,
        hold=hold,
        by=by,
        accepts=accepts,
    )


@_served_flow(RunKind.SCORE)
def scoring(
    study: str, scheduled: bool = False, hold: bool = False, by: str = "", accepts: str = ""
) -> State[Any]:
    """Score the caseload with the study's approved model.

    Args:
        study: The study file. Leave this as it is.
        scheduled: Skip the work if nothing has changed, and stop if the data has moved.
        hold: Stop if the data has moved since the last good run.
        by: Who is starting it.
        accepts: The change that was accepted on the front page. Leave this blank.
    """
    return _attend(
        study, kind=RunKind.SCORE, scheduled=scheduled, hold=hold, by=by, accepts=accepts
    )


@_served_flow(RunKind.VALIDATE)
def validation(
    study: str, scheduled: bool = False, hold: bool = False, by: str = "", accepts: str = ""
) -> State[Any]:
    """Judge the study's approved model on new follow-up.

    Args:
        study: The study file. Leave this as it is.
        scheduled: Skip the work if nothing has changed, and stop if the data has moved.
        hold: Stop if the data has moved since the last good run.
        by: Who is starting it.
        accepts: The change that was accepted on the front page. Leave this blank.
    """
    return _attend(
        study, kind=RunKind.VALIDATE, scheduled=scheduled, hold=hold, by=by, accepts=accepts
    )


SERVED = {RunKind.RUN: served, RunKind.SCORE: scoring, RunKind.VALIDATE: validation}
