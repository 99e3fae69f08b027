"""Have people really changed?"""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import has_answer
from reassess_reports.document import Answer
from reassess_reports.sections import faults
from reassess_reports.view import View
from reassess_schema.outputs.change.categories import (
    Baseline,
    ChangeCategory,
    Direction,
    ErrorSource,
)
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Calibration
from reassess_schema.outputs.reasons import Topic

_ESTIMATED_FROM: dict[str, str] = {
    ErrorSource.STUDY: "the study's own figure",
    ErrorSource.DATA: "these records",
    ErrorSource.ITEMS: "these records, allowing for items carried over",
    ErrorSource.ICC: "double scoring",
    ErrorSource.ALPHA: "how the items agree",
}
_NEXT_STEP = "Have officers review anyone who is newly worse, and confirm possible changes."
_MOVED = {Direction.IMPROVED: "improved", Direction.DETERIORATED: "got worse"}


def who_changed(view: View) -> Answer:
    """It counts people, by their verdicts. Someone supervised twice may have moved both ways."""
    view = replace(view, outcome="")
    better, worse = (view.row("change_summary", category=way) for way in _MOVED)
    if not better:
        return _no_verdicts(view)
    if not better.has("reassessed_people"):
        return Answer(wording.no_answer(view), sureness=noise(view))
    reassessed = f"Of {wording.people(view, better['reassessed_people'])} reassessed"
    counts = {_MOVED[Direction.IMPROVED]: better, _MOVED[Direction.DETERIORATED]: worse}
    why = "Clearly means by more than rater noise explains. Smaller moves may be real too."
    if better["compared_with"] == Baseline.USUAL:
        counts = {"worse than usual when last assessed": worse}
        why = "This scale is meant to fluctuate, so each person is set against their usual level."
    said = wording.listed(
        f"{_so_many(view, row['clear_people'], way)} clearly {way}"
        for way, row in counts.items()
        if row.has("clear_people")
    )
    hidden = said and not all(row.has("clear_people") for row in counts.values())
    amiss = faults.adverse(view, [ChangeQuestion.SCORES_COPIED, ChangeQuestion.RATERS_DIFFER])
    return Answer(
        f"{reassessed}, {said or 'too few, if any, clearly changed to show a count'}.",
        wording.joined(
            why,
            wording.only_if(hidden, "The other count is too small to show."),
            faults.in_brief(view, amiss),
        ),
        noise(view),
        next_step=_NEXT_STEP + wording.only_if(amiss, " Look into how forms are scored."),
    )


def _no_verdicts(view: View) -> Answer:
    unlabelled = view.row("change_summary", category=ChangeCategory.NOT_LABELLED)
    if unlabelled["people"] == 0:
        return Answer("Nobody was reassessed.", "Change needs two assessments before a reoffence.")
    if not unlabelled.has("people"):
        return Answer("Too few people, if any, were reassessed to show an answer here.")
    return Answer(
        "Change cannot be told from rater noise here.",
        " ".join(view.notes(Topic.ERROR)[:1]),
    )


def _so_many(view: View, count: int, way: str) -> str:
    verb = wording.only_if(way not in _MOVED.values(), " was" if count == 1 else " were")
    return (wording.about(view, count) if count else "none") + verb


def noise(view: View) -> str:
    """How large rater noise is, where that figure comes from, and what casts doubt on it."""
    error = view.row("measurement", used=True)
    if not error.has("sem"):
        return ""
    source = _ESTIMATED_FROM[error["source"]]
    size = f"Rater noise is about {wording.points(error['sem'])}, from {source}."
    return wording.joined(size, doubt_about_noise(view), steps_in_scoring(view))


def steps_in_scoring(view: View) -> str:
    said = [
        wording.joined(
            f"{'rose' if row['step'] > 0 else 'fell'} by about {wording.points(abs(row['step']))}",
            wording.only_if(row["office"], f"in {row['office']}"),
            f"from {wording.day(row['date'])}",
        )
        for row in view.rows("scoring_steps")
        if row.has("step")
    ]
    allowed = "Verdicts, scores to use and risks allow for that."
    return wording.only_if(said, f"Scoring itself {wording.listed(said)}. {allowed}")


def doubt_about_noise(view: View) -> str:
    error = view.row("measurement", used=True)
    if error["source"] != ErrorSource.STUDY:
        floor = "It may be more: these records do not settle whether forms are partly copied."
        return wording.only_if(error["floor"], floor)
    local = view.row("measurement", best=True)
    if not local.has("sem"):
        return wording.only_if(view.exact, "These records could not check it.")
    said = f"These records suggest {wording.only_if(local['floor'], 'at least ')}"
    said += wording.points(local["sem"])
    off = has_answer(view, ChangeQuestion.STUDY_SEM, Calibration.TOO_HIGH, Calibration.TOO_LOW)
    if off and local.has("flagged_by_chance"):
        chance = wording.in_100(local["flagged_by_chance"])
        said += f", which would flag {chance} unchanged people, not the intended 5"
    return f"{said}."
