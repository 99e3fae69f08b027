"""The forecast for the current caseload, and how it did on earlier years."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Note, Text, table
from reassess_reports.sections.risk.page_one_forecast import what_to_expect
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic


def forecast(view: View) -> Blocks:
    if not view.row("forecast"):
        # Where there is no caseload at all, the first section has said why.
        yield from map(Note, [] if view.notes(Topic.WORKLISTS) else view.notes(Topic.FORECAST))
        return
    yield what_to_expect(view).finding
    if not view.row("forecast").has("expected"):
        return
    yield Text(
        "This assumes that offending, policing, custody and recording go on as before, and that "
        "reoffences count even after supervision ends. Any range is a 90% prediction interval."
    )
    yield table(
        "The same forecast, made from what the records held on earlier days. The number who "
        "reoffended is an estimate: it allows for follow-up that ended early and for late records.",
        [test for test in view.rows("back_tests") if test.has("observed")],
        {
            "Made on": lambda r: r["made_on"],
            "Caseload": lambda r: wording.count(r, "caseload"),
            "Expected": _expected,
            "Reoffended": lambda r: wording.count(r, "observed"),
            "In range": lambda r: {True: "yes", False: "no"}.get(r["covered"], wording.NONE),
        },
    )


def _expected(test: Row) -> str:
    ends = test.with_bounds("expected")
    return "{:,.0f} ({:,.0f} to {:,.0f})".format(*ends) if ends else wording.count(test, "expected")
