"""An existing Dask cluster, to fan a stage's jobs out to."""

import os
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from reassess_flows.orchestration.environment import QUIET
from reassess_flows.runs.failures import RunError
from reassess_schema.errors import InputError

if TYPE_CHECKING:  # workers import this module to turn analytics off, before Prefect
    from prefect.task_runners import TaskRunner

_COMPUTING = ("reassess", "lifelines", "statsmodels", "numpy", "scipy", "pandas", "prefect")


def dask_runner(address: str) -> "TaskRunner[Any]":
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError('A Dask cluster needs the extra: pip install ".[dask]".') from None
    return DaskTaskRunner(address=address)


def check_cluster(address: str) -> None:
    """Checks that the Dask cluster is usable before any data is sent to it.

    Dask itself would wait for ever for workers, and would accept workers of another version.
    """
    from distributed import Client

    try:
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise RunError(f"The Dask scheduler at {address} did not answer.") from None
    with client:
        try:
            workers = client.run(_prepare_worker)
        except ImportError:
            raise RunError("Install reassess, with its dask extra, on every Dask worker.") from None
    if not workers:
        raise RunError(f"The Dask scheduler at {address} has no workers.")
    ours = _versions()
    for worker, theirs in workers.items():
        if others := [name for name in ours if theirs.get(name) != ours[name]]:
            raise RunError(
                f"The Dask worker at {worker} has other versions of {', '.join(others)}, so its "
                "numbers could differ. Install the same ones."
            )


def _prepare_worker() -> dict[str, str]:
    os.environ.update(QUIET)  # the first job imports Prefect, which would send analytics
    return _versions()


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _COMPUTING}
