"""Reliable change, and scores over time."""

from collections.abc import Callable, Iterator

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Figure, Finding, Fold, Note, Table, fold, table
from reassess_reports.render.charts import estimates, grids
from reassess_reports.sections.change.page_one import points, who_changed
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.categories import CLEAR_FROM, POSSIBLE_FROM, ChangeCategory
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.spec import known

_MOVED: dict[str, Callable[[Row], object]] = {
    "Improved": lambda r: wording.count(r, "improved"),
    "Deteriorated": lambda r: wording.count(r, "deteriorated"),
}
_MOST_LOOKS = 10


def reliable_change(view: View) -> Blocks:
    if not (rows := view.rows("change_summary")):
        return
    answer = who_changed(view)
    yield Finding(answer.headline, answer.detail)
    if any(row["category"] == ChangeCategory.NOT_LABELLED for row in rows):
        yield _recounts(view)
        return
    yield _real_change(view)
    unit = wording.unit(view).capitalize()
    categories = table(
        f"By the {wording.METHOD_NAMES[view.definition.change_method]} index. Assessments on or "
        "after a person's first reoffence do not count.",
        rows,
        {
            "First against last": lambda r: r["category"],
            unit: lambda r: wording.count(r, "people"),
            f"Also crossed {wording.score(view.definition.cutoff)}": lambda r: wording.count(
                r, "crossed_cutoff"
            ),
        },
    )
    yield fold("First score against last", categories, _first_against_last(view))
    yield _recounts(view)


def _real_change(view: View) -> Table | None:
    if not (rows := [row for row in view.rows("real_change") if row.has("real_points")]):
        return None
    return table(
        f"{wording.unit(view).capitalize()}, each against their {rows[0]['compared_with']}. Real "
        f"change is a move of over {points(rows[0]['real_points'])} in the true score. From a "
        f"whole history it is clear at a probability of {CLEAR_FROM:.0%}, and possible at "
        f"{POSSIBLE_FROM:.0%}. The classical index looks at two scores only.",
        rows,
        {
            "Direction": lambda r: r["direction"],
            "Clear change": lambda r: wording.count(r, "clear"),
            "Possible change": lambda r: wording.count(r, "possible"),
            "Really changed (95% interval)": lambda r: wording.interval(r, "really_changed", 0),
            "Flagged by the index": lambda r: wording.count(r, "flagged"),
            "Flagged if nobody changed": lambda r: wording.count(r, "flagged_by_noise"),
        },
    )


def _recounts(view: View) -> Fold | None:
    return fold(
        "Other indices, other reliabilities and repeated looks",
        table(
            "By index.",
            view.rows("change_by_method"),
            {"Index": lambda r: wording.METHOD_NAMES[r["method"]], **_MOVED},
        ),
        table(
            "What the counts would be at each of these reliabilities.",
            view.rows("change_by_reliability"),
            {
                "Reliability": lambda r: wording.number(r["reliability"]),
                "SEM": lambda r: wording.number(r["sem"]),
                **_MOVED,
            },
        ),
        table(
            "Each reassessment against the first. The more often people are looked at, the more "
            "are flagged by chance.",
            view.rows("change_by_look")[:_MOST_LOOKS],
            {
                "Reassessment": lambda r: r["reassessment"],
                **_MOVED,
                "Reassessed": lambda r: wording.count(r, "episodes"),
                "Flagged so far": lambda r: wording.count(r, "ever_flagged"),
                "Flagged so far by chance, in 100": lambda r: wording.per_100(
                    r["chance_ever_flagged"]
                ),
            },
        ),
    )


def _first_against_last(view: View) -> Figure | None:
    cells = [row for row in view.rows("first_against_last") if row["people"]]
    if len(cells) < 2:
        return None
    jt = view.definition.change_method == "jt"
    band = view.row("measurement", used=True)["smallest_reliable_change"] if jt else None
    counts = {(row["first_from"], row["last_from"]): int(row["people"]) for row in cells}
    caption = wording.joined(
        f"Darker squares hold more {wording.unit(view)}.",
        wording.only_if(not view.exact, "Those with very few are left out."),
        wording.only_if(band, "At a typical score, change beyond the dashed lines is reliable."),
    )
    return Figure(
        grids.first_against_last(counts, cells[0]["width"], band or None),
        caption,
        "A grid of first scores against last scores. The counts are in "
        "tables/first_against_last.csv.",
    )


def scores_over_time(view: View) -> Blocks:
    for best in conclusions(view, ChangeQuestion.BEST_GROWTH_MODEL):
        if (model := view.row("growth", model=best.answer)).has("change_a_year"):
            headline, *detail = _growth(model)
            yield Finding(headline, " ".join(detail))
    means = {
        row["from_day"] + row["days"] / 2: ends
        for row in view.rows("trajectories")
        if (ends := row.with_bounds("mean"))
    }
    if len(means) > 1:
        yield Figure(
            estimates.line(list(means), list(means.values()), ("Days since start", "Mean score")),
            "The mean score of those assessed in each period, with its 95% interval. Who is "
            "assessed changes over time.",
            "Mean scores by period: " + ", ".join(wording.number(m[0], 1) for m in means.values()),
        )
        yield from map(Note, view.notes(Topic.GROWTH))
    columns: dict[str, Callable[[Row], object]] = {
        "Model": lambda r: r["model"] + (f" ({r['reason']})" if r["reason"] else ""),
        "Change a year": lambda r: wording.interval(r, "change_a_year"),
        "SD of slopes": lambda r: wording.number(r["slope_sd"]),
        "AIC": lambda r: wording.number(r["aic"], 0),
        "BIC": lambda r: wording.number(r["bic"], 0),
    }
    yield table("Growth models, fitted by maximum likelihood.", view.rows("growth"), columns)


def _growth(model: Row) -> Iterator[str]:
    yield f"Scores changed by {wording.interval(model, 'change_a_year')} points a year on average."
    if known(model["slope_sd"]):
        spread = wording.number(model["slope_sd"])
        yield f"People's own slopes have an SD of {spread} points a year."
    yield "Later scores come only from people who were still followed, with no reoffence."
