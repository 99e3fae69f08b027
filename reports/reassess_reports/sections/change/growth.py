"""How scores move over time."""

from collections.abc import Iterator

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Finding, Note
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.spec import known


def scores_over_time(view: View) -> Blocks:
    for best in conclusions(view, ChangeQuestion.BEST_GROWTH_MODEL):
        if (model := view.row("growth", model=best.answer)).has("change_a_year"):
            headline, *detail = _growth(model)
            yield Finding(headline, " ".join(detail))
    yield from map(Note, view.notes(Topic.GROWTH))


def _growth(model: Row) -> Iterator[str]:
    yield f"Scores changed by {wording.interval(model, 'change_a_year')} points a year on average."
    if known(model["slope_sd"]):
        spread = wording.number(model["slope_sd"])
        yield f"People's own slopes have an SD of {spread} points a year."
    yield "Later scores come only from people who were still followed, with no reoffence."
