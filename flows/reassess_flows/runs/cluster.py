"""An existing Dask cluster, as a run's executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from reassess_flows.runs.failures import RunError
from reassess_schema.errors import InputError

_COMPUTING = ("reassess", "lifelines", "statsmodels", "numpy", "scipy", "pandas")


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Its executor and its number of threads. It is checked before any data is sent to it."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A Dask cluster needs the extra: pip install ".[dask]".') from None
    try:
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise RunError(f"The Dask scheduler at {address} did not answer.") from None
    with client:
        _check_workers(client, address)
        yield client.get_executor(pure=False), sum(client.nthreads().values())


def _check_workers(client: Any, address: str) -> None:
    """Dask itself would wait for ever for workers, and would accept workers of another version."""
    try:
        workers = client.run(_versions)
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


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _COMPUTING}
