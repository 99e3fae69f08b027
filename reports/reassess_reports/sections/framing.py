"""What stands around page one's answers: who may see them, what they cover, and warnings."""

from collections.abc import Iterator
from datetime import date

from reassess_reports import wording
from reassess_reports.disclosure import disclosure_note
from reassess_reports.sections import faults
from reassess_reports.sections.methods import subset_words
from reassess_reports.sections.sample.cohort import those_left_out
from reassess_reports.sections.sample.reoffending import delay_in_brief
from reassess_reports.view import View
from reassess_schema.outputs.reasons import Topic

_MOST_NAMED = 6
FILES = {
    "caseload.csv": "the caseload",
    "newly_deteriorated.csv": "who is newly worse",
    "overdue.csv": "who is overdue",
    "step_down_list.csv": "who could step down",
    "change.csv": "each person's change",
    "set_aside.csv": "rows set aside",
    "model-card.html": "the model card",
    "report.xlsx": "the workbook",
    "tables.xlsx": "the workbook",
}
"""Those that page one links to, if they lie beside it."""


def glossary(whole: View) -> dict[str, str]:
    """Page one's terms. The body explains its own where it uses them."""
    lead, terms = whole.lead, {}
    if lead.outcome:
        types = whole.study.outcomes[lead.outcome]
        shown = types if len(types) <= _MOST_NAMED else [*types[: _MOST_NAMED - 1], "others"]
        others = wording.only_if(len(whole.study.modelled) > 1, ", unless another outcome is named")
        terms["Reoffending"] = f"a recorded event of type {wording.listed(shown, 'or')}{others}."
        terms["Risk"] = (
            "a rate among similar people, from this study's own model. It never says that a person "
            "will or will not reoffend."
        )
        terms["Local level"] = "a band of that risk, and not the agency's official level."
        terms["Ranks well"] = "those who reoffended were usually placed above those who did not."
    return terms | {
        "Rater noise": "how far one scoring typically lies from the person's true score.",
        "Likely range": "the values that the records cannot rule out. It may stand in brackets.",
    }


def audience(whole: View) -> str:
    return "Restricted: exact figures, for staff" if whole.exact else "For sharing: rounded figures"


def scope(whole: View, made_on: date) -> str:
    lead, analysis = whole.lead, whole.study.analysis
    sizes = lead.row("analysed") or lead.row("scores")
    among = f", in {wording.people(lead, sizes['people'])}" if sizes.has("people") else ""
    said = [f"Run on {wording.day(made_on)}{_period(whole)}."]
    if (reoffended := lead.row("analysed")["reoffended"]) and among:
        among += f", of whom {wording.about(lead, reoffended)} reoffended after being scored"
    said.append(f"This page is about the scale “{lead.scale}”{among}.")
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
    found = len(faults.adverse(whole))
    listed = f"“{faults.TITLE}” lists {found} adverse finding{wording.only_if(found > 1, 's')}."
    said = wording.joined(*_caveats(whole), _others(whole), wording.only_if(found, listed))
    return [*filter(None, [said]), disclosure_note(whole.exact)]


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
        kinds, f"The study's other {wording.listed(kinds)} follow, and may differ."
    )
