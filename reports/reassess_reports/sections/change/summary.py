"""Who changed: the verdicts, with the classical index beside them."""

from collections.abc import Iterator

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Finding, Note, Text, table
from reassess_reports.sections.change.page_one import who_changed
from reassess_reports.view import View
from reassess_schema.outputs.change.categories import CLEAR_FROM, POSSIBLE_FROM
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.reasons import Topic


def who_has_changed(whole: View) -> Blocks:
    if not (views := [view for view in whole.by_scale() if view.rows("change_summary")]):
        return
    rows = [row for view in views for row in view.rows("change_summary") if row.has("real_points")]
    about = wording.only_if(views[1:], f"That is for {views[0].name}.")
    yield Finding(who_changed(views[0]).headline, about)
    index = wording.listed({wording.METHOD_NAMES[v.definition.change_method]: 0 for v in views})
    yield table(
        f"People. From a whole history, a real move is clear at a probability of {CLEAR_FROM:.0%} "
        f"and possible at {POSSIBLE_FROM:.0%}. The last column is the {index} index, which sees "
        "only the first score and the last, and flags some people by noise alone. Assessments on "
        "or after a first reoffence do not count.",
        rows,
        {
            "Scale: direction": lambda r: f"{r['scale']}: {r['category']}",
            "Against their": lambda r: r["compared_with"],
            "By over": lambda r: wording.points(r["real_points"]),
            "Clear": lambda r: wording.count(r, "clear_people"),
            "Possible": lambda r: wording.count(r, "possible_people"),
            "Flagged by the index": lambda r: wording.count(r, "distinct_people"),
        },
    )
    for view in views:
        if said := wording.joined(_on_the_whole(view), *_growth(view)):
            yield Text(said)
    yield from map(Note, whole.notes(Topic.CHANGE, Topic.GROWTH))


def _on_the_whole(view: View) -> str:
    row = view.row("change_summary", category="improved")
    if not row.has("either_way", "reassessed", "real_points"):
        return ""
    share = wording.in_100(min(row["either_way"] / row["reassessed"], 1))
    at_most = wording.only_if(view.row("measurement", best=True)["floor"], "at most ")
    likely = ""
    if ends := row.with_bounds("either_way", 100 / row["reassessed"]):
        likely = f" (likely range {ends[1]:.0f} to {min(ends[2], 100):.0f})"
    return (
        f"Counting moves that cannot be pinned on any one person, {view.name} really moved that "
        f"far in {at_most}{share}{likely} {wording.unit(view)}."
    )


def _growth(view: View) -> Iterator[str]:
    for best in conclusions(view, ChangeQuestion.BEST_GROWTH_MODEL):
        if (model := view.row("growth", model=best.answer)).has("change_a_year"):
            yield (
                f"Among those still followed, with no reoffence, {view.name} changed by "
                f"{wording.interval(model, 'change_a_year')} points a year."
            )
