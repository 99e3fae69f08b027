"""The folders of a scoring and of a validation. Each appears whole or not at all."""

from dataclasses import replace
from pathlib import Path

from reassess.engine.job import JobResult
from reassess.risk.monitoring.validation import Validation
from reassess.risk.scoring.scoring import Scoring
from reassess_reports.disclosure import share
from reassess_reports.document import Bullets, Document, Section
from reassess_reports.render import html
from reassess_reports.saved_models.card import card_page
from reassess_reports.saved_models.scoring import scoring_page
from reassess_reports.saved_models.validation import validation_page
from reassess_reports.store import files
from reassess_reports.store.clearance import Clearance, unshared
from reassess_reports.store.manifest import write_manifest
from reassess_reports.store.staging import Addition, check_free, staged
from reassess_schema.approval import Approval
from reassess_schema.model_file import ModelFile
from reassess_schema.parts import Part
from reassess_schema.run_kinds import RunKind


def write_model(file: ModelFile, folder: Path) -> None:
    with files.open_private(folder / "model.json") as stream:
        stream.write(file.model_dump_json(indent=1))
    _write_private_page(card_page(file), folder / "model-card.html")


def write_scoring(
    scoring: Scoring,
    folder: str | Path,
    compared_with: str | None = None,
    add: Addition | None = None,
    approval: Approval | None = None,
    people: JobResult | None = None,
) -> Document:
    """Returns the page, which is restricted. `people` is what people's pages need beside risks."""
    check_free(folder := Path(folder).absolute())
    page = scoring_page(scoring, compared_with, approval)
    with staged(folder, add) as stage:
        (restricted := stage / "restricted").mkdir(mode=0o700)
        files.write_people(scoring.restricted, restricted, approval)
        if people:
            (restricted / "tables").mkdir(mode=0o700)
            files.write_private_tables(people.tables, restricted / "tables")
            files.write_people(people.restricted, restricted, approval)
        write_model(scoring.risk_models, restricted)
        _write_private_page(page, restricted / "report.html")
        write_manifest(
            scoring, stage, RunKind.SCORE, [Part.CHANGE, Part.ACCURACY] if people else []
        )
    return page


def write_validation(
    validation: Validation,
    folder: str | Path,
    add: Addition | None = None,
    clearance: Clearance | None = None,
) -> Document:
    """Returns the page that may be shared."""
    check_free(folder := Path(folder).absolute())
    clearance, page = clearance or Clearance(), unshared(validation.study.title)
    with staged(folder, add) as stage:
        (restricted := stage / "restricted").mkdir(mode=0o700)
        (restricted / "tables").mkdir(mode=0o700)
        files.write_private_tables(validation.tables, restricted / "tables")
        write_model(validation.risk_models, restricted)
        if validation.recalibrated:
            (restricted / "recalibrated").mkdir(mode=0o700)
            write_model(validation.recalibrated, restricted / "recalibrated")
        _write_private_page(_for_staff(validation, clearance), restricted / "report.html")
        if clearance.shares:
            page = _write_shareable(validation, stage)
        clearance.write(stage)
        write_manifest(validation, stage, RunKind.VALIDATE, shared=clearance.shares)
    return page


def _write_shareable(validation: Validation, folder: Path) -> Document:
    shared = share(validation.study, validation.tables)
    page = validation_page(validation, shared)
    (folder / "tables").mkdir()
    for name, table in shared.items():
        files.write_csv(table, folder / "tables" / f"{name}.csv")
    (folder / "report.html").write_text(html.render(page, "page.html"), encoding="utf-8")
    return page


def _for_staff(validation: Validation, clearance: Clearance) -> Document:
    page = clearance.staff_copy(validation_page(validation, validation.tables))
    notes = [*page.warnings, *validation.notes]
    more = [Section("notes", "Notes on the records", [Bullets(notes)])] if notes else []
    return replace(page, scope=f"Restricted. {page.scope}", sections=[*page.sections, *more])


def _write_private_page(page: Document, path: Path) -> None:
    with files.open_private(path) as stream:
        stream.write(html.render(replace(page, audience="Restricted: for staff"), "page.html"))
