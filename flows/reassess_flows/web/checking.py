"""`reassess check`, for an analyst who has no terminal."""

import os
import subprocess
import sys

from starlette.responses import Response

from reassess_flows.web import wording
from reassess_flows.web.access import log_view
from reassess_flows.web.visit import Visit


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
    problems = wording.without_places(done.stderr or "The check was cut short. Try again.")
    log_view(visit.session.who, "the check of the records", "", visit.address)
    return visit.page("check", ledger=done.stdout, problems=problems if done.returncode else [])
