"""How scores move over time."""

from collections.abc import Callable, Iterator

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Figure, Finding, Note, table
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.spec import known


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
