"""Tells someone that a served run failed, or has new warnings."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound
from prefect.logging import get_logger

from reassess_flows.orchestration.deployments import BLOCK_TAG, FLOW_NAME
from reassess_flows.runs.failures import DATA_MOVED
from reassess_flows.runs.request import Request, study_name
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import load_study

_FAILED = "failed", "failed. `reassess runs` says why."
_MOVED = (
    "failed",
    "failed, as its data is unlike that of the last good run, whose report stands. "
    "`reassess runs` says what moved.",
)
_WARNED = "has warnings", "is complete, with new warnings. Read them before using its results."


def block_exists(block: str) -> bool:
    kind, name = block.split("/")
    try:
        with get_client(sync_client=True) as client:
            client.read_block_document_by_name(name, kind, include_secrets=False)
    except ObjectNotFound:
        return False
    return True


def notify_of_failure(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    kind = next(kind for kind in RunKind if kind.suffixed(FLOW_NAME) == flow.name)
    tags = (tag.removeprefix(BLOCK_TAG) for tag in flow_run.tags if tag.startswith(BLOCK_TAG))
    subject, body = _MOVED if state.name == DATA_MOVED else _FAILED
    _send(Path(flow_run.parameters["study"]), kind, subject, body, next(tags, None))


def notify_of_warnings(request: Request) -> None:
    _send(request.path, request.kind, *_WARNED)


def _send(path: Path, kind: RunKind, subject: str, body: str, block: str | None = None) -> None:
    """The notice leaves the machine, so it holds the study's name and nothing from the run."""
    name = study_name(path)
    with suppress(InputError):  # a broken study file is just when to tell someone
        study = load_study(path)
        name, block = study_name(path, study), study.schedule.notify
    if block is None:
        return
    name = kind.suffixed(name)
    try:
        notifier: Any = Block.load(block)
        notifier.notify(f"A run of {name} {body}", subject=f"reassess: {name} {subject}")
    except Exception as error:  # its message may hold the block's secret address
        get_logger().error("Could not notify through %s (%s).", block, type(error).__name__)
