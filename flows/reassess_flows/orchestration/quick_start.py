"""What shortens the start of a Prefect server. It is for the server's own process."""

import os
import sqlite3
import warnings
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from reassess_flows.runs.home import home

_FOR_ONE_RUN = (
    "csrf_token", "flows", "flow_runs", "logs", "events", "artifacts", "task_runs", "admin", "root",
)  # fmt: skip
"""The routes that a run needs. Each of the others would be built on the first request."""


def prepare(temporary: bool) -> None:
    """Call it before the app is made, and while no other server can be starting."""
    from prefect.server import api

    path = home("prefect") / "prefect.db"
    if not (path.exists() or "PREFECT_SERVER_DATABASE_CONNECTION_URL" in os.environ):
        with suppress(Exception):  # Prefect then makes it in its own way
            create_database(path)
    if temporary:
        server: Any = api.server
        server.API_ROUTERS = tuple(getattr(api, name).router for name in _FOR_ONE_RUN)


def create_database(path: Path) -> None:
    """Runs Prefect's own migrations in memory, and then moves the result into place.

    Prefect would pass each of their thousands of statements between threads, which takes twice
    as long, and would leave a database that cannot be opened if it were killed meanwhile.
    """
    import sqlalchemy as sa

    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    with sa.create_engine("sqlite://").connect() as connection:
        _migrate(connection)
        connection.commit()
        memory: Any = connection.connection.driver_connection
        with closing(sqlite3.connect(draft)) as file:
            memory.backup(file)
    draft.replace(path)


def _migrate(connection: Any) -> None:
    from alembic.runtime.environment import EnvironmentContext
    from alembic.runtime.migration import MigrationStep
    from alembic.script import ScriptDirectory
    from prefect.server.database import provide_database_interface
    from prefect.server.database.alembic_commands import alembic_config
    from sqlalchemy.exc import SAWarning

    config, database = alembic_config(), provide_database_interface()
    scripts = ScriptDirectory.from_config(config)
    scripts.version_locations = [str(database.orm.versions_dir)]

    def steps(*_: object) -> list[Any]:
        oldest_first = reversed(list(scripts.walk_revisions()))
        return [MigrationStep.upgrade_from_script(scripts.revision_map, s) for s in oldest_first]

    with EnvironmentContext(config, scripts, fn=steps) as context, warnings.catch_warnings():
        warnings.simplefilter("ignore", SAWarning)  # of indexes that it cannot reflect
        context.configure(
            connection,
            target_metadata=database.Base.metadata,
            render_as_batch=True,
            transaction_per_migration=True,
        )
        context.run_migrations()
