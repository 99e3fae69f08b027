"""One request from a browser, and the ways to answer it."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.datastructures import FormData
from starlette.responses import HTMLResponse, RedirectResponse, Response

from reassess_flows.runs.journal import Entry, RunState
from reassess_flows.runs.request import ServedStudy
from reassess_flows.web import wording
from reassess_flows.web.access import Session, log_view
from reassess_flows.web.history import History
from reassess_flows.web.queue import Queue
from reassess_reports.render.templating import templates
from reassess_schema.run_kinds import RunKind


class NotFoundError(Exception):
    """The address leads nowhere."""


def link(study: ServedStudy, entry: Entry | None = None, *below: str) -> str:
    parts = ["studies", study.name, *(["runs", entry.id] if entry else []), *below]
    return "/" + quote("/".join(parts))


def render(template: str, status: int = 200, **given: Any) -> Response:
    environment = templates("reassess_flows.web")
    environment.globals |= {"link": link, "say": wording, "State": RunState, "Kind": RunKind}
    page = environment.get_template(f"{template}.html").render({"visit": None} | given)
    return HTMLResponse(page.encode(errors="replace"), status)


def ask_to_sign_in(then: str, who: str = "", mistake: str = "") -> Response:
    return render("sign_in", 401, then=then, who=who, mistake=mistake)


def go_to(address: str) -> Response:
    return RedirectResponse(address, 303)


@dataclass(frozen=True)
class Visit:
    """By somebody who is signed in."""

    studies: Mapping[str, ServedStudy]
    queue: Queue
    session: Session
    address: str
    parts: Mapping[str, str]
    """Of the address, by their names in its route."""
    form: FormData

    def page(self, template: str, status: int = 200, **given: Any) -> Response:
        return render(template, status, visit=self, **given)

    @cached_property
    def form_id(self) -> str:
        """For the forms of the page that answers it."""
        return secrets.token_urlsafe(12)

    @property
    def home(self) -> str:
        """The address of the study that it is about, if there is one."""
        return link(self.study) if self.parts.get("study") in self.studies else ""

    @property
    def study(self) -> ServedStudy:
        if self.parts["study"] not in self.studies:
            raise NotFoundError
        return self.studies[self.parts["study"]]

    @cached_property
    def history(self) -> History:
        return History(self.study, self.queue)

    @cached_property
    def entry(self) -> Entry:
        if (entry := self.history.find(self.parts["run"])) is None:
            raise NotFoundError
        return entry

    @property
    def folder(self) -> Path:
        if self.entry.state is not RunState.COMPLETE:
            raise NotFoundError
        return Path(self.entry.folder)

    def log_view(self, what: str, folder: Path) -> None:
        log_view(self.session.who, what, str(folder), self.address)
