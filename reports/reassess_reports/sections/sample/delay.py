"""How late offences reach the records, and what was done about it."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding
from reassess_reports.view import View
from reassess_schema.model_file import DelaySource

_EVIDENCE: dict[str, str] = {
    DelaySource.RECORDED: "That is from the dates on which offences were entered, and any sag in "
    "recent offences that those leave unexplained.",
    DelaySource.SAG: "That is inferred from a sag in offences before the records end. A real fall "
    "in offending would look the same, so give dates of entry as `recorded` if you have them.",
}


def delay(view: View) -> Blocks:
    if not (row := view.row("recording_delay")) or not view.row("records")["last_day"]:
        return
    if row["source"] == DelaySource.NONE:
        yield Finding(
            "No delay in recording was found.",
            "A short delay can go unseen, and so can a long one where offences are few. It would "
            "make recent rates and risks too low.",
        )
    elif row["source"] == DelaySource.SETTING:
        yield Finding(_stated(view), "Risks, forecasts and base rates leave out the rest.")
    else:
        recent = f"the last {row['complete_days']:,.0f} days" if row["complete_days"] else ""
        yield Finding(
            _how_late(view),
            wording.joined(
                _EVIDENCE[row["source"]],
                _allowed_for(view),
                wording.only_if(recent, f"Base rates and checks of accuracy omit {recent}."),
                "The comparisons of scores keep all follow-up.",
            ),
        )


def delay_in_brief(view: View) -> str:
    """For page one. Empty where there is nothing to allow for."""
    source = view.row("recording_delay")["source"]
    if source == DelaySource.SETTING:
        return f"{_stated(view)} Risks use nothing later."
    return wording.only_if(source in _EVIDENCE, wording.joined(_how_late(view), _allowed_for(view)))


def _allowed_for(view: View) -> str:
    return wording.only_if(view.row("risk_summary"), "Risks and forecasts allow for that.")


def _stated(view: View) -> str:
    return f"Offences are taken to be complete up to {wording.day(view.study.data.complete_to)}."


def _how_late(view: View) -> str:
    row = view.row("recording_delay")
    late = (
        f"Offences {'seem to ' if row['source'] == DelaySource.SAG else ''}reach the records late"
    )
    if not row.has("median_days", "complete_days"):
        return f"{late}."
    half = f"within about {row['median_days']:,.0f} days" if row["median_days"] else "at once"
    return f"{late}: half {half}, and nine in ten within about {row['complete_days']:,.0f} days."
