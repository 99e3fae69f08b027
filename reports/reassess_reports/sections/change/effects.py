"""The link between change and reoffending."""

from collections.abc import Callable, Iterator

from reassess_reports import wording
from reassess_reports.document import Blocks, Table, fold, table
from reassess_reports.sections.change.page_one_effects import does_change_matter, effect_figure
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.effects import Effect

_AS_DATED = {
    Effect.IMPROVED: "Reliably improved so far",
    Effect.DETERIORATED: "Reliably deteriorated so far",
    Effect.GIVEN_FIRST: "Does reassessment add to the first score? A point of rise",
    Effect.GIVEN_LATEST: "Does the path add to the current score? A point of rise",
    Effect.GIVEN_MEAN: "Does the direction add to the mean score? A point of rise",
    Effect.LATEST: "Does the scale add to the covariates? A point of latest score",
}
_GUARDED = {
    Effect.SHIFT_LAGGED: "A point of shift",
    Effect.SHIFT_AFTER_INTAKE: "A point of shift, without the intake score",
    Effect.SHIFT_AFTER_INTAKE_LAGGED: "A point of shift, without the intake score",
    Effect.SHIFT_BETTER_LAGGED: "A point of shift, among those who got better",
    Effect.SHIFT_WORSE_LAGGED: "A point of shift, among those who got worse",
    Effect.IMPROVED_LAGGED: "Reliably improved so far",
    Effect.DETERIORATED_LAGGED: "Reliably deteriorated so far",
}


def effects(view: View) -> Blocks:
    if not (rows := view.rows("change_effects")):
        return
    yield does_change_matter(view).finding
    if any(row["hr"] for row in rows if row["term"] != Effect.LATEST):
        yield effect_figure(view)
        yield fold("The tests", *_tests(view, rows))


def _tests(view: View, rows: list[Row]) -> Iterator[Table | None]:
    estimates: dict[str, Callable[[Row], object]] = {
        "Given": lambda r: r["given"] or "nothing else",
        "Hazard ratio": lambda r: r["reason"] or wording.interval(r, "hr"),
        "p": lambda r: wording.p_value(r["p"]),
    }
    yield table(
        f"Each model uses the scores dated before each day. {wording.base_rate(view)} These ratios "
        "can be above 1 where nobody changes: two scores measure a person better than one, an "
        "intake score may be less accurate, and a score may reflect an offence not yet on record.",
        [row for row in rows if row["term"] in _AS_DATED],
        {"Term": lambda r: _AS_DATED[r["term"]], **estimates},
    )
    yield table(
        "The stricter tests. A shift is a mean that favours recent scores, less the mean of them "
        "all. Change matters only if it holds at the lag, with and without the intake score.",
        [row for row in rows if row["term"] in _GUARDED],
        {
            "Term": lambda r: _GUARDED[r["term"]],
            "Lag, days": lambda r: r["extra_lag_days"],
            **estimates,
        },
    )
