"""SQL sources, on SQLite and on a real PostgreSQL."""

import os
import secrets
import socket
import threading
import traceback
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import sqlalchemy as sa

from exports import agency, answers, cells, clean, refusal
from processes import until
from reassess.ingest import limits
from reassess.ingest.sources import database as reader
from reassess.ingest.sources.library import Library
from reassess.ingest.values.dates import read_times
from reassess_schema.errors import SourceUnavailableError
from reassess_schema.study.sources import Source
from support import ROOT, command


@pytest.fixture
def postgresql(monkeypatch):
    if not (url := os.environ.get("REASSESS_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL URL in REASSESS_TEST_POSTGRES, as .ci/run sets")
    engine, schema = sa.create_engine(url, poolclass=sa.NullPool), f"test_{secrets.token_hex(6)}"
    monkeypatch.setenv("AGENCY_DB", url)
    with engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
    yield SimpleNamespace(engine=engine, schema=schema)
    with engine.begin() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def sqlite(monkeypatch, tmp_path):
    monkeypatch.setenv("AGENCY_DB", url := f"sqlite:///{tmp_path / 'agency.db'}")
    return SimpleNamespace(engine=sa.create_engine(url, poolclass=sa.NullPool), schema="main")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    return request.getfixturevalue(request.param)


def store(database, name, frame):
    frame.to_sql(name, database.engine, schema=database.schema, index=False)
    return f"{database.schema}.{name}"


def fetch(**source):
    return Library(agency(ROOT).study).open(Source(url_env="AGENCY_DB", **source), "people")


def test_tables_and_queries_give_the_same_tables_as_files(database, tmp_path):
    export = agency(tmp_path)
    for table, frame in export.frames.items():
        export.data[table] = {"url_env": "AGENCY_DB", "table": store(database, table, frame)}
    query = f"""SELECT * FROM {export.data["events"].pop("table")}
        WHERE type NOT LIKE '%:test' ORDER BY date DESC -- newest first"""
    export.data["events"]["query"] = query
    assert answers(export.study) == clean()[0]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM {}",
        "DELETE FROM {} RETURNING *",
        "SELECT 1; DELETE FROM {}",
        "WITH gone AS (DELETE FROM {} RETURNING *) SELECT * FROM gone",
    ],
)
def test_a_query_that_writes_is_refused(query, database):
    table = store(database, "people", pd.DataFrame({"person_id": [1, 2]}))
    assert "query" in str(refusal(fetch, query=query.format(table)))
    assert cells(fetch(table=table), "person_id") == ["1", "2"]


def test_a_select_that_writes_is_refused_though_no_rollback_would_undo_it(postgresql):
    counter = f"{postgresql.schema}.counter"
    with postgresql.engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE SEQUENCE {counter}")
    assert "ReadOnly" in str(refusal(fetch, query=f"SELECT nextval('{counter}')"))
    assert cells(fetch(query=f"SELECT is_called FROM {counter}"), "is_called") == ["0"]


def test_postgresql_types(postgresql):
    sheet = fetch(
        query="""SELECT 9007199254740993::numeric(20,2) a, 7.50::numeric b, '007'::char(8) c,
        '9999-12-31'::date d, '{"x": 1}'::json e, ARRAY[1] f, NULL::int g;"""
    )
    found = [cells(sheet, name)[0] for name in "abcdg"]
    assert found == ["9007199254740993", "7.50", "007", "9999-12-31", ""]


def test_a_database_error_quotes_no_value(postgresql):
    table = store(postgresql, "people", pd.DataFrame({"name": ["SECRET"]}))
    error = refusal(fetch, query=f"SELECT name::int FROM {table}")
    assert "refused" in str(error) and "SECRET" not in "".join(traceback.format_exception(error))


def test_the_password_is_in_no_output_of_a_run(postgresql, tmp_path):
    export = agency(tmp_path)
    study = "scales.total = { min = 0, max = 26 }\n"
    for name in ("people", "assessments"):
        table = store(postgresql, name, export.frames[name])
        study += f'data.{name} = {{ url_env = "AGENCY_DB", table = "{table}" }}\n'
    (tmp_path / "study.toml").write_text(study)
    done = command("run", tmp_path / "study.toml", "--no-prefect", "--only", "change")
    assert done.code == 0, done.err
    folders = (tmp_path, Path(os.environ["REASSESS_HOME"]))
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    everything = b"".join([(done.out + done.err).encode(), *(path.read_bytes() for path in files)])
    assert b"AGENCY_DB" in everything
    assert postgresql.engine.url.password.encode() not in everything


def test_a_wrong_password_is_not_repeated(postgresql, monkeypatch):
    password = secrets.token_hex(8)
    url = postgresql.engine.url.set(password=password)
    monkeypatch.setenv("AGENCY_DB", url.render_as_string(hide_password=False))
    error = refusal(fetch, table="people")
    assert isinstance(error, SourceUnavailableError)
    assert password not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize(
    ("url", "remedy"),
    [("", "set the environment variable"), ("me:SECRET@db", "is not a URL like")],
)
def test_a_bad_url_is_not_repeated(url, remedy, monkeypatch):
    monkeypatch.setenv("AGENCY_DB", url)
    error = refusal(fetch, table="people")
    assert remedy in str(error) and "SECRET" not in "".join(traceback.format_exception(error))


def test_a_missing_sqlite_file_is_not_created(sqlite, tmp_path):
    assert "does not exist" in str(refusal(fetch, table="people"))
    assert not list(tmp_path.iterdir())


def test_a_locked_sqlite_file_is_worth_a_retry(sqlite, monkeypatch):
    store(sqlite, "people", pd.DataFrame({"person_id": [1]}))
    monkeypatch.setenv("AGENCY_DB", f"{sqlite.engine.url}?timeout=0")
    with sqlite.engine.connect() as writer:
        writer.exec_driver_sql("BEGIN EXCLUSIVE")
        assert isinstance(refusal(fetch, table="people"), SourceUnavailableError)


def test_a_missing_table_is_not_worth_a_retry(database):
    store(database, "people", pd.DataFrame({"person_id": [1]}))
    error = refusal(fetch, table="blocked")
    assert "Check that it exists" in str(error) and not isinstance(error, SourceUnavailableError)


def test_too_many_rows_are_refused(database, monkeypatch):
    table = store(database, "people", pd.DataFrame({"person_id": [1, 2, 3]}))
    monkeypatch.setattr(limits, "ROWS", 2)
    assert "limit of 2 rows" in str(refusal(fetch, table=table))
    assert "limit of 2 rows" in str(refusal(fetch, query=f"SELECT * FROM {table}"))


def test_an_endless_query_stops_at_the_row_limit(database, monkeypatch):
    store(database, "people", pd.DataFrame({"person_id": [1]}))
    monkeypatch.setattr(limits, "ROWS", 100)
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert "limit of 100 rows" in str(refusal(fetch, query=query))


def test_a_query_is_sent_as_it_is(database):
    table = store(database, "people", pd.DataFrame({"person_id": ["a:b", "50%"]}))
    query = f"/* ids */ SELECT * FROM {table} WHERE person_id IN ('a:b', '50%') ORDER BY 1"
    sent = []

    def note(connection, cursor, statement, *_):
        sent.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        assert cells(fetch(query=query), "person_id") == ["50%", "a:b"]
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert [statement for statement in sent if table in statement] == [query]


def test_a_database_with_no_read_only_mode_is_sent_no_word_that_writes(sqlite, monkeypatch):
    store(sqlite, "people", pd.DataFrame({"person_id": ["delete"]}))
    monkeypatch.setattr(reader, "_READ_ONLY_SNAPSHOT", {})
    assert len(fetch(query="SELECT * FROM people WHERE person_id = 'delete'")) == 1
    query = "WITH x AS (SELECT 1) DELETE FROM people RETURNING *"
    assert "one SELECT" in str(refusal(fetch, query=query))


def test_all_tables_are_read_as_they_stood_at_one_moment(database, tmp_path, monkeypatch):
    export = agency(tmp_path)
    for table, frame in export.frames.items():
        export.data[table] = {"url_env": "AGENCY_DB", "table": store(database, table, frame)}
    if database.engine.dialect.name == "sqlite":
        with database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    fetch_one = reader._fetch

    def fetch_then_change(*arguments):
        fetched = fetch_one(*arguments)
        with database.engine.begin() as writer:
            writer.exec_driver_sql(f"DELETE FROM {database.schema}.events")
        return fetched

    monkeypatch.setattr(reader, "_fetch", fetch_then_change)
    library = Library(export.study)
    library.sheet("people", "people")
    assert len(library.sheet("events", "events")) == len(export.frames["events"]) > 0


def test_one_missing_table_does_not_spoil_the_others(database, tmp_path):
    export = agency(tmp_path)
    export.data["people"] = {"url_env": "AGENCY_DB", "table": "absent"}
    events = store(database, "events", export.frames["events"])
    export.data["events"] = {"url_env": "AGENCY_DB", "table": events}
    library = Library(export.study)
    assert "absent" in str(refusal(library.sheet, "people", "people"))
    assert len(library.sheet("events", "events")) == len(export.frames["events"])


def day_in(sheet):
    return str(read_times(sheet, sheet["x"], "dates").day.astype("datetime64[D]")[0])


@pytest.mark.parametrize("connection_zone", ["UTC", "Asia/Tokyo", "America/Vancouver"])
def test_a_timestamptz_never_takes_its_day_from_the_connection(
    connection_zone, postgresql, monkeypatch
):
    monkeypatch.setenv("PGTZ", connection_zone)
    moment = "'2020-03-31 23:30-04'::timestamptz"
    assert "timezone =" in str(refusal(day_in, fetch(query=f"SELECT {moment} x")))
    for value in (moment, f"{moment}::date"):
        assert day_in(fetch(query=f"SELECT {value} x", timezone="America/Toronto")) == "2020-03-31"
    assert day_in(fetch(query=f"SELECT '2020-03-31'::timestamptz x, {moment} y")) == "2020-03-31"


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_infinity_is_open(kind, postgresql):
    sheet = fetch(query=f"SELECT 'infinity'::{kind} x")
    assert read_times(sheet, sheet["x"], "dates").placeholder.all()


def test_a_time_out_is_worth_a_retry(postgresql, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=200")
    assert isinstance(refusal(fetch, query="SELECT pg_sleep(30)"), SourceUnavailableError)


@pytest.mark.parametrize(
    "url", ["sqlite:///agency.db", "sqlite:///file:agency.db?mode=ro&uri=true"]
)
def test_a_relative_sqlite_path_starts_from_the_studys_folder(sqlite, tmp_path, monkeypatch, url):
    source = Source(url_env="AGENCY_DB", table=store(sqlite, "t", pd.DataFrame({"id": [1, 2]})))
    monkeypatch.setenv("AGENCY_DB", url)
    assert Path.cwd() != tmp_path
    assert len(Library(agency(tmp_path).study).open(source, "people")) == 2


def given_up_on(**source):
    study = agency(ROOT).study
    study = study.model_copy(update={"data": study.data.model_copy(update={"timeout_seconds": 1})})
    error = refusal(Library(study).open, Source(url_env="AGENCY_DB", **source), "people")
    return isinstance(error, SourceUnavailableError) and "within 1 seconds" in str(error)


def test_a_locked_table_is_given_up_on_and_nothing_is_left_waiting(postgresql):
    table = store(postgresql, "people", pd.DataFrame({"person_id": [1]}))
    waiting = f"SELECT count(*) FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"
    with postgresql.engine.begin() as writer:
        writer.exec_driver_sql(f"LOCK TABLE {table}")
        assert given_up_on(table=table)
        until(lambda: not writer.exec_driver_sql(waiting).scalar(), "the read to be cancelled")
    assert len(fetch(table=table)) == 1


def test_a_query_that_never_answers_is_given_up_on_and_stopped(sqlite):
    store(sqlite, "people", pd.DataFrame({"person_id": [1]}))
    before = {*threading.enumerate()}
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    assert given_up_on(query=query)
    until(lambda: {*threading.enumerate()} <= before, "the read to end")


def test_a_connection_that_never_answers_is_given_up_on(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql+psycopg://me@127.0.0.1:{silent.getsockname()[1]}/agency"
        monkeypatch.setenv("AGENCY_DB", url)
        assert given_up_on(table="people")


@pytest.mark.parametrize(
    ("code", "message", "passes"),
    [
        (54, "ORA-00054: resource busy", True),
        (4021, "ORA-04021: timeout occurred while waiting to lock object", True),
        (0, "DPY-4024: call timeout of 5 ms exceeded", True),
        (942, "ORA-00942: table or view does not exist", False),
        (1205, "ORA-01205: not a data file", False),  # the number of a time-out in MySQL
    ],
)
def test_oracles_locks_and_time_outs_are_worth_a_retry(code, message, passes):
    error = sa.exc.DBAPIError("", None, Exception(SimpleNamespace(code=code, message=message)))
    assert isinstance(reader._explained("people", error), SourceUnavailableError) == passes


@pytest.mark.parametrize(
    ("dialect", "name", "sent"),
    [
        ("oracle", "Research.Clients", '"RESEARCH"."CLIENTS"'),
        ("oracle", 'research."Clients"', '"RESEARCH"."Clients"'),
        ("oracle", "Client List", '"Client List"'),
        ("mssql", "[dbo].[Clients]", "[dbo].[Clients]"),
        ("mssql", "Cases.dbo.[Clients v1.2]", "[Cases].[dbo].[Clients v1.2]"),
        ("mssql", "Cases..Clients", "[Cases]..[Clients]"),
        ("mssql", "[a]]b]", "[a]]b]"),
        ("mssql", "[a]; DROP TABLE [b]", "[[a]]; DROP TABLE [b]]]"),
        ("mysql", "Research.`Clients`", "`Research`.`Clients`"),
        ("mysql", "50% `a", "`50% ``a`"),
    ],
)
def test_a_name_is_sent_as_its_database_reads_it(dialect, name, sent):
    statements = []
    connection = SimpleNamespace(
        dialect=sa.make_url(f"{dialect}://").get_dialect()(),
        exec_driver_sql=lambda sql, *_: statements.append(sql) or SimpleNamespace(scalar_one=int),
    )
    reader._execute(connection, "people", Source(url_env="AGENCY_DB", table=name))
    assert statements == [f"SELECT count(*) FROM {sent}", f"SELECT * FROM {sent}"]


def test_names_are_found_however_they_are_written_and_stay_text(database):
    schema, odd = database.schema, 'a"; DROP TABLE clients; -- %(b)s :c ?'
    with database.engine.begin() as connection:
        for name in ("clients", '"Orders"', '"v1.2"', '"{}"'.format(odd.replace('"', '""'))):
            made = f"CREATE TABLE {schema}.{name} AS SELECT 1 AS person_id"
            connection.exec_driver_sql(made, execution_options={"no_parameters": True})
    for name in (odd, "Clients", "[clients]", "Orders", '"Orders"', "[v1.2]"):
        assert cells(fetch(table=f"{schema}.{name}"), "person_id") == ["1"]
    assert len(fetch(table=f"{schema.upper()}.CLIENTS")) == 1
