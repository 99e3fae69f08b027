"""The front page in this process, before a queue that stands in for Prefect's."""

import html
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime

from starlette.testclient import TestClient

from reassess_flows.runs import journal
from reassess_flows.runs.failures import DataMovedError
from reassess_flows.runs.home import credential
from reassess_flows.runs.request import ServedStudy
from reassess_flows.runs.running import Steps, execute
from reassess_flows.web.app import front_page
from reassess_flows.web.queue import Service
from reassess_schema.run_kinds import RunKind


class ListedQueue:
    def __init__(self):
        self.served = dict.fromkeys(RunKind, Service())
        self.requests, self.entries = {}, {}

    def services(self, study):
        return self.served

    def waiting(self, study):
        return [entry for entry in self.entries.values() if entry.name == study.name]

    def find(self, study, run_id):
        return next((entry for entry in self.waiting(study) if entry.id == str(run_id)), None)

    def start(self, study, request, key):
        run_id = str(uuid.uuid5(uuid.NAMESPACE_OID, key))
        self.requests[run_id] = request
        self.entries[run_id] = journal.Entry(
            str(study.path),
            study.name,
            journal.stamp(datetime.now(UTC)),
            request.how,
            journal.RunState.QUEUED,
            whole=request.whole,
            kind=request.kind,
            id=run_id,
            by=request.by,
            choices=request.choices(),
        )
        return run_id

    def work(self):
        """Does the run that was queued last, and gives its address."""
        run_id, entry = self.entries.popitem()
        steps = Steps()
        steps.run_id = lambda: run_id
        with suppress(DataMovedError):
            execute(self.requests[run_id], steps)
        return f"/studies/{entry.name}/runs/{run_id}"

    def cancel(self, run_id):
        self.entries[str(run_id)].state = journal.RunState.CANCELLED

    def address(self, run_id=None):
        return f"/prefect/{run_id or ''}"


class Analyst(TestClient):
    def __init__(self, prefect=None, **paths):
        self.queue = ListedQueue()
        studies = [ServedStudy(name, path) for name, path in paths.items()]
        super().__init__(front_page(studies, self.queue, prefect), base_url="http://127.0.0.1:4200")

    def sign_in(self, **changes):
        return self.post("/sign-in", data={"who": "Ana", "credential": credential()} | changes)

    def submit(self, page, action, headers=None, **changes):
        """Sends the page's form whose action ends so, as a browser would, with some changes."""
        form = rf'<form method="post" action="([^"]*{action})".*?</form>'
        found, fields = re.search(form, page.text, re.DOTALL), {}
        for kind, name, value, ticked in re.findall(
            r'<input type="(\w+)"[^>]*? name="([^"]*)" value="([^"]*)"( checked)?', found[0]
        ):
            if kind != "checkbox" or ticked:
                fields.setdefault(html.unescape(name), []).append(html.unescape(value))
        return self.post(found[1], data=fields | changes, headers=headers)

    def follow(self, page, words):
        return self.get(html.unescape(re.search(rf'href="([^"]*)"[^>]*>{words}', page.text)[1]))


def words(page):
    body = re.sub(r"<style.*?</style>|<[^>]+>", "", page.text, flags=re.DOTALL)
    return " ".join(html.unescape(body).split())
