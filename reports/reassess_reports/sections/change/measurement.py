"""Measurement error and rater quality."""

from reassess_reports import wording
from reassess_reports.conclusions import conclusions, has_answer
from reassess_reports.document import Blocks, Finding, Note, Text, fold, table
from reassess_reports.sections.change.page_one import (
    doubt_about_noise,
    points,
    steps_in_scoring,
    threshold,
)
from reassess_reports.view import View
from reassess_schema.outputs.change.categories import ErrorSource
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.outputs.reasons import Topic

_SOURCES = {
    "study": "The study file",
    "data": "Repeated scores in these data",
    "items": "Repeated scores, allowing for items carried over",
    "icc": "Same-day double scoring (ICC)",
    "alpha": "Items (Cronbach's alpha)",
}
_ALPHA = " Alpha shows how far items agree with each other, and not how far two scorings do."

_FROM_TOTALS = " That is judged from totals, in which any error that lasts would look the same."
_STEPS = (
    "A jump in most people's scores on one day points to retraining or a new form, not to real "
    "change: check what happened then. The comparison of rules, the combined models and the "
    "cut-offs use scores as they were recorded."
)


def rater_noise(view: View) -> Blocks:
    error, notes = view.row("measurement", used=True), view.notes(Topic.ERROR)
    if error.has("sem"):
        yield Finding(
            f"One scoring typically lies about {points(error['sem'])} from the true score.",
            wording.joined(doubt_about_noise(view), threshold(view)),
        )
    elif notes:
        yield Finding("These data do not show how large rater noise is.", notes.pop(0))
    else:
        return
    yield table(
        "The standard error of measurement (SEM) from each source, with its 95% interval."
        + wording.only_if(view.row("measurement", source=ErrorSource.ALPHA), _ALPHA),
        view.rows("measurement"),
        {
            "Source": lambda r: _SOURCES[r["source"]] + wording.only_if(r["used"], ", used here"),
            "SEM": lambda r: wording.interval(r, "sem"),
            "Reliability": lambda r: wording.number(r["reliability"]),
        },
    )
    yield from _warnings(view)
    yield fold("More on error and raters", *map(Note, notes), *_harshness(view))


def _warnings(view: View) -> Blocks:
    if said := steps_in_scoring(view):
        yield Note(f"{said} {_STEPS}")
    copying = view.row("copying")
    if carried := copying["items_carried"]:
        yield Note(
            f"{wording.sentence(wording.in_100(carried))[:-1]} items were left as on the last "
            "form, beyond what fresh scoring explains. That hides error and delays real change. "
            "Scoring from a blank form would mend both."
            + wording.only_if(not view.definition.items, _FROM_TOTALS)
        )
    elif has_answer(view, ChangeQuestion.SCORES_COPIED, Sign.YES) and copying.has("copied_share"):
        yield Note(
            f"{wording.sentence(wording.in_100(copying['copied_share']))[:-1]} reassessments "
            "repeated the score before, beyond what chance explains. They may have been copied."
        )
    for raters_differ in conclusions(view, ChangeQuestion.RATERS_DIFFER):
        if raters_differ.answer == Sign.YES:
            who = "Offices" if raters_differ.statistic == "office_harshness" else "Raters"
            yield Note(
                f"{who} differ in how they score. Verdicts on change allow for that when a person "
                "passes from one to another. Scores and risks are not adjusted for it."
            )
        elif (
            raters_differ.answer == Sign.CANNOT_TELL
            and raters_differ.value is not None
            and view.exact
        ):
            yield Note(
                "One or more offices' first scores stand out. These records "
                "do not settle whether that is their raters or their caseload."
            )


def _harshness(view: View) -> Blocks:
    raters = view.row("rater_summary")
    if raters.has("harshness_sd"):
        yield Text(
            f"Raters differed in harshness with an SD of {points(raters['harshness_sd'])}. Each "
            "rater's figures are in restricted/raters.csv."
        )
    offices = [row for row in view.rows("office_harshness") if row.has("harshness")]
    if any(round(row["harshness"], 2) for row in offices):
        yield table(
            "The points that each office adds, with 95% intervals. They come from how scores moved "
            "when people changed office, so a riskier caseload does not look harsh.",
            offices,
            {
                "Office": lambda r: r["office"],
                "People who moved": lambda r: wording.count(r, "people"),
                "Harshness": lambda r: wording.interval(r, "harshness"),
            },
        )
