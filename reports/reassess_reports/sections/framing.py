"""What stands around page one's answers: who may see them, what they cover, and warnings."""

from collections.abc import Iterator
from datetime import date

from reassess_reports import wording
from reassess_reports.disclosure import disclosure_note
from reassess_reports.sections.methods import subset_words
from reassess_reports.sections.sample.cohort import those_left_out
from reassess_reports.sections.sample.delay import delay_in_brief
from reassess_reports.view import View
from reassess_schema.outputs.reasons import Topic

_MOST_NAMED = 6


def audience(whole: View) -> str:
    return "Restricted: exact figures, for staff" if whole.exact else "For sharing: rounded figures"


def scope(whole: View, made_on: date) -> str:
    lead, analysis = whole.lead, whole.study.analysis
    sizes = lead.row("analysed") or lead.row("scores")
    among = f", in {wording.people(lead, sizes['people'])}" if sizes.has("people") else ""
    said = [f"Run on {wording.day(made_on)}{_period(whole)}."]
    if (reoffended := lead.row("analysed")["reoffended"]) and among:
        among += f", of whom {wording.about(lead, reoffended)} reoffended"
    said.append(f"This page is about the scale “{lead.scale}”{among}.")
    if lead.outcome:
        types = whole.study.outcomes[lead.outcome]
        shown = types if len(types) <= _MOST_NAMED else [*types[: _MOST_NAMED - 1], "others"]
        said.append(f"Reoffending means a recorded event of type {wording.listed(shown, 'or')}.")
    if wording.covariates(lead) == wording.OTHER_FACTORS and (
        used := wording.covariates_used(lead)
    ):
        said.append(f"The other factors allowed for include {wording.quoted(used[:_MOST_NAMED])}.")
    if analysis.subset:
        said.append(f"It covers only people with {subset_words(whole)}.")
    if analysis.as_of is not None:
        said.append(f"It uses only records dated by {wording.day(analysis.as_of)}.")
    return " ".join(said)


def _period(whole: View) -> str:
    if whole.study.data.time != "dates":
        return ", from records that have day numbers and no dates"
    if not (period := whole.row("records")).has("first_year", "last_year"):
        return ""
    end = wording.day(period["last_day"]) if period["last_day"] else f"{period['last_year']:.0f}"
    return f", from records of {period['first_year']:.0f} to {end}"


def warnings(whole: View) -> list[str]:
    faulty = whole.row("records")["faulty_rows"] or 0
    rows = f"{wording.about(whole, faulty)} faulty {'row was' if faulty == 1 else 'rows were'}"
    set_aside = wording.sentence(f"{rows} set aside: see restricted/set_aside.csv")
    return [*whole.notes(Topic.DATA), *([set_aside] if faulty else [])]


def footnotes(whole: View) -> list[str]:
    return [
        *filter(None, [wording.joined(*_caveats(whole))]),
        wording.joined(
            _others(whole),
            "Risk is a rate among similar people. Nothing here says that a person will or will not "
            "reoffend.",
        ),
        disclosure_note(whole.exact),
    ]


def _caveats(whole: View) -> Iterator[str]:
    if whole.lead.outcome:
        yield those_left_out(whole.lead)
        yield delay_in_brief(whole.lead)
    if whole.notes(Topic.WORKLISTS):
        yield "These records do not say who is still supervised, so there is no caseload."


def _others(whole: View) -> str:
    kinds = [
        kind
        for kind, names in (
            ("scales", whole.study.dynamic_scales),
            ("outcomes", whole.study.modelled),
        )
        if len(names) > 1
    ]
    return wording.only_if(
        kinds, f"Answers for the study's other {wording.listed(kinds)} follow, and may differ."
    )
