"""Tables are held to their declarations from the analysis to the page."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.engine.job import Job
from reassess.engine.tables import ExactTables, arranged
from reassess.simulate import World, simulate
from reassess_reports.disclosure import ProtectedTables, share
from reassess_reports.report import build_report
from reassess_reports.run_folder import write_run
from reassess_reports.store.reading import StoredRun
from reassess_reports.view import View
from reassess_schema.outputs import columns
from reassess_schema.outputs.registry import declared_tables, spec_of
from reassess_schema.outputs.spec import Absent, TableSpec, Type, UndeclaredError
from reporting import QUICK, shared_of
from support import one_outcome


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A run that makes most tables."""
    agency = simulate(1500, World(items=True))
    norms = tmp_path_factory.mktemp("norms") / "norms.csv"
    pd.DataFrame({"score": [0, 26], "rate": [0.05, 0.5]}).to_csv(norms, index=False)
    study = one_outcome(
        agency,
        **QUICK | {"rules": ["first", "latest", "linear"], "shareable": ["region", "office"]},
    )
    study["norms"] = [
        {"path": str(norms), "scale": "stable", "outcome": "any", "horizon_days": 365}
    ]
    return reassess.analyse(study, **agency.frames)


def declare(monkeypatch, name, declared):
    monkeypatch.setitem(declared_tables(), name, TableSpec(name, None, "", declared))


def one_blank_row(spec):
    return pd.DataFrame(index=[0], columns=spec.layout())


def test_keys_tell_rows_apart(results):
    for name, table in {**results.tables, **results.restricted}.items():
        assert not table.duplicated(spec_of(name).keys).any(), name


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda table: table.rename(columns={"low": "lower"}), "'lower'"),
        (lambda table: table.drop(columns="low"), "'low'"),
        (lambda table: table.assign(cases=3), "'cases'"),
        (lambda table: table.assign(hidden=False), "'hidden'"),
        (lambda table: table.assign(low="MARKER"), "'low'"),
    ],
    ids=["renamed", "missing", "undeclared", "added too early", "wrong type"],
)
def test_a_table_unlike_its_declaration_fails_loudly(results, change, named):
    tables = {"risk_accuracy": change(results.tables["risk_accuracy"])}
    job = Job(None, "stable", "any", None)
    for use in (ExactTables, job.result, lambda t: share(results.study, {**results.tables, **t})):
        with pytest.raises(UndeclaredError, match=named) as raised:
            use(tables)
        assert "MARKER" not in str(raised.value)


def test_an_undeclared_table_raises_even_if_empty_and_so_does_a_misplaced_one(results):
    job = Job(None, "stable", "any", None)
    with pytest.raises(UndeclaredError, match="'new'"):
        job.result({"new": pd.DataFrame()})
    with pytest.raises(UndeclaredError, match="'new'"):
        share(results.study, {**results.tables, "new": results.tables["scores"]})
    with pytest.raises(UndeclaredError, match="caseload"):
        job.result({"caseload": results.restricted["caseload"]})


def test_a_report_fails_if_a_column_is_renamed_in_its_declaration_too(results, monkeypatch):
    was = spec_of("risk_accuracy").columns
    declare(
        monkeypatch,
        "risk_accuracy",
        [replace(c, name="lower") if c.name == "low" else c for c in was],
    )
    renamed = {
        **results.tables,
        "risk_accuracy": results.tables["risk_accuracy"].rename(columns={"low": "lower"}),
    }
    with pytest.raises(UndeclaredError, match="'low'"):
        build_report(View(share(results.study, renamed), results.study))


def test_a_view_refuses_undeclared_names_even_where_there_are_no_rows(results):
    view = shared_of(results)
    no_row, no_tables = view.row("risk_accuracy", metric="none"), replace(view, tables={})
    assert not no_row
    assert no_row["low"] is Absent.NOT_ESTIMABLE
    assert replace(no_tables, parts=()).row("risk_accuracy")["low"] is Absent.NOT_APPLICABLE
    for ask in (
        lambda: view.row("risk_accuracy")["lower"],
        lambda: no_row["lower"],
        lambda: no_tables.rows("risk_accuracy", lower=1),
        lambda: view.rows("acuracy"),
    ):
        with pytest.raises(LookupError, match=r"lower|acuracy"):
            ask()


def test_a_blank_says_why_it_is_blank(results):
    bands = {"from_days": [0, 90], "to_days": [90, None], "events": [3, 500], "hr": 1.1}
    bands["p_oldest_against_newest"] = 1
    fading = arranged("fading", pd.DataFrame(bands).assign(scale="stable", outcome="any"))
    tables = share(results.study, {**results.tables, "fading": fading})
    few, last = View(tables, results.study).rows("fading")
    assert (few["hr"], few["to_days"]) == (Absent.HIDDEN, 90)
    assert (last["hr_low"], last["to_days"]) == (Absent.NOT_ESTIMABLE, Absent.NOT_APPLICABLE)
    assert last["events"] is Absent.HIDDEN


def test_only_disclosure_control_makes_protected_tables():
    with pytest.raises(TypeError, match="disclosure control"):
        ProtectedTables()


@pytest.mark.parametrize("count", [3, 300])
def test_a_new_count_is_hidden_in_every_table_if_it_is_small(results, monkeypatch, count):
    tables = {
        name: made if len(made := results.tables.get(name, [])) else one_blank_row(spec)
        for name, spec in declared_tables().items()
        if not spec.restricted
    }
    for name in tables:
        declare(monkeypatch, name, [*spec_of(name).columns, columns.people("cases", "")])
    del tables["conclusions"]
    shared = share(results.study, {name: t.assign(cases=count) for name, t in tables.items()})
    showing = {name for name, table in shared.items() if table["cases"].notna().any()}
    assert showing == (set() if count == 3 else {*tables})


NEW = [
    columns.OUTCOME,
    columns.label("step", "", key=True),
    columns.record_label("office", ""),
    columns.people("people", ""),
    columns.people("events", "", exact_only=True),
    columns.count("days", ""),
    columns.person_time("years", ""),
    columns.rate("rate", ""),
    columns.estimate("hr", ""),
]
ROWS = pd.DataFrame(
    {"outcome": "any", "step": [*"abc"], "office": "Hill", "people": [3, 198, 198]}
).assign(events=[0, 12, 13], days=2, years=456.7, rate=0.31, hr=1.2345)


def test_a_new_table_is_protected_by_its_declaration_alone(results, monkeypatch):
    declare(monkeypatch, "new", NEW)
    table = share(results.study, {**results.tables, "new": ROWS})["new"]
    assert table.drop(columns=["outcome", "office"]).fillna(-1).to_numpy().tolist() == [
        ["a", -1, 2, -1, -1, -1, True],
        ["b", 200, 2, -1, -1, -1, True],
        ["c", 200, 2, 460, 0.3, 1.23, False],
    ]
    assert "new" not in share(results.study.with_analysis(shareable=[]), {"new": ROWS})


def test_no_events_look_the_same_as_a_few(results):
    few = results.tables["change_effects"].head(1).assign(events=3)
    none = few.assign(events=0, reason="no events", cause="too few events")
    none[["hr", "hr_low", "hr_high", "p"]] = np.nan
    shown = [share(results.study, {"change_effects": t})["change_effects"] for t in (few, none)]
    assert shown[0].to_csv() == shown[1].to_csv()


def test_a_restricted_table_is_never_shared(results):
    shared = share(results.study, {**results.tables, **results.restricted})
    assert not {*shared} & {*results.restricted}


def test_a_run_folder_gives_back_the_same_columns_and_types(results, tmp_path):
    write_run(results, tmp_path / "run")
    (tmp_path / "run/tables/models - Copy.csv").write_text("mine\n1\n")
    run = StoredRun.open(tmp_path / "run")
    for written, read in (
        (results.tables, run.exact(run.study).tables),
        (shared_of(results).tables, run.shared(run.study).tables),
    ):
        assert type(read) is type(written)
        assert {*read} == {*written}
        for name, table in written.items():
            assert list(read[name]) == list(table)
            figures = [c for c in table if spec_of(name)[c].type not in (Type.TEXT, Type.DAY)]
            pd.testing.assert_frame_equal(read[name][figures], table[figures], obj=name)
