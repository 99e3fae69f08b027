"""Who was analysed, and what became of every row."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Note, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.groups import SampleGroup
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus

_LEFT_OUT: dict[str, str] = {
    SampleGroup.FAULTY_RECORD: "with a faulty record",
    SampleGroup.NO_ORDER: "with no order on record",
    SampleGroup.NOT_ASSESSED: "with no usable score on the scale",
    SampleGroup.NO_TIME_AT_RISK: "with no offence-free day in the community after an assessment",
}
_EARLIER = " An event whose type is in no outcome may still enter a risk, as an earlier event."


def who_was_analysed(whole: View) -> Blocks:
    yield _finding(whole.lead)
    yield from map(Note, whole.notes(Topic.DATA, Topic.SETTINGS, Topic.WORKLISTS))
    yield table(
        "Each line counts first reoffences on days at risk with a score on that scale, so two "
        "scales' counts differ. Within a line, every rule is fitted to the same people and days.",
        [whole.of(row) for row in whole.rows("analysed")],
        {
            "Scale, outcome": lambda v: v.title,
            "People": lambda v: wording.count(v.row("analysed"), "people"),
            "Who reoffended": lambda v: wording.count(v.row("analysed"), "reoffended"),
            "Years at risk": lambda v: wording.count(v.row("analysed"), "years_at_risk"),
            "Left out": lambda v: _left_out(v, "people"),
            "Of those, reoffended": lambda v: _left_out(v, "reoffended"),
        },
    )


def _left_out(view: View, count: str) -> str:
    """Shared tables drop small groups, so there a sum would be too low."""
    counts = [row[count] for row in view.rows("left_out") if row["group"] in _LEFT_OUT]
    return wording.number(sum(counts), 0) if view.exact else wording.NONE


def _finding(lead: View) -> Finding:
    sizes = lead.row("analysed") or lead.row("scores")
    if not sizes.has("people"):
        return Finding(wording.no_answer(lead))
    said = f"{wording.people(lead, sizes['people'])}, on the scale “{lead.scale}”"
    return Finding(wording.sentence(said), those_left_out(lead) if lead.outcome else "")


def those_left_out(view: View) -> str:
    """Leaving people out is never neutral, so this says how many of them reoffended."""
    said = []
    for row in view.rows("left_out"):
        if row["group"] in _LEFT_OUT and row["people"]:
            group = f"{wording.people(view, row['people'])} {_LEFT_OUT[row['group']]}"
            if row.has("reoffended"):
                group += f" ({wording.about(view, row['reoffended'])} reoffended)"
            said.append(group)
    return wording.only_if(said, f"Not counted: {wording.listed(said)}.")


def ledger(whole: View) -> Blocks:
    yield table(
        "Faulty and unused rows are listed in restricted/set_aside.csv."
        + wording.only_if(whole.rows("ledger", code=LedgerCode.TYPE_IN_NO_OUTCOME), _EARLIER)
        + wording.only_if(not whole.exact, " Lines about very few people are left out."),
        whole.rows("ledger"),
        {
            "Table": _source,
            "What became of them": _fate,
            "Rows": lambda r: wording.count(r, "rows"),
        },
    )


def _source(line: Row) -> str:
    which = line["scale"] or line["file"]
    return f"{line['table']} ({which})" if which else str(line["table"])


def _fate(line: Row) -> str:
    used = line["status"] == LedgerStatus.USED
    return str(line["reason"] if used else f"{line['status']}: {line['reason']}")
