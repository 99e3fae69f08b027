"""Prefect's pages and API, behind the front page's session."""

import base64
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reassess_flows.runs.home import credential
from reassess_flows.web.access import HEADERS, Sessions, cookie_name, from_our_page
from reassess_flows.web.visit import ask_to_sign_in


class Gate:
    """A browser gets in by its session, and a program by the credential, which Prefect checks."""

    def __init__(self, prefect: ASGIApp, sessions: Sessions) -> None:
        self._prefect, self._sessions = prefect, sessions
        self._authorization = f"Basic {base64.b64encode(credential().encode()).decode()}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A socket goes straight on, since its first message must hold the credential.
        await (self._answer if scope["type"] == "http" else self._prefect)(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers = Request(scope), MutableHeaders(raw=list(scope["headers"]))
        cookie = request.cookies.get(cookie_name(request), "")
        # Prefect's pages poll, so a tab that was left open would never be idle.
        if from_our_page(headers) and self._sessions.find(cookie, renew=False):
            headers["authorization"] = self._authorization
        elif not scope["path"].startswith("/api/"):
            page = ask_to_sign_in(quote(scope["path"]))
            page.headers.update(HEADERS)
            await page(scope, receive, send)
            return
        elif "sec-fetch-site" in headers:
            # Only a browser sends that, and Prefect's pages store a credential once it has worked.
            del headers["authorization"]

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start" and _holds_content(message):
                MutableHeaders(scope=message)["cache-control"] = "no-store"
            await send(message)

        await self._prefect({**scope, "headers": headers.raw}, receive, send_uncached)


def _holds_content(start: Message) -> bool:
    """Scripts and styles are large and say nothing, so a browser may keep them."""
    kind = Headers(raw=start["headers"]).get("content-type", "")
    return kind.startswith(("text/html", "application/json"))
