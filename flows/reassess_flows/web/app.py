"""The front page's addresses, and the checks that every request passes first."""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, quote

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from reassess_flows.runs.failures import RunError, sanitised
from reassess_flows.runs.request import ServedStudy
from reassess_flows.web import checking, people, results, starting
from reassess_flows.web.access import (
    HEADERS,
    Sessions,
    cookie_name,
    from_our_page,
    over_https,
    same,
)
from reassess_flows.web.gate import Gate
from reassess_flows.web.queue import Queue
from reassess_flows.web.visit import NotFoundError, Visit, ask_to_sign_in, go_to, render
from reassess_schema.errors import InputError

Page = Callable[[Visit], Response]
_STUDY = "/studies/{study}"
_RUN = _STUDY + "/runs/{run}"
_LARGEST_FORM = 100_000
_WRONG_CREDENTIAL = "That is not the credential. Paste its whole line."
_NOT_OURS = "That form is out of date, or came from another site. Open the page again."


def _nowhere(visit: Visit) -> Response:
    raise NotFoundError


PAGES: tuple[tuple[str, str, Page], ...] = (
    ("GET", "/", results.studies_page),
    ("GET", _STUDY, results.study_page),
    ("GET", _STUDY + "/check", checking.check_page),
    ("GET", _STUDY + "/start", starting.form_page),
    ("POST", _STUDY + "/start/{kind}", starting.start),
    ("GET", _RUN, results.run_page),
    ("POST", _RUN + "/accept", starting.accept),
    ("POST", _RUN + "/approve", starting.approve),
    ("POST", _STUDY + "/undo", starting.undo),
    ("POST", _RUN + "/cancel", starting.cancel),
    ("GET", _RUN + "/files/{name:path}", results.fetch),
    ("GET", _RUN + "/downloads/{name:path}", results.download),
    ("GET", _RUN + "/caseloads", people.caseloads_page),
    ("GET", _RUN + "/caseloads/{caseload}", people.caseload_page),
    ("GET", _RUN + "/caseloads/{caseload}/{person}", people.person_page),
    ("POST", _RUN + "/people", people.find_person),
    ("GET", _RUN + "/people/{person}", people.person_page),
    ("GET", "/studies/{rest:path}", _nowhere),
)


def front_page(
    studies: Sequence[ServedStudy], queue: Queue, prefect: ASGIApp | None = None
) -> ASGIApp:
    """Every address that is not the front page's goes on to Prefect's server, if there is one."""
    sessions = Sessions()
    router = _Front(studies, queue, sessions).router()
    rest = Gate(prefect, sessions) if prefect else router

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        ours = path in ("/", "/sign-in", "/sign-out") or path.startswith("/studies/")
        await (router if ours else rest)(scope, receive, send)

    return app


class _Front:
    def __init__(self, studies: Sequence[ServedStudy], queue: Queue, sessions: Sessions) -> None:
        self._studies, self._queue = {study.name: study for study in studies}, queue
        self._sessions = sessions
        # Pages wait on Prefect's server, so they must not use up the threads that it needs.
        self._threads = ThreadPoolExecutor(4)

    def router(self) -> Router:
        def route(method: str, path: str, answer: Callable[[Request, FormData], Response]) -> Route:
            return Route(path, self._endpoint(answer), methods=[method])

        return Router(
            [
                route("GET", "/sign-in", lambda *_: go_to("/")),
                route("POST", "/sign-in", self._sign_in),
                route("POST", "/sign-out", self._sign_out),
                *(route(method, path, self._signed_in(page)) for method, path, page in PAGES),
            ]
        )

    def _endpoint(
        self, answer: Callable[[Request, FormData], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            form = await _form(request)
            if form is None or (request.method == "POST" and not from_our_page(request.headers)):
                response = render("problem", 403, title="Refused", lines=[_NOT_OURS])
            else:
                loop = asyncio.get_running_loop()
                response = await loop.run_in_executor(self._threads, answer, request, form)
            response.headers.update(HEADERS)
            return response

        return endpoint

    def _sign_in(self, request: Request, form: FormData) -> Response:
        who, then = " ".join(str(form.get("who", "")).split())[:80], str(form.get("then", ""))
        then = then if re.fullmatch(r"/\w[\w/%.~-]*", then) else "/"
        cookie = who and self._sessions.sign_in(who, str(form.get("credential", "")))
        if not cookie:
            return ask_to_sign_in(then, who, _WRONG_CREDENTIAL if who else "Give your name.")
        response = go_to(then)
        response.set_cookie(
            cookie_name(request),
            cookie,
            secure=over_https(request),
            httponly=True,
            samesite="strict",
        )
        # Under an earlier release, Prefect's pages kept the credential in the browser's storage.
        response.headers["Clear-Site-Data"] = '"storage"'
        return response

    def _sign_out(self, request: Request, form: FormData) -> Response:
        self._sessions.sign_out(request.cookies.get(cookie_name(request), ""))
        response = go_to("/")
        response.delete_cookie(cookie_name(request))
        return response

    def _signed_in(self, page: Page) -> Callable[[Request, FormData], Response]:
        def answer(request: Request, form: FormData) -> Response:
            address, posted = quote(request.scope["path"]), request.method == "POST"
            session = self._sessions.find(request.cookies.get(cookie_name(request), ""))
            if session is None:
                return ask_to_sign_in("/" if posted else address)
            visit = Visit(self._studies, self._queue, session, address, request.path_params, form)
            if posted and not same(str(form.get("token", "")), session.form_token):
                return visit.page("problem", 403, title="Refused", lines=[_NOT_OURS])
            return _answered(page, visit)

        return answer


def _answered(page: Page, visit: Visit) -> Response:
    try:
        return page(visit)
    except NotFoundError:
        status, title, told = 404, "Not found", "There is no such study, run or file here."
    except InputError as error:
        status, title, told = 422, "That cannot be done", error.loggable
    except RunError as error:
        status, title, told = 503, "Not available", str(error)
    except Exception as error:  # left to the server, its message would go into the log
        print(fault := str(sanitised(error)), file=sys.stderr, flush=True)
        status, title = 500, "Something went wrong"
        told = f"{fault.splitlines()[0]} Tell whoever looks after reassess: `server.log` has more."
    return visit.page("problem", status, title=title, lines=told.splitlines())


async def _form(request: Request) -> FormData | None:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            return None
    return FormData([*parse_qsl(body.decode(errors="replace"), keep_blank_values=True)])
