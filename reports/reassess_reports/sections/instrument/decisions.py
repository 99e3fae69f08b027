"""Overrides, the official level against ours, and stepping people down."""

from collections.abc import Callable
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Finding, Table, fold, table
from reassess_reports.sections.instrument import words
from reassess_reports.sections.instrument.words import rate_and_counts
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion as Asked
from reassess_schema.outputs.spec import known

_QUALIFIERS: dict[str, str] = {
    Rate.LOWER: "Past qualifiers reoffended less than everyone else",
    Rate.HIGHER: "Past qualifiers reoffended more than everyone else",
    Rate.NO_CLEAR_DIFFERENCE: "Past qualifiers were not clearly safer than everyone else",
    Rate.CANNOT_TELL: "Too few were followed, or reoffended, to show how past qualifiers did",
}


def overrides(view: View) -> Blocks:
    if not (effects := view.rows("override_effect")):
        return
    up, down = (view.row("overrides", column="", direction=way)["share"] for way in ("up", "down"))
    yield Finding(
        _by_outcome(view, words.overrides_add),
        wording.joined(
            f"Of 100 calculated levels, {wording.per_100(up)} were moved up and "
            f"{wording.per_100(down)} down."
            if known(up) and known(down)
            else "How often levels were moved each way is in the staff report only.",
            *words.uneven(view),
            words.uneven_doubts(view),
            "People moved up may be watched more closely, which can prevent or uncover offences.",
        ),
    )
    fared = [row for row in view.rows("override_outcomes") if row.has("rate") or not row.level]
    columns: dict[str, Callable[[Row], object]] = {
        "Override": lambda r: r["direction"],
        "People": lambda r: wording.count(r, "people"),
        "Reoffended": lambda r: wording.count(r, "reoffended"),
        "Rate": words.rate,
    }
    yield table(
        "Reoffending in 100, with 95% intervals, by each person's first level. The last column is "
        "for people who were left at the same calculated levels.",
        [row for row in fared if not row.level],
        {
            "Outcome": _within,
            **columns,
            "Rate of those not moved": lambda r: wording.per_100(r["rate_left"], 1),
        },
    )
    yield table(
        "Over all follow-up, with 95% intervals. A ratio above 1 means that overrides help.",
        effects,
        {
            "Outcome": lambda r: r["outcome"],
            "Hazard ratio for a level up": lambda r: wording.interval(r, "hr"),
        },
    )

    def moved(way: str, figure: str, row: Row) -> str:
        own = view.row("overrides", column=row["column"], group=row["group"], direction=way)
        question = Asked.MOVED_UP_IN_GROUP if way == "up" else Asked.MOVED_DOWN_IN_GROUP
        return (
            words.gap(view, question, own) if figure == "ratio" else wording.per_100(own["share"])
        )

    yield fold(
        "Who is overridden, and how they did",
        table(
            f"Ratios compare with everyone else at the same calculated level. {words.SEVERAL}",
            [row for row in view.rows("overrides", direction="up") if row["column"]],
            {
                "Office or group": words.group,
                "Assessments": lambda r: wording.count(r, "assessments"),
                **{
                    f"Moved {way}, {figure}": partial(moved, way, figure)
                    for way in ("up", "down")
                    for figure in ("in 100", "ratio")
                },
            },
        ),
        table(
            "Rates are in 100, with 95% intervals. Each person counts at their first level.",
            [row for row in fared if row.level],
            {"Outcome": _within, "Calculated level": lambda r: r["level"], **columns},
        ),
    )


def _qualifiers(view: View) -> str:
    found = conclusion(view, Asked.STEP_DOWN_RATE)
    return (
        _QUALIFIERS[found.answer]
        if found
        else "How past qualifiers did is in the staff report only"
    )


def _by_outcome(view: View, say: Callable[[View], str]) -> str:
    """A sentence for each different answer, which names its outcomes if there are several."""
    said: dict[str, list[str]] = {}
    for each in view.by_outcome():
        said.setdefault(say(each), []).append(each.outcome)
    return " ".join(
        text + wording.only_if(len(said) > 1, f" (outcome {wording.quoted(outcomes)})") + "."
        for text, outcomes in said.items()
    )


def _within(row: Row) -> str:
    return f"{row['outcome']}, within {wording.span(row['horizon_days'])}"


def crossed(view: View) -> Blocks:
    rows = view.rows("levels_crossed")
    if not any(row.has("rate") for row in rows):
        return
    order = [*(row["level"] for row in view.rows("risk_levels")), ""]
    cells = {(row["level"], row["local_level"] or ""): rate_and_counts(row) for row in rows}
    ours = [name for name in order if any(name == local for _, local in cells)]
    yield Table(
        f"Reoffended within {wording.span(rows[0]['horizon_days'])}, in 100, with 95% intervals. "
        "Each person counts at their first official level. Local levels are from models that did "
        "not see them. Rates that rise along a row show what the official level misses.",
        ["Official level", *(wording.local_level(name) if name else "No score" for name in ours)],
        [
            [
                level,
                *(
                    cells.get((level, name), wording.NONE if view.exact else "hidden")
                    for name in ours
                ),
            ]
            for level in dict.fromkeys(level for level, _ in cells)
        ],
    )


def step_down(view: View) -> Blocks:
    if not (met := view.row("step_down", qualified=True)):
        return
    level = (
        wording.local_level(met.level) if met.basis == "local" else f"official level {met.level}"
    )
    today = "" if met.today is None else f"{wording.people(view, met.today)} would qualify today."
    yield Finding(
        wording.joined(
            wording.capitalised(today),
            _by_outcome(view, _qualifiers),
        ),
        f"The rule is {level} or lower, no reoffence, and {view.study.step_down.clean_days} days "
        "running with no violation, custody, absconding or time unobserved. These rates are under "
        "present supervision. They do not show what would happen with less of it.",
    )
    yield table(
        f"Reoffended within {wording.span(met.horizon_days)}, in 100, with 95% intervals. Everyone "
        "else had been supervised as long, with no reoffence on record, and did not meet the rule.",
        view.rows("step_down"),
        {
            "Outcome": lambda r: r["outcome"],
            "Who": lambda r: "Qualified" if r["qualified"] else "Everyone else",
            "People": lambda r: wording.count(r, "people"),
            "Reoffended": lambda r: wording.count(r, "reoffended"),
            "In 100": words.rate,
        },
    )
