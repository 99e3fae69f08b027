"""The link between change and reoffending."""

from collections.abc import Mapping

from reassess_reports import wording
from reassess_reports.document import Blocks, Table, fold, table
from reassess_reports.sections.change.page_one_effects import TRUE_EFFECTS, does_change_matter
from reassess_reports.view import View
from reassess_schema.outputs.change.effects import Effect

_AS_RECORDED = {
    Effect.IMPROVED: "Reliably improved so far",
    Effect.DETERIORATED: "Reliably deteriorated so far",
    Effect.GIVEN_FIRST: "Does reassessment add to the first score? A point of rise",
    Effect.GIVEN_LATEST: "Does the path add to the current score? A point of rise",
    Effect.GIVEN_MEAN: "Does the direction add to the mean score? A point of rise",
    Effect.LATEST: "Does the scale add to the covariates? A point of latest score",
}
_TRUE = (
    "For a point of true score. A shift is a mean that favours recent scores, less the mean of "
    "them all. Later scores show how much of it is true."
)
_CUSTOMARY = (
    "The customary tests, which do not decide the answer. They can find a link where nobody "
    "changes: two scores measure a person better than one, an intake score may be less accurate, "
    "and a score may reflect an offence not yet on record."
)


def effects(view: View) -> Blocks:
    if not view.rows("change_effects"):
        return
    answer = does_change_matter(view)
    yield answer.finding
    yield answer.figure
    yield fold(
        "The tests",
        _tests(view, _TRUE, TRUE_EFFECTS),
        _tests(view, _CUSTOMARY, _AS_RECORDED) if view.study.analysis.details else None,
    )


def _tests(view: View, caption: str, names: Mapping[Effect, str]) -> Table | None:
    rows = [row for row in view.rows("change_effects") if row["term"] in names]
    return table(
        f"{caption} {wording.base_rate(view)}",
        rows if any(row["hr"] for row in rows) else [],
        {
            "Term": lambda r: names[r["term"]],
            "Given": lambda r: r["given"] or "nothing else",
            "Hazard ratio": lambda r: r["reason"] or wording.interval(r, "hr"),
            "p": lambda r: wording.p_value(r["p"]),
        },
    )
