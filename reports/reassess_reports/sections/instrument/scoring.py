"""Scoring quality, gathered from the estimates of other topics."""

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Table
from reassess_reports.view import View
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import CANNOT_TELL, Sign
from reassess_schema.outputs.sample.offices import OfficeMeasure


def scoring_quality(whole: View) -> Table | None:
    if not (views := [view for view in whole.by_scale() if view.row("copying")]):
        return None
    checks = {
        "Agreement between raters": _agreement,
        "Carried over from the last form": _carry_over,
        "Harsh or lenient offices": _offices,
        "Timeliness": _timeliness,
        "Steps in everyone's scores": _steps,
    }
    return Table(
        "Scoring quality. Where an instrument does worse than it has elsewhere, look here first.",
        ["Check", *(view.scale for view in views)],
        [[title, *map(check, views)] for title, check in checks.items()],
    )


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
    gap, offices = (
        view.row("rhythm").usual_gap_days,
        view.rows("offices", measure=OfficeMeasure.OVERDUE),
    )
    said = [f"usually every {gap:.0f} days"] if gap else []
    if offices and all(office.has("share") for office in offices):
        low, high = (wording.per_100(end(o["share"] for o in offices)) for end in (min, max))
        said.append(f"{low} to {high} in 100 overdue, by office")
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
