"""Prefect's settings. They are read once, on import, so this must come first."""

import os
import sys
from contextlib import chdir
from importlib import import_module

from reassess_flows.runs.failures import RunError
from reassess_flows.runs.home import home

QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
# What it takes to reach an agency's own server. No other inherited setting is trusted.
_FOR_THEIR_SERVER = (
    "PREFECT_API_AUTH_STRING",
    "PREFECT_API_SSL_CERT_FILE",
    "PREFECT_CLIENT_CUSTOM_HEADERS",
)


def base_environment() -> dict[str, str]:
    """This process's environment, less anything that could send Prefect elsewhere."""
    kept = {k: v for k, v in os.environ.items() if not k.upper().startswith(("PREFECT_", "OTEL_"))}
    direct = ",".join(
        filter(None, [kept.get("NO_PROXY"), kept.get("no_proxy"), "127.0.0.1,localhost"])
    )
    return kept | QUIET | {
        "REASSESS_HOME": str(home()),
        "PREFECT_HOME": str(home("prefect")),
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",  # Prefect's own has no credential
        "PREFECT_RESULTS_PERSIST_BY_DEFAULT": "false",
        "NO_PROXY": direct,
        "no_proxy": direct,
    }  # fmt: skip


def connect(api: str, credential: str | None, log_level: str = "CRITICAL") -> None:
    """Points this process, and those it starts, at a Prefect server.

    `credential` is for a server that we started, and is None for the agency's own.
    """
    if "prefect" in sys.modules:
        raise RunError(
            "Prefect was imported before its settings were made safe. Start a new process."
        )
    access = {key: os.environ[key] for key in _FOR_THEIR_SERVER if key in os.environ}
    settings = base_environment() | (
        {"PREFECT_API_AUTH_STRING": credential} if credential else access
    )
    os.environ.clear()
    os.environ.update(
        settings, PREFECT_API_URL=api, PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL=log_level
    )
    # Prefect reads a .env, prefect.toml or pyproject.toml in the working directory.
    with chdir(home("prefect")):
        import_module("prefect.context")
