"""Writes the folder of a run."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from reassess.engine.tables import Tables, empty
from reassess.results import Results
from reassess_reports.disclosure import ProtectedTables, require_protected, share
from reassess_reports.document import Document
from reassess_reports.render import html
from reassess_reports.render.docx import write_word
from reassess_reports.render.figures import write_figures
from reassess_reports.render.logo import read_logo
from reassess_reports.report import build_report
from reassess_reports.saved_models.folders import write_model
from reassess_reports.store import files
from reassess_reports.store.clearance import Clearance, unshared
from reassess_reports.store.manifest import write_manifest
from reassess_reports.store.reading import StoredRun
from reassess_reports.store.staging import Addition, check_free, staged
from reassess_reports.view import View
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reassess_schema.outputs.registry import declared_tables
from reassess_schema.run_kinds import RunKind


def write_run(
    results: Results,
    folder: str | Path,
    earlier: StoredRun | None = None,
    add: Addition | None = None,
    clearance: Clearance | None = None,
) -> Document:
    """`earlier` is a run to say what has changed since. Returns the shareable report."""
    check_free(folder := Path(folder).absolute())
    study, logo, clearance = results.study, read_logo(results.study), clearance or Clearance()
    exact = View(results.tables, study, parts=results.parts)
    since = (earlier.exact(study), earlier.folder.name) if earlier else None
    to_share = unshared(study.title)
    people = _with_headers(results.restricted, results.parts, restricted=True)
    with staged(folder, add) as stage, ThreadPoolExecutor(1) as helper:
        _write_restricted(results, stage / "restricted")
        # Arrow writes the long lists of people, and leaves the interpreter free meanwhile.
        lists = helper.submit(files.write_people, people, stage / "restricted")
        files.write_workbook(results.tables, stage / "restricted" / "report.xlsx")
        if clearance.shares:
            shared = replace(exact, tables=share(study, exact.tables))
            was = _protected(*since) if since and earlier and earlier.manifest["shared"] else None
            _write_shareable(require_protected(shared.tables), results.parts, stage)
            to_share = build_report(shared, logo, was, beside=_names(stage))
            _write_report(to_share, stage)
        lists.result()
        for_staff = build_report(exact, logo, since, beside=_names(stage / "restricted"))
        _write_report(clearance.staff_copy(for_staff), stage / "restricted")
        write_figures(for_staff, stage / "restricted" / "figures")
        for path in (stage / "restricted").glob("report.*"):
            path.chmod(0o600)
        clearance.write(stage)
        write_manifest(results, stage, RunKind.RUN, results.parts, shared=clearance.shares)
    return to_share


def _names(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir()]


def _protected(earlier: View, name: str) -> tuple[View, str]:
    """Afresh, as it may have followed another rule. Its conclusions had other judges."""
    tables = {key: table for key, table in earlier.tables.items() if key != CONCLUSIONS.name}
    return replace(earlier, tables=share(earlier.study, tables)), name


def _write_report(document: Document, folder: Path) -> None:
    (folder / "report.html").write_text(html.render(document), encoding="utf-8")
    write_word(document, folder / "report.docx")


def _write_shareable(protected: ProtectedTables, parts: tuple[str, ...], folder: Path) -> None:
    tables = _with_headers(protected, parts, restricted=False)
    (folder / "tables").mkdir()
    for name, table in tables.items():
        files.write_csv(table, folder / "tables" / f"{name}.csv")
    files.write_workbook(tables, folder / "tables.xlsx")


def _with_headers(
    tables: Tables, parts: tuple[str, ...], *, restricted: bool
) -> dict[str, pd.DataFrame]:
    """Scripts read some tables whenever their part is run, so those exist even with no rows."""
    return dict(tables) | {
        name: empty(name, shared=not restricted)
        for name, spec in declared_tables().items()
        if spec.always_written and spec.restricted == restricted
        if spec.part in (None, *parts) and name not in tables
    }


def _write_restricted(results: Results, folder: Path) -> None:
    folder.mkdir(mode=0o700)
    (folder / "tables").mkdir(mode=0o700)
    files.write_private_tables(results.tables, folder / "tables")
    if results.risk_models:
        write_model(results.risk_models, folder)
