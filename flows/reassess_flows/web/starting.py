"""The pages that start and cancel runs, and approve their models."""

import hashlib
import json
import secrets
from dataclasses import replace
from typing import TYPE_CHECKING
from uuid import UUID

from starlette.responses import Response

from reassess_flows.runs import approvals
from reassess_flows.runs.request import Request
from reassess_flows.web.visit import NotFoundError, Visit, go_to, link
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind

if TYPE_CHECKING:
    from reassess_flows.web.form import RunForm


def form_page(visit: Visit) -> Response:
    try:
        return _show(visit, _form(visit))
    except InputError as error:
        return _show(visit, None, {RunKind.RUN: error.loggable})


def start(visit: Visit) -> Response:
    if visit.parts["kind"] not in list(RunKind):
        raise NotFoundError
    request = _whole(visit, RunKind(visit.parts["kind"]))
    if request.kind is not RunKind.RUN:
        from reassess.risk.scoring.reading import read_model

        read_model(request.model_path(request.study()))
        return _queue(visit, request)
    form = replace(_form(visit), sent=visit.form)
    narrowed = form.applied_to(request)
    return _queue(visit, narrowed) if narrowed else _show(visit, form)


def accept(visit: Visit) -> Response:
    """Runs again, past the findings that this run's page shows and no others."""
    if not visit.history.may_accept(entry := visit.entry):
        raise InputError("There has been another run since. Go by that one.")
    # Until another run ends, every press leads to the same run, from whichever tab.
    last = next(each for each in visit.history.begun if each.state.ended)
    return _queue(visit, replace(_whole(visit, entry.kind), accepts=entry.findings), last.id)


def approve(visit: Visit) -> Response:
    approvals.approve(visit.study.path, visit.session.who, visit.folder)
    return _score_afresh(visit)


def undo(visit: Visit) -> Response:
    approvals.undo(visit.study.path, visit.session.who, str(visit.form.get("model", "")))
    return _score_afresh(visit)


def _score_afresh(visit: Visit) -> Response:
    """People's pages wait for a scoring by the model that is approved now."""
    visit = replace(visit)  # without its history, which was read before the change
    if visit.history.awaits_scoring and not visit.history.why_not(RunKind.SCORE):
        return _queue(visit, _whole(visit, RunKind.SCORE))
    return go_to(link(visit.study))


def cancel(visit: Visit) -> Response:
    if can_cancel(visit):
        visit.queue.cancel(UUID(visit.entry.id))
    return go_to(link(visit.study, visit.entry))


def can_cancel(visit: Visit) -> bool:
    """A run that was started at a terminal is stopped there."""
    return not visit.entry.state.ended and visit.entry.how != "by hand"


def _form(visit: Visit) -> "RunForm":
    # The readers of records are slow to import, and the server must not wait for them.
    from reassess_flows.web.form import RunForm
    from reassess_flows.web.offer import offer_of

    return RunForm(Request(visit.study.path).study(), offer_of(visit.study.path))


def _show(
    visit: Visit, form: "RunForm | None", problems: dict[RunKind, str] | None = None
) -> Response:
    hindrances = {kind: visit.history.why_not(kind) for kind in RunKind} | (problems or {})
    status = 422 if form and form.mistakes else 200
    return visit.page("start", status, form=form, hindrances=hindrances)


def _whole(visit: Visit, kind: RunKind) -> Request:
    if hindrance := visit.history.why_not(kind):
        raise InputError(hindrance)
    return Request(visit.study.path, kind=kind, hold=True, unattended=True, by=visit.session.who)


def _queue(visit: Visit, request: Request, once: str = "") -> Response:
    """The same form, sent twice with the same choices, is one run."""
    once = once or str(visit.form.get("form_id") or secrets.token_urlsafe())
    sent = [once, visit.study.name, request.kind, request.accepts, request.choices()]
    key = hashlib.sha256(json.dumps(sent).encode()).hexdigest()
    return go_to(link(visit.study, None, "runs", visit.queue.start(visit.study, request, key)))
