"""Overrides, the official level against ours, and stepping people down."""

from collections.abc import Iterator
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Blocks, Finding, across, table
from reassess_reports.sections import faults
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Rate, Sign
from reassess_schema.outputs.instrument.questions import InstrumentQuestion as Asked
from reassess_schema.outputs.spec import known

_OVERRIDES: dict[str, str] = {
    Sign.YES: "Overrides add to the calculated level",
    Sign.NO_CLEAR_SIGN: "There is no clear sign that overrides add to the calculated level",
    Sign.CANNOT_TELL: "Too few people were overridden, or reoffended, to say whether overrides add",
}
_MOVED = {"up": Asked.MOVED_UP_IN_GROUP, "down": Asked.MOVED_DOWN_IN_GROUP}
_QUALIFIERS: dict[str, str] = {
    Rate.LOWER: "Past qualifiers reoffended less than everyone else",
    Rate.HIGHER: "Past qualifiers reoffended more than everyone else",
    Rate.NO_CLEAR_DIFFERENCE: "Past qualifiers were not clearly safer than everyone else",
    Rate.CANNOT_TELL: "Too few were followed, or reoffended, to show how past qualifiers did",
}


def overrides(whole: View) -> Blocks:
    if not whole.rows("override_effect"):
        return
    up, down = (whole.row("overrides", column="", direction=way)["share"] for way in _MOVED)
    yield Finding(
        wording.by_outcome(whole, _overrides_add),
        wording.joined(
            f"Of 100 calculated levels, {wording.per_100(up)} were moved up and "
            f"{wording.per_100(down)} down."
            if known(up) and known(down)
            else "How often levels were moved each way is in the staff report only.",
            *_unevenness(whole),
            "People moved up may be watched more closely, which can prevent or uncover offences.",
        ),
    )

    def effect(row: Row) -> str:
        found = whole.of(row).row("override_effect")
        return wording.only_if(row["direction"] == "up", wording.interval(found, "hr"))

    yield table(
        "Reoffending in 100, by each person's first level, beside that of people left at the same "
        "calculated levels. The hazard ratio is over all follow-up: above 1, overrides help.",
        [row for row in whole.rows("override_outcomes", level="") if row["direction"] in _MOVED],
        {
            "Outcome": lambda r: f"{r['outcome']}, within {wording.span(r['horizon_days'])}",
            "Moved": lambda r: r["direction"],
            "People": lambda r: wording.count(r, "people"),
            "Rate": wording.rate,
            "Rate of those not moved": lambda r: wording.per_100(r["rate_left"], 1),
            "Hazard ratio for a level up": effect,
        },
    )

    def moved(figure: tuple[Row, bool]) -> str:
        row, as_ratio = figure
        answer = answer_to(whole, _MOVED[row.direction], subject=row.column, group=row.group)
        return wording.gap(row, answer) if as_ratio else wording.per_100(row["share"])

    yield across(
        f"Ratios compare with everyone else at the same calculated level. {wording.GAPS}",
        [(row, ratio) for row in whole.rows("overrides") if row.column for ratio in (False, True)],
        ("Office or group", lambda figure: wording.group(figure[0])),
        lambda figure: f"Moved {figure[0].direction}, {'ratio' if figure[1] else 'in 100'}",
        moved,
    )


def _overrides_add(view: View) -> str:
    if answer_to(view, Asked.OVERRIDES_MISLEAD) == Sign.YES:
        return faults.ADVERSE[Asked.OVERRIDES_MISLEAD][Sign.YES]
    if found := conclusion(view, Asked.OVERRIDES_ADD):
        return _OVERRIDES[found.answer]
    return "Whether overrides add is in the staff report only"


def _unevenness(whole: View) -> Iterator[str]:
    told = [found for question in _MOVED.values() for found in conclusions(whole, question)]
    if uneven := faults.adverse(whole, _MOVED.values()):
        yield faults.in_brief(whole, uneven)
    elif any(found.answer != Rate.CANNOT_TELL for found in told):
        yield "Where it can be judged, no office or group was clearly moved more often than others."
    asked = sum(bool(row["column"]) for row in whole.rows("overrides"))
    if not whole.exact and (not told or len(told) < asked):
        yield "Some results by office or group may be in the staff report only."


def _qualifiers(view: View) -> str:
    found = conclusion(view, Asked.STEP_DOWN_RATE)
    return (
        _QUALIFIERS[found.answer]
        if found
        else "How past qualifiers did is in the staff report only"
    )


def crossed(whole: View) -> Blocks:
    view = whole.lead.of_outcome
    rows = view.rows("levels_crossed")
    if not any(row.has("rate") for row in rows):
        return
    ours = {row["level"]: at for at, row in enumerate(view.rows("risk_levels"))}
    theirs = [*dict.fromkeys(row["level"] for row in rows)]
    crossing = across(
        f"Reoffended (“{view.outcome}”) within {wording.span(rows[0]['horizon_days'])}, in 100, "
        "with 95% intervals. Each person counts at their first official level. Rates that rise "
        "along a row show what the official level misses.",
        sorted(rows, key=lambda row: ours.get(row["local_level"], len(ours))),
        ("Official level", lambda r: str(r["level"])),
        lambda r: wording.local_level(r["local_level"]) if r["local_level"] else "No score",
        _rate_and_counts,
    )
    if crossing:
        yield replace(crossing, rows=sorted(crossing.rows, key=lambda row: theirs.index(row[0])))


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
            wording.by_outcome(view, _qualifiers),
        ),
        f"The rule is {level} or below, no reoffence, and {view.study.step_down.clean_days} days "
        "running with no violation, custody, absconding or time unobserved. These rates are under "
        "present supervision. They do not show what would happen with less of it.",
    )
    yield across(
        f"Reoffended within {wording.span(met.horizon_days)}, in 100, with 95% intervals. Everyone "
        "else had been supervised as long, with no reoffence on record, and did not meet the rule.",
        [row for row in view.rows("step_down") if row["people"] != 0],
        ("Outcome", lambda r: str(r["outcome"])),
        lambda r: "Qualified" if r["qualified"] else "Everyone else",
        _rate_and_counts,
    )


def _rate_and_counts(row: Row) -> str:
    if row.has("people") and not row.has("rate"):
        return f"{wording.count(row, 'people')} people"
    counts = f": {wording.count(row, 'reoffended')} of {wording.count(row, 'people')}"
    return wording.rate(row) + wording.only_if(row.has("reoffended", "people"), counts)
