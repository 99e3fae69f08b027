"""How many reoffend, how soon, and how late their offences reach the records."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Text, across
from reassess_reports.view import View
from reassess_schema.model_file import DelaySource

_EVIDENCE: dict[str, str] = {
    DelaySource.NONE: "No delay in recording was found, though a short one can go unseen, and "
    "would make recent rates and risks too low.",
    DelaySource.RECORDED: "The delay is from the dates on which offences were entered.",
    DelaySource.SAG: "The delay is inferred from a sag in offences before the records end. A real "
    "fall in offending would look the same, so give dates of entry as `recorded` if you have them.",
}


def over_time(whole: View) -> Blocks:
    if not (rows := whole.rows("cumulative_reoffending")):
        return
    yield Finding(
        _how_many(whole.lead.of_outcome),
        "That is from each person's first start, assessed or not. It allows for follow-up that "
        "ended early, and omits any recent months whose offences are not yet on record.",
    )
    yield across(
        "In 100, with 95% intervals. A horizon is left out if too few were followed to it.",
        sorted(rows, key=lambda row: row["horizon_days"]),
        ("Outcome", lambda r: str(r["outcome"])),
        lambda r: f"Within {wording.span(r['horizon_days'])}",
        lambda r: wording.rate(r, "reoffended"),
    )
    if whole.row("records")["last_day"] and whole.row("recording_delay"):
        late = wording.by_outcome(whole, _how_late)
        why = wording.by_outcome(whole, lambda v: _EVIDENCE.get(_source(v), ""))
        yield Text(wording.joined(late, why))


def _how_many(view: View) -> str:
    shown = [row for row in view.rows("cumulative_reoffending") if row.has("reoffended")]
    said = [
        f"{wording.in_100(row['reoffended'])} within {wording.span(row['horizon_days'])}"
        for row in (*shown[:1], *shown[1:][-1:])
    ]
    if not said:
        return wording.no_answer(view)
    return f"Reoffending (“{view.outcome}”) was {wording.listed(said)}."


def delay_in_brief(view: View) -> str:
    """For page one. Empty where there is nothing to allow for."""
    stated = _source(view) == DelaySource.SETTING
    risks = "Risks use nothing later." if stated else "Risks and forecasts allow for that."
    allowed = wording.only_if(view.row("risk_summary"), risks)
    return wording.only_if(late := _how_late(view), wording.joined(late, allowed))


def _source(view: View) -> str:
    return str(view.row("recording_delay").source)


def _how_late(view: View) -> str:
    row = view.row("recording_delay")
    if row.source == DelaySource.SETTING:
        return (
            f"Offences are taken to be complete up to {wording.day(view.study.data.complete_to)}."
        )
    if row.source not in (DelaySource.RECORDED, DelaySource.SAG):
        return ""
    seem = wording.only_if(row.source == DelaySource.SAG, "seem to ")
    size = wording.only_if(row.complete_days, ": nine in ten within about {:,.0f} days")
    return f"Offences {seem}reach the records late{size.format(row.complete_days)}."
