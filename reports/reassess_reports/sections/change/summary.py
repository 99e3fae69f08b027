"""Who changed: the verdicts, with the classical index beside them."""

from collections.abc import Callable

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Table, table
from reassess_reports.sections.change.page_one import points, who_changed
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.categories import CLEAR_FROM, POSSIBLE_FROM, ChangeCategory
from reassess_schema.outputs.reasons import Topic


def who_has_changed(view: View) -> Blocks:
    if not view.rows("change_summary"):
        return
    answer = who_changed(view)
    yield Finding(answer.headline, answer.detail)
    yield _counts(view)


def _counts(view: View) -> Table | None:
    if not (rows := [row for row in view.rows("change_summary") if row.has("real_points")]):
        return None
    once = view.row("change_summary", category=ChangeCategory.NOT_REASSESSED)["people"]
    columns: dict[str, Callable[[Row], object]] = {
        "Direction": lambda r: r["category"],
        "Clear change": lambda r: wording.count(r, "clear"),
        "Possible change": lambda r: wording.count(r, "possible"),
        "Really changed (95% interval)": lambda r: wording.interval(r, "really_changed", 0),
        "Flagged by the index": lambda r: wording.count(r, "people"),
    }
    if view.definition.change_method == "jt":
        columns["Flagged if nobody changed"] = lambda r: wording.count(r, "flagged_by_noise")
    if (cutoff := view.definition.cutoff) is not None:
        columns[f"Flagged, and crossed {wording.score(cutoff)}"] = lambda r: wording.count(
            r, "crossed_cutoff"
        )
    caption = wording.joined(
        f"{wording.unit(view).capitalize()}, each against their {rows[0]['compared_with']}. Real "
        f"change is a move of over {points(rows[0]['real_points'])} in the true score. From a "
        f"whole history it is clear at a probability of {CLEAR_FROM:.0%}, and possible at "
        f"{POSSIBLE_FROM:.0%}. The {wording.METHOD_NAMES[view.definition.change_method]} index "
        "looks only at the first score and the last. Assessments on or after a first reoffence do "
        "not count.",
        f"Left out, as not reassessed: {wording.about(view, once)}." if once else "",
        *view.notes(Topic.CHANGE),
    )
    return table(caption, rows, columns)
