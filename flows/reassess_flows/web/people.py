"""Caseloads' and people's pages. Every one is restricted."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.responses import HTMLResponse, Response

from reassess_flows.runs import approvals
from reassess_flows.web.sealing import Seal
from reassess_flows.web.visit import NotFoundError, Visit, go_to, link
from reassess_schema.approval import Approval
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import load_study

if TYPE_CHECKING:
    from reassess_reports.pages import Caseload, Pages


def caseloads_page(visit: Visit, mistake: str = "") -> Response:
    pages, seal = _open(visit)
    caseloads, lacking = [], ""
    try:
        caseloads = [(each, _address(visit, seal, each)) for each in pages.caseloads()]
    except InputError as error:  # people can still be looked up
        lacking = error.loggable
    visit.log_view(
        "a search that found nobody" if mistake else "the list of caseloads", pages.run.folder
    )
    status = 422 if mistake else 200
    source = visit.history.writer_of(pages.run.folder.resolve()) or visit.entry
    return visit.page(
        "caseloads", status, source=source, caseloads=caseloads, lacking=lacking, mistake=mistake
    )


def caseload_page(visit: Visit) -> Response:
    pages, seal = _open(visit)
    caseload = _caseload(visit, pages, seal)
    here = _address(visit, seal, caseload)
    page = pages.caseload_html(
        caseload, lambda person_id: f"{here}/{seal.close(person_id)}", _list_address(visit)
    )
    visit.log_view("a caseload", pages.run.folder)
    return HTMLResponse(page)


def find_person(visit: Visit) -> Response:
    """The id comes in a form's body, since an address would be kept."""
    pages, seal = _open(visit)
    person_id = pages.registered(str(visit.form.get("person", "")))
    try:
        pages.person_html(person_id)
    except InputError as error:
        return caseloads_page(visit, error.loggable)
    return go_to(link(visit.study, visit.entry, "people", seal.close(person_id)))


def person_page(visit: Visit) -> Response:
    pages, seal = _open(visit)
    back = _list_address(visit)
    if "caseload" in visit.parts:
        back = _address(visit, seal, _caseload(visit, pages, seal))
    (person_id,) = _opened(seal, visit.parts["person"], 1)
    page = pages.person_html(person_id, back)
    visit.log_view("a person", pages.run.folder)
    return HTMLResponse(page)


def _caseload(visit: Visit, pages: "Pages", seal: Seal) -> "Caseload":
    from reassess_reports.pages import Group

    group, name = _opened(seal, visit.parts["caseload"], 2)
    return pages.caseload(Group(group), name)


def _opened(seal: Seal, token: str, size: int) -> list[str]:
    if len(texts := seal.open(token) or []) != size:
        raise NotFoundError
    return texts


def _list_address(visit: Visit) -> str:
    return link(visit.study, visit.entry, "caseloads")


def _address(visit: Visit, seal: Seal, caseload: "Caseload") -> str:
    return f"{_list_address(visit)}/{seal.close(caseload.group, caseload.name)}"


def _open(visit: Visit) -> tuple["Pages", Seal]:
    """Once a model is approved every address shows its latest scoring, so no bookmark is stale."""
    from reassess_reports.render.logo import read_logo

    path, study, logo = visit.study.path, load_study(visit.study.path), None
    own = visit.entry.kind is RunKind.RUN and not approvals.approved(path, study)
    folder, approval = approvals.pages_source(path, study, visit.folder if own else None)
    if not (visit.folder.is_dir() and folder.is_dir()):  # what was read of it must go with it
        raise NotFoundError
    with suppress(InputError):  # a run says what is wrong with it
        logo = read_logo(study)
    return _pages(folder, logo, approval), Seal(visit.folder)


@lru_cache(maxsize=2)
def _pages(folder: Path, logo: bytes | None, approval: Approval | None) -> "Pages":
    from reassess_reports.pages import Pages  # slow to import, and the server must not wait

    return Pages.open(folder, logo, approval)
