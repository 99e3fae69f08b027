"""`reassess check`, for an analyst who has no terminal."""

import os
import re
import subprocess
import sys

from starlette.responses import Response

from reassess_flows.web import wording
from reassess_flows.web.access import log_view
from reassess_flows.web.visit import Visit
from reassess_schema.errors import COMMONEST


def check_page(visit: Visit) -> Response:
    # In a process of its own, so that the server does not keep the memory that the records take.
    done = subprocess.run(
        [sys.executable, "-m", "reassess_flows", "check", str(visit.study.path)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
    )
    # An unreadable cell could hold anything, such as a name, so only a terminal shows it.
    ledger, errors = (re.sub(f" {COMMONEST} .*", "", text) for text in (done.stdout, done.stderr))
    problems = wording.without_places(errors or "The check was cut short. Try again.")
    log_view(visit.session.who, "the check of the records", "", visit.address)
    return visit.page("check", ledger=ledger, problems=problems if done.returncode else [])
