"""Tables and queries, read through SQLAlchemy without writing.

A driver's own error can hold the URL or a value, so none is ever passed on.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from reassess.ingest import limits
from reassess_schema.errors import InputError, SourceUnavailableError
from reassess_schema.study.sources import Source

_REPEATABLE = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_READ_ONLY_SNAPSHOT = {
    "sqlite": ("PRAGMA query_only = ON", "BEGIN"),
    "postgresql": (_REPEATABLE, "SET LOCAL DateStyle = ISO"),
    "mysql": (_REPEATABLE,),
    "mariadb": (_REPEATABLE,),
    "oracle": ("SET TRANSACTION READ ONLY",),
}
_SQLITE_BUSY = 5
_PASSING_STATES = ("08", "40", "53", "57", "55P03", "25P03", "25P04", "HYT")
"""How the SQLSTATEs begin for a lost connection, a deadlock, a full server and a time-out."""
_MYSQL_TIME_OUTS = (1205, 1213, 1969, 3024)
_TIMESTAMPTZ = 1184
_COMMENT_OR_QUOTED = r"""(?s)--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|\[[^]]*\]"""
_READS = r"(?i)[\s(]*(select|with|values|table)\b"
_WRITES = (
    r"(?i)\b(insert|update|delete|merge|into|drop|alter|create|truncate|grant|revoke|exec|execute"
    r"|commit)\b"
)


@dataclass(frozen=True)
class Fetched:
    frame: pd.DataFrame
    zone_unknown: list[str]
    """The columns whose times come in the connection's zone, and not in their own."""


def read_database(sources: Mapping[str, Source], folder: Path) -> dict[str, Fetched | InputError]:
    """Reads sources in one database, by label, as they all stood at one moment.

    A source that cannot be read gives its error, so that each can be reported. `folder` is the
    study's.
    """
    first, source = next(iter(sources.items()))
    found: dict[str, Fetched | InputError] = {}
    with _connect(first, source.url_env or "", folder) as connection:  # closing it rolls back
        for label, source in sources.items():
            try:
                found[label] = _fetch(connection, label, source)
            except InputError as error:
                found[label] = error
            except sa.exc.DBAPIError as error:
                found[label] = _explained(label, error)
                if isinstance(found[label], SourceUnavailableError):
                    return dict.fromkeys(sources, found[label]) | found
                connection.rollback()
    return found


def _begin(connection: sa.Connection) -> None:
    for statement in _READ_ONLY_SNAPSHOT.get(connection.dialect.name, ()):
        connection.exec_driver_sql(statement)
    if connection.dialect.driver == "psycopg":
        from psycopg.types.string import TextLoader

        # As text, because Python has no date for 'infinity'.
        driver: Any = connection.connection.driver_connection
        for kind in ("date", "timestamp", "timestamptz"):
            driver.adapters.register_loader(kind, TextLoader)


def _fetch(connection: sa.Connection, label: str, source: Source) -> Fetched:
    if not connection.in_transaction():
        _begin(connection)
    postgresql = connection.dialect.name == "postgresql"
    if postgresql:
        # So that a query's own casts to date agree with the setting. NULL restores the default.
        connection.execute(sa.select(sa.func.set_config("TimeZone", source.timezone, True)))
    rows: list[tuple[Any, ...]] = []
    with _execute(connection, label, source) as result:
        headers = list(result.keys())
        limits.check_size(label, columns=len(headers))
        described = result.cursor.description if postgresql else ()
        zone_unknown = [name for name, kind, *_ in described if kind == _TIMESTAMPTZ]
        for batch in result.partitions(10_000):
            rows += map(tuple, batch)
            limits.check_size(label, rows=len(rows))
    return Fetched(pd.DataFrame(rows, columns=headers, dtype=object), zone_unknown)


def _execute(connection: sa.Connection, label: str, source: Source) -> sa.CursorResult[Any]:
    streamed = {"stream_results": True, "max_row_buffer": 10_000}
    if source.table:
        schema, _, name = source.table.rpartition(".")
        table = sa.table(name, schema=schema or None)
        count = connection.scalar(sa.select(sa.func.count()).select_from(table))
        limits.check_size(label, rows=count or 0)
        everything = sa.select(sa.text("*")).select_from(table)
        return connection.execute(everything, execution_options=streamed)
    query = _checked(label, source.query or "", connection.dialect.name in _READ_ONLY_SNAPSHOT)
    return connection.exec_driver_sql(query, execution_options=streamed | {"no_parameters": True})


def _checked(label: str, query: str, read_only: bool) -> str:
    """The query, if it is one SELECT. Without a read-only mode, no word in it may write."""
    query = query.strip().removesuffix(";")
    words = re.sub(_COMMENT_OR_QUOTED, " ", query)
    if ";" in query or not re.match(_READS, words) or (not read_only and re.search(_WRITES, words)):
        raise InputError(f"{label}: query must be one SELECT statement, with no semicolon in it.")
    return query


def _explained(label: str, error: sa.exc.DBAPIError) -> InputError:
    if error.connection_invalidated or _will_pass(error.orig):
        return SourceUnavailableError(f"{label} is busy, timed out or went away. Try again.")
    return InputError(
        f"{label}: the database refused it ({type(error.orig).__name__}). Check that it "
        "exists, that this account may read it, and that a query only reads."
    )


def _will_pass(error: Any) -> bool:
    """Whether the driver's error is a lock or a time-out."""
    if hasattr(error, "sqlite_errorcode"):
        # An extended result code has its primary code in the lowest byte.
        return bool(error.sqlite_errorcode & 0xFF == _SQLITE_BUSY)
    # ODBC and MySQL drivers give their code as the first argument.
    code = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
    code = code or next(iter(error.args), None)
    return code in _MYSQL_TIME_OUTS or (
        len(str(code)) == 5 and str(code).startswith(_PASSING_STATES)
    )


def _anchored(url: sa.URL, folder: Path) -> sa.URL:
    """A SQLite file is found as any other is, whatever folder the command was started in."""
    if url.get_backend_name() != "sqlite" or not (file := url.database):
        return url
    if not file.startswith("file:"):
        return url.set(database=str(folder / file))
    path = file.removeprefix("file:")
    rooted = path.startswith("/") or Path(path).is_absolute()
    return url if rooted else url.set(database=f"{folder.absolute().as_uri()}/{path}")


def _connect(label: str, variable: str, folder: Path) -> sa.Connection:
    if not os.environ.get(variable):
        raise InputError(f"{label}: set the environment variable {variable} to a SQLAlchemy URL.")
    try:
        engine = sa.create_engine(
            _anchored(sa.make_url(os.environ[variable]), folder), poolclass=sa.NullPool
        )
    except ImportError as error:
        raise InputError(f"{label}: install the database driver {error.name}.") from None
    except (sa.exc.SQLAlchemyError, ValueError):
        raise InputError(
            f"{label}: {variable} is not a URL like postgresql+psycopg://user:password@host/name."
        ) from None
    file = engine.url.database or ""
    # SQLite would create a file that is not there.
    if engine.dialect.name == "sqlite" and not (file.startswith("file:") or Path(file).is_file()):
        raise SourceUnavailableError(
            f"{label}: the SQLite file in {variable} does not exist. A relative path starts from "
            "the study file's folder."
        )
    try:
        return engine.connect()
    except Exception:  # drivers raise more than their own error classes for a bad address
        raise SourceUnavailableError(
            f"{label}: could not connect. Check that the server is up, and the address, user "
            f"and password in {variable}."
        ) from None
