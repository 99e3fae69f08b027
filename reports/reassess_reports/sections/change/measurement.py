"""Scoring quality: rater noise, agreement, carry-over, harshness, timeliness and steps."""

from collections.abc import Callable
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Finding, Note, Table
from reassess_reports.sections.change.page_one import doubt_about_noise
from reassess_reports.view import View
from reassess_schema.outputs.change.categories import ErrorSource
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import CANNOT_TELL, Sign
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.offices import OfficeMeasure

_SOURCES = {
    ErrorSource.STUDY: "SEM in the study file",
    ErrorSource.DATA: "SEM from repeated scores",
    ErrorSource.ITEMS: "SEM, allowing for items carried over",
    ErrorSource.ICC: "SEM from same-day double scoring",
    ErrorSource.ALPHA: "SEM from Cronbach's alpha",
}
_ALPHA = " Alpha shows how far items agree with each other, and not how far two scorings do."
_STEPS = (
    "A jump in most people's scores on one day points to retraining or a new form: check what "
    "happened then. Verdicts, scores to use and risks allow for it. The comparison of rules, the "
    "combined models and the cut-offs use scores as they were recorded."
)


def scoring_quality(whole: View) -> Blocks:
    views = [view for view in whole.by_scale() if view.row("copying") or view.row("measurement")]
    if not views:
        return
    if (error := views[0].row("measurement", used=True)).has("sem"):
        size = f"about {wording.points(error['sem'])} from the true score"
        said = f"One scoring of {views[0].name} typically lies {size}."
        yield Finding(said, doubt_about_noise(views[0]))
    else:
        yield Finding("These data do not show how large rater noise is.")
    checks: dict[str, Callable[[View], str]] = {
        **{title: partial(_sem, source) for source, title in _SOURCES.items()},
        "Agreement between raters": _agreement,
        "Raters' harshness": _raters,
        "Harsh or lenient offices": _offices,
        "Carried over from the last form": _carry_over,
        "Timeliness": _timeliness,
        "Steps in everyone's scores": _steps,
    }
    rows = [[title, *map(check, views)] for title, check in checks.items()]
    yield Table(
        "Where an instrument does worse than it has elsewhere, look here first. The standard error "
        "of measurement (SEM) is rater noise, in points, with its 95% interval."
        + wording.only_if(whole.row("measurement", source=ErrorSource.ALPHA), _ALPHA),
        ["Check", *(view.scale for view in views)],
        [row for row in rows if {*row[1:]} != {wording.NONE}],
    )
    yield Note(_STEPS) if any(row.has("step") for row in whole.rows("scoring_steps")) else None
    yield from map(Note, whole.notes(Topic.ERROR))


def _sem(source: ErrorSource, view: View) -> str:
    row = view.row("measurement", source=source)
    return wording.interval(row, "sem") + wording.only_if(row["used"], ", used here")


def _raters(view: View) -> str:
    if not (raters := view.row("rater_summary")).has("harshness_sd"):
        return wording.NONE
    return f"SD of {wording.points(raters['harshness_sd'])}"


def _unknown(view: View) -> str:
    return CANNOT_TELL if view.exact else "not shown"


def _agreement(view: View) -> str:
    if (row := view.row("measurement", source="icc")).has("reliability"):
        return f"ICC {wording.number(row['reliability'])}"
    return "too few double scorings"


def _carry_over(view: View) -> str:
    if not (found := conclusion(view, ChangeQuestion.SCORES_COPIED)):
        return _unknown(view)
    if found.answer != Sign.YES or found.value is None:
        return CANNOT_TELL if view.row("measurement", used=True).floor else found.answer
    what = "items" if found.statistic == "items_carried" else "totals"
    return f"{wording.in_100(found.value)} {what}"


def _offices(view: View) -> str:
    rows = view.rows("office_harshness")
    ends = {row["office"]: own for row in rows if (own := row.with_bounds("harshness"))}
    clear = [
        f"{office} {_points(by)}" for office, (by, low, high) in ends.items() if low * high > 0
    ]
    return wording.listed(clear) or (f"none clearly, of {len(ends)}" if ends else _unknown(view))


def _timeliness(view: View) -> str:
    limit = view.row("rhythm").overdue_days
    offices = view.rows("offices", measure=OfficeMeasure.OVERDUE)
    said = [f"overdue after {limit:.0f} days"] if limit else []
    if offices and all(office.has("share") for office in offices):
        low, high = (wording.per_100(end(o["share"] for o in offices)) for end in (min, max))
        said.append(f"{low} to {high} in 100 are, by office")
    return "; ".join(said) or _unknown(view)


def _steps(view: View) -> str:
    steps = [
        wording.joined(_points(row["step"]), f"from {wording.day(row['date'])}", row.office)
        for row in view.rows("scoring_steps")
        if row.has("step")
    ]
    searched = view.exact and view.row("measurement", source="data").has("sem")
    return "; ".join(steps) or ("none found" if searched else _unknown(view))


def _points(size: float) -> str:
    return f"{size:+.1f} points".replace("-", "−")
