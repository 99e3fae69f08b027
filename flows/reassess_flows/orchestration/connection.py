"""Reaches a Prefect server, and says plainly if it is not there or will not have us."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from reassess_flows.orchestration.environment import connect
from reassess_flows.runs.failures import RunError
from reassess_schema.errors import InputError


def reach(api: str, secret: str | None, log_level: str = "CRITICAL") -> None:
    address = urlsplit(api)
    if address.scheme not in ("http", "https") or "@" in address.netloc:
        raise InputError(
            "--server must be like http://host:4200/api. A password goes in "
            "PREFECT_API_AUTH_STRING."
        )
    connect(api.rstrip("/"), secret, log_level)
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except (httpx.HTTPError, RuntimeError, ValueError) as error:
        refused = isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (
            401,
            403,
        )
        raise InputError(
            f"The Prefect server at {api} refused us. Set PREFECT_API_AUTH_STRING to its "
            "user:password."
            if refused
            else (
                f"The Prefect server at {api} did not answer. Check that it is up, and that the "
                "address ends in /api."
            )
        ) from None


@contextmanager
def server_may_go(advice: str) -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.HTTPError:
        raise RunError(f"The Prefect server stopped answering. {advice}") from None
