"""Have people really changed?"""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import has_answer
from reassess_reports.document import Answer, Figure
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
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
    if better["compared_with"] == Baseline.USUAL:
        return _above_usual(view, reassessed, worse)
    clear, possible = _moved(view, "clear", "clearly"), _moved(view, "possible", "possibly")
    detail = wording.joined(
        wording.only_if(
            clear and (better["possible_people"] or worse["possible_people"]),
            wording.sentence(f"{possible}: confirm this for those who are still supervised"),
        ),
        wording.only_if(clear or possible, _withheld(better, worse)),
        _really_changed(view, better),
    )
    said = clear or possible or "too few, if any, clearly or possibly changed to show a count"
    return Answer(f"{reassessed}, {said}.", detail, noise(view), _figure(better, worse))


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


def _moved(view: View, verdict: str, adverb: str) -> str:
    counts = {way: view.row("change_summary", category=way) for way in _MOVED}
    return wording.listed(
        f"{_so_many(view, row[f'{verdict}_people'])} {adverb} {_MOVED[way]}"
        for way, row in counts.items()
        if row.has(f"{verdict}_people")
    )


def _withheld(*rows: Row) -> str:
    shown = all(row.has("clear_people", "possible_people") for row in rows)
    return wording.only_if(not shown, "The other counts are too small to show.")


def _so_many(view: View, count: int) -> str:
    return wording.about(view, count) if count else "none"


def _really_changed(view: View, row: Row) -> str:
    if not row.has("either_way", "reassessed", "real_points"):
        return ""
    share = wording.in_100(min(row["either_way"] / row["reassessed"], 1))
    at_most = wording.only_if(view.row("measurement", best=True)["floor"], "at most ")
    likely = ""
    if ends := row.with_bounds("either_way", 100 / row["reassessed"]):
        likely = f" (likely range {ends[1]:.0f} to {min(ends[2], 100):.0f})"
    return (
        f"Counting moves too small to pin on any one person, {at_most}{share}{likely} really "
        f"moved by over {points(row['real_points'])}."
    )


def _above_usual(view: View, reassessed: str, worse: Row) -> Answer:
    why = "This scale is meant to fluctuate, so each person is set against their usual level."
    said = [
        f"{_so_many(view, worse[key])} {'was' if worse[key] == 1 else 'were'} {adverb}"
        for key, adverb in (("clear_people", "clearly"), ("possible_people", "possibly"))
        if worse.has(key)
    ]
    if not said:
        return Answer(wording.no_answer(view), why, noise(view))
    if worse["clear_people"] == worse["possible_people"] == 0:
        said = ["none were clearly or possibly"]
    headline = f"{reassessed}, {wording.listed(said)} worse than usual when last assessed."
    return Answer(headline, wording.joined(why, _withheld(worse)), noise(view))


def points(size: float) -> str:
    return f"{wording.number(size, 1 if size >= 1 else 2)} points"


def threshold(view: View) -> str:
    error = view.row("measurement", used=True)
    if view.definition.change_method != "jt" or not error.has("smallest_reliable_change"):
        return ""
    typical = wording.only_if(error["best"], ", at a typical score")
    return (
        f"A move of over {points(error['smallest_reliable_change'])} from first score to last "
        f"counts as reliable{typical}."
    )


def noise(view: View) -> str:
    """How large rater noise is, where that figure comes from, and what casts doubt on it."""
    error = view.row("measurement", used=True)
    if not error.has("sem"):
        return ""
    size = f"Rater noise is about {points(error['sem'])}, from {_ESTIMATED_FROM[error['source']]}."
    return wording.joined(size, doubt_about_noise(view), steps_in_scoring(view))


def steps_in_scoring(view: View) -> str:
    said = [
        wording.joined(
            f"{'rose' if row['step'] > 0 else 'fell'} by about {points(abs(row['step']))}",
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
    said += points(local["sem"])
    off = has_answer(view, ChangeQuestion.STUDY_SEM, Calibration.TOO_HIGH, Calibration.TOO_LOW)
    if off and local.has("flagged_by_chance"):
        chance = wording.in_100(local["flagged_by_chance"])
        said += f", which would flag {chance} unchanged people, not the intended 5"
    return f"{said}."


def _figure(better: Row, worse: Row) -> Figure | None:
    bars = {
        "clearly improved": (better, "clear_people"),
        "possibly improved": (better, "possible_people"),
        "possibly worse": (worse, "possible_people"),
        "clearly worse": (worse, "clear_people"),
    }
    values = [row[key] or 0 for row, key in bars.values()]
    if sum(map(bool, values)) < 2:
        return None
    texts = [wording.count(row, key) for row, key in bars.values()]
    strong = [key == "clear_people" for _, key in bars.values()]
    return Figure(
        estimates.bars(list(bars), values, texts, "People, since their first score", strong),
        "",
        ", ".join(map(": ".join, zip(bars, texts, strict=True))),
    )
