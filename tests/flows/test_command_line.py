"""The command line, without a server."""

import base64
import io
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from marked import MARKER, contents, edit, folders, holds_marker, marked_study, spoil, tables
from processes import reassess
from reassess_flows.runs.failures import RunError, guarded
from reassess_reports import run_folder
from support import command


@pytest.fixture
def study(tmp_path):
    return marked_study(tmp_path / "agency")


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_neither_pandas_nor_prefect():
    modules = imported_by(
        "from reassess_flows.cli import exit_code\n"
        "assert exit_code(['--help']) == exit_code(['run', '--help']) == 0"
    )
    assert modules & {"cyclopts", "pandas", "numpy", "prefect"} == {"cyclopts"}


@pytest.mark.slow
def test_the_python_api_and_no_prefect_import_no_prefect(study):
    modules = imported_by(
        "import reassess\nfrom reassess_flows.cli import exit_code\n"
        f"assert reassess.analyse({str(study)!r}, only='models').models\n"
        f"assert exit_code(['run', {str(study)!r}, '--no-prefect', '--only', 'models']) == 0"
    )
    assert modules & {"pandas", "prefect"} == {"pandas"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "everything"], "No part is called"),
        (["--as-of", "last week"], "--as-of takes a date"),
        (["--as-of", "400"], "as_of must be a date"),
        (["--rules", "newest"], "analysis.rules"),
        (["--outcomes", "none"], "there is no outcome"),
        (["--subset", "region"], "COLUMN=VALUE"),
        (["--fast"], "--fast"),
    ],
)
def test_a_bad_option_exits_with_2(study, options, message):
    done = command("run", study, "--no-prefect", *options)
    assert (done.code, message in done.err, "Traceback" in done.err) == (2, True, False)
    assert folders(study) == []


def test_bad_data_exits_with_2_and_its_record_quotes_no_cell(study):
    spoil(study)
    done, listed = command("run", study, "--no-prefect"), command("runs").out
    assert (done.code, "assessments.csv" in done.err) == (2, True)
    assert "by hand    failed     assessments.csv" in listed
    assert MARKER not in listed


def test_anything_else_exits_with_1_and_quotes_no_record(study, monkeypatch):
    monkeypatch.setattr(run_folder, "share", lambda *_: int(MARKER))
    done = command("run", study, "--no-prefect", "--only", "models")
    assert (done.code, "Unexpected ValueError" in done.err) == (1, True)
    assert MARKER not in done.err + command("runs").out


@pytest.mark.parametrize("error", [KeyError(MARKER), OSError(MARKER), OSError(5, MARKER)])
def test_a_guarded_error_keeps_nothing_of_the_original(error):
    def work():
        raise error

    with pytest.raises(RunError) as caught:
        guarded(work)
    assert MARKER not in str(caught.value)
    assert (caught.value.__cause__, caught.value.__context__) == (None, None)


def test_an_interruption_keeps_nothing_of_an_error_being_handled():
    def work():
        try:
            int(MARKER)
        finally:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        guarded(work)
    assert caught.value.__context__ is None


def test_a_password_in_the_servers_address_is_refused_unquoted(study):
    done = command("run", study, "--server", f"http://me:{MARKER}@127.0.0.1/api")
    assert (done.code, "PREFECT_API_AUTH_STRING" in done.err) == (2, True)
    assert MARKER not in done.err


def test_a_folder_that_another_run_takes_meanwhile_is_left_alone(study, tmp_path, monkeypatch):
    def other_run_finishes(*_):
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out" / "report.html").write_text("theirs")

    monkeypatch.setattr(run_folder, "write_word", other_run_finishes)
    done = command("run", study, "--no-prefect", "--only", "models", "--out", tmp_path / "out")
    assert (done.code, "never overwrites" in done.err) == (2, True)
    assert contents(tmp_path / "out") == {"report.html": b"theirs"}
    assert list(tmp_path.glob(".*")) == []


def test_the_promised_tables_have_their_headers_when_nothing_is_estimable(study, tmp_path):
    edit(study, "events", lambda table: table[:5])
    edit(study, "assessments", lambda table: table.assign(total=7))
    assert command("run", study, "--no-prefect", "--out", tmp_path / "run").code == 0
    found = tables(tmp_path / "run")
    (header,) = found["tables/measurement.csv"].splitlines()
    assert header.startswith(b"scale,sem,sem_low,sem_high,reliability,source,")
    _, *supervised = found["restricted/caseload.csv"].splitlines()
    assert supervised and all(b"too few events for a model" in row for row in supervised)
    assert command("person", study, f"{MARKER}-S0000001", "--run", tmp_path / "run").code == 0


@pytest.mark.slow
def test_reruns_give_byte_identical_tables(study, tmp_path):
    assert command("run", study, "--no-prefect", "--out", tmp_path / "one").code == 0
    again = ("run", study, "--no-prefect", "--out", tmp_path / "two")
    code, output = reassess(tmp_path / "home", *again, PYTHONHASHSEED="7", REASSESS_THREADS="5")
    assert code == 0, output
    assert tables(tmp_path / "one") == tables(tmp_path / "two")


def test_check_gives_each_source_its_own_heading_and_no_empty_line(study):
    events = pd.read_csv(study.with_name("events.csv"))
    events[:20].to_csv(study.with_name("events.csv"), index=False)
    events[20:].to_csv(study.with_name("more.csv"), index=False)
    events[:3].assign(type="other").to_csv(study.with_name("other.csv"), index=False)
    study.write_text(
        study.read_text().replace('"events.csv"', '["events.csv", "more.csv", "other.csv"]')
    )
    lines = command("check", study).out.splitlines()
    assert [line for line in lines if line.startswith("events (")] == [
        "events (events.csv): 20 rows",
        f"events (more.csv): {len(events) - 20} rows",
        "events (other.csv): 3 rows",
    ]
    assert not [line for line in lines if line.strip().startswith("0 ")]


def cut_at(study, day):
    """The exports as they would have been on that day."""
    started = set()

    def people(table):
        table = table[table["start"] <= day]
        started.update(table["person_id"])
        return table.assign(end=table["end"].where(table["end"] <= day, day))

    def dated(table, column="date"):
        return table[table["person_id"].isin(started) & (table[column] <= day)]

    edit(study, "people", people)
    edit(study, "assessments", dated)
    edit(study, "events", dated)
    edit(
        study,
        "custody",
        lambda t: dated(t.assign(end=t["end"].where(t["end"] <= day, "")), "start"),
    )
    study.write_text(study.read_text().replace("2024-12-31", day))


@pytest.mark.slow
def test_as_of_gives_the_tables_of_files_cut_at_that_date(study, tmp_path):
    day = "2023-06-30"
    assert (
        command("run", study, "--no-prefect", "--as-of", day, "--out", tmp_path / "as-of").code == 0
    )
    cut_at(study, day)
    assert command("run", study, "--no-prefect", "--out", tmp_path / "cut").code == 0
    as_of, cut = tables(tmp_path / "as-of"), tables(tmp_path / "cut")
    assert as_of.keys() == cut.keys()
    assert as_of["tables/models.csv"].count(b"\n") == 3
    # These account for every row of the files, the later ones too.
    assert {name for name in cut if cut[name] != as_of[name]} <= {
        "tables/ledger.csv",
        "restricted/tables/ledger.csv",
        "restricted/set_aside.csv",
    }


def test_the_search_for_markers_sees_inside_zips_and_base64():
    page = b'<img src="data:image/svg+xml;base64,' + base64.b64encode(b"<svg>zqmark") + b'">'
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("page", page)
    assert holds_marker(page)
    assert holds_marker(packed.getvalue())
    assert not holds_marker(b"base64,AAAA")
