"""Who gets through to Prefect's server, for which an echo stands in here."""

import base64

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from front import Analyst
from reassess_flows.runs.home import credential
from reassess_flows.web import access

BROWSER = {"Sec-Fetch-Site": "same-origin"}


async def echo(scope, receive, send):
    await JSONResponse(Request(scope).headers.get("authorization"))(scope, receive, send)


@pytest.fixture
def analyst():
    return Analyst(echo)


@pytest.fixture
def basic():
    return f"Basic {base64.b64encode(credential().encode()).decode()}"


def test_a_session_stands_for_the_credential_until_it_is_signed_out(analyst, basic):
    asked = analyst.get("/v2/dashboard", headers=BROWSER)
    assert asked.status_code == 401
    page = analyst.submit(asked, "/sign-in", who="Ana", credential=credential())
    assert (page.url.path, page.json()) == ("/v2/dashboard", basic)
    assert page.headers["cache-control"] == "no-store"
    assert analyst.post("/api/flow_runs/filter", headers=BROWSER).json() == basic
    cookies = dict(analyst.cookies)
    analyst.post("/sign-out")
    analyst.cookies.update(cookies)
    assert analyst.post("/api/flow_runs/filter", headers=BROWSER).json() is None
    assert analyst.get("/v2/dashboard", headers=BROWSER).status_code == 401


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:4201"}]
)
def test_a_page_on_another_port_cannot_use_the_session(analyst, headers):
    analyst.sign_in()
    assert analyst.post("/api/flow_runs/filter", headers=headers).json() is None


def test_a_program_may_give_the_credential_but_a_browser_may_not(analyst, basic):
    given = {"Authorization": basic}
    assert analyst.get("/api/admin/version", headers=given).json() == basic
    assert analyst.get("/api/admin/version", headers=given | BROWSER).json() is None


def test_polling_does_not_keep_a_session_open():
    now = [0]
    sessions = access.Sessions(lambda: now[0])
    cookie = sessions.sign_in("Ana", credential())
    now[0] += access.IDLE_SECONDS
    assert sessions.find(cookie, renew=False)
    now[0] += 1
    assert not sessions.find(cookie)


@pytest.mark.parametrize(
    ("address", "origin", "secure"),
    [
        ("http://127.0.0.1:4200", "http://127.0.0.1:4200", False),
        ("https://127.0.0.1:4200", "", True),
        ("http://127.0.0.1:4200", "https://reassess.example.org", True),
    ],
)
def test_the_cookie_is_secure_over_https(analyst, address, origin, secure):
    signed = analyst.post(
        f"{address}/sign-in",
        data={"who": "Ana", "credential": credential()},
        headers=BROWSER | {"Origin": origin},
        follow_redirects=False,
    )
    assert ("Secure" in signed.headers["set-cookie"].split("; ")) == secure
