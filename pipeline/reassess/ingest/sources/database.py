"""Tables and queries, read through SQLAlchemy without writing.

A driver's own error can hold the URL or a value, so none is ever passed on.
"""

import os
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import sqlalchemy as sa

from reassess.ingest import limits
from reassess_schema.errors import InputError, SourceUnavailableError
from reassess_schema.study import Study
from reassess_schema.study.sources import Source

T = TypeVar("T")
_REPEATABLE = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_READ_ONLY_SNAPSHOT = {
    "sqlite": ("PRAGMA query_only = ON", "BEGIN"),
    "postgresql": (_REPEATABLE, "SET LOCAL DateStyle = ISO"),
    "mysql": (_REPEATABLE,),
    "mariadb": (_REPEATABLE,),
    "oracle": ("SET TRANSACTION READ ONLY",),
}
_SQLITE_BUSY_OR_INTERRUPTED = (5, 9)
_PASSING_STATES = ("08", "40", "53", "57", "55P03", "25P03", "25P04", "HYT")
"""How the SQLSTATEs begin for a lost connection, a deadlock, a full server and a time-out."""
_MYSQL_TIME_OUTS = (1205, 1213, 1969, 3024)
_ORACLE_TIME_OUTS = (40, 51, 54, 60, 1013, 1466, 1555, 2049, 4020, 4021, 8103, 30006)
"""Locks, deadlocks and time limits, and a table that was reloaded under the snapshot."""
_CANCEL = ("cancel_safe", "cancel", "interrupt")
_TIMESTAMPTZ = 1184
_NAME_PART = r"""(?:^|\.)(?:("(?:[^"]|"")+"|\[(?:[^]]|]])+]|`(?:[^`]|``)+`)(?=\.|\Z)|([^.]*))"""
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


def read_database(sources: Mapping[str, Source], study: Study) -> dict[str, Fetched | InputError]:
    """Reads sources in one database, by label, as they all stood at one moment.

    A source that cannot be read gives its error, so that each can be reported. Drivers share no
    setting for a time-out, so the read goes on a thread that can be left behind.
    """
    first, source = next(iter(sources.items()))
    opened: list[Any] = []

    def read() -> dict[str, Fetched | InputError]:
        with _connect(first, source.url_env or "", study.locate("")) as connection:
            opened.append(connection.connection.driver_connection)
            return _fetch_all(connection, sources)  # closing the connection rolls back

    reading, seconds = _in_background(read), study.data.timeout_seconds
    if wait([reading], seconds).done:
        return reading.result()
    wait([_in_background(lambda: _cancel(reading, opened))], 2)
    error = SourceUnavailableError(
        f"The database in {source.url_env} was not read within {seconds:g} seconds. A table may be "
        "locked: try again. If it is only slow, raise timeout_seconds under [data]."
    )
    return dict.fromkeys(sources, error)


def _cancel(reading: Future[Any], opened: list[Any]) -> None:
    """Stops the server's work, where the driver can. A request between two statements is lost."""
    while not wait([reading], 0.2).done:
        if ways := [getattr(own, way) for own in opened for way in _CANCEL if hasattr(own, way)]:
            ways[0]()


def _in_background(action: Callable[[], T]) -> Future[T]:
    """An executor's threads would keep the process from ending."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(action())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def _fetch_all(
    connection: sa.Connection, sources: Mapping[str, Source]
) -> dict[str, Fetched | InputError]:
    found: dict[str, Fetched | InputError] = {}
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
    dialect, as_it_is = connection.dialect, {"no_parameters": True}
    if source.table:
        table = _quoted(
            source.table, dialect, str.upper if dialect.requires_name_normalize else str
        )
        # PostgreSQL stores names in lower case, unless they were quoted when they were made.
        if dialect.name == "postgresql" and not connection.scalar(sa.func.to_regclass(table)):
            table = _quoted(source.table, dialect, str.lower)
        count = connection.exec_driver_sql(f"SELECT count(*) FROM {table}", None, as_it_is)
        limits.check_size(label, rows=count.scalar_one())
        query = f"SELECT * FROM {table}"
    else:
        query = _checked(label, source.query or "", dialect.name in _READ_ONLY_SNAPSHOT)
    streamed = {"stream_results": True, "max_row_buffer": 10_000}
    return connection.exec_driver_sql(query, None, streamed | as_it_is)


def _quoted(name: str, dialect: sa.Dialect, fold: Callable[[str], str]) -> str:
    """Every part in the database's own quotes. `fold` is what it does to a name without them."""
    marks = dialect.identifier_preparer
    opening, closing, parts = marks.initial_quote, marks.final_quote, []
    for delimited, bare in re.findall(_NAME_PART, name):
        if delimited:
            part = delimited[1:-1].replace(delimited[-1] * 2, delimited[-1])
        else:
            part = fold(bare) if re.fullmatch(r"[\w$#]+", bare) else bare
        parts.append(part and opening + part.replace(closing, closing * 2) + closing)
    return ".".join(parts)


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
        return bool(error.sqlite_errorcode & 0xFF in _SQLITE_BUSY_OR_INTERRUPTED)
    # ODBC and MySQL drivers give their code as the first argument.
    code: Any = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
    code = code or next(iter(error.args), "")
    if hasattr(code, "code"):  # Oracle's drivers give an object, and a call's time-out no number
        return code.code in _ORACLE_TIME_OUTS or code.message.startswith(("DPY-4024", "DPI-1067"))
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
