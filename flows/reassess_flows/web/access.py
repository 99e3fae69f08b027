"""Who may see the pages, and the log of who saw what is restricted."""

import hashlib
import hmac
import json
import os
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlsplit

from starlette.requests import Request

from reassess_flows.runs.failures import RunError
from reassess_flows.runs.home import credential, home

IDLE_SECONDS = 3600
LONGEST_SECONDS = 12 * 3600
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Session:
    who: str
    """As they gave it. The credential is shared, so nothing vouches for it."""
    began: float
    seen: float
    form_token: str = field(default_factory=secrets.token_urlsafe)


class Sessions:
    """They are kept in memory, so stopping `serve` signs everyone out."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._credential, self._clock = credential(), clock
        self._open: dict[bytes, Session] = {}

    def sign_in(self, who: str, offered: str) -> str | None:
        """The new session's cookie, if the credential is right."""
        if not same(offered.strip(), self._credential):
            return None
        cookie = secrets.token_urlsafe()
        self._open[_key(cookie)] = Session(who, self._clock(), self._clock())
        return cookie

    def find(self, cookie: str, renew: bool = True) -> Session | None:
        session, now = self._open.get(_key(cookie)), self._clock()
        if (
            not session
            or now - session.seen > IDLE_SECONDS
            or now - session.began > LONGEST_SECONDS
        ):
            self.sign_out(cookie)
            return None
        if renew:
            session.seen = now
        return session

    def sign_out(self, cookie: str) -> None:
        self._open.pop(_key(cookie), None)


def cookie_name(request: Request) -> str:
    """Browsers share cookies among ports, and one analyst may have tunnels to two servers."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"reassess-{port}" if port.isdecimal() else "reassess"


def over_https(request: Request) -> bool:
    """The browser's `Origin` tells, even behind a proxy that sends no `X-Forwarded-Proto`."""
    return request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")


def _key(cookie: str) -> bytes:
    return hashlib.sha256(cookie.encode(errors="replace")).digest()


def same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def from_our_page(headers: Mapping[str, str]) -> bool:
    """To a cookie, another port of this machine is the same site. To these headers it is not."""
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")


_LOGGING = threading.Lock()


def log_view(who: str, what: str, folder: str, address: str) -> None:
    """What cannot be logged is not shown. The address says whose page it was, but holds no id."""
    when = datetime.now(UTC).isoformat(timespec="seconds")
    line = json.dumps({"time": when, "who": who, "what": what, "run": folder, "address": address})
    path = home() / "views.jsonl"
    try:
        with _LOGGING, open(path, "a", encoding="utf-8", opener=_private) as log:
            log.write(f"{line}\n")
            log.flush()
            os.fsync(log.fileno())
    except OSError as error:
        raise RunError(
            f"This is restricted, and its viewing cannot be logged in {path}: {error.strerror}. "
            "Tell whoever looks after reassess."
        ) from None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
