"""The link between change and reoffending."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Table, fold, table
from reassess_reports.sections.change.page_one_effects import TRUE_EFFECTS, does_change_matter
from reassess_reports.view import View

_CAPTION = (
    "For a point of true score. A shift is a mean that favours recent scores, less the mean of "
    "them all. Later scores show how much of it is true."
)


def effects(view: View) -> Blocks:
    if not view.rows("change_effects"):
        return
    answer = does_change_matter(view)
    yield answer.finding
    yield answer.figure
    yield fold("The tests", _tests(view))


def _tests(view: View) -> Table | None:
    rows = [row for row in view.rows("change_effects") if row["term"] in TRUE_EFFECTS]
    return table(
        f"{_CAPTION} {wording.base_rate(view)}",
        rows if any(row["hr"] for row in rows) else [],
        {
            "Term": lambda r: TRUE_EFFECTS[r["term"]],
            "Given": lambda r: r["given"] or "nothing else",
            "Hazard ratio": lambda r: r["reason"] or wording.interval(r, "hr"),
            "p": lambda r: wording.p_value(r["p"]),
        },
    )
