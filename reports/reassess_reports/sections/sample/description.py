"""Who the people are, and how many of them reoffend over time."""

from collections.abc import Callable

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Table, fold, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.sample.description import Characteristic, Subsample
from reassess_schema.outputs.spec import known

_LINES = {
    Characteristic.PEOPLE: "People",
    Characteristic.EPISODES: "Episodes",
    Characteristic.YEARS: "Years followed",
    Characteristic.NUMBER: "{name}",
    Characteristic.CATEGORY: "{name}: {category}",
    Characteristic.FIRST_SCORE: "First {name} score",
    Characteristic.ASSESSMENTS: "Assessments on {name}",
    Characteristic.PERIOD: "Any time in {name}",
}


def the_sample(shared: View) -> Blocks:
    everyone = shared.row("sample", characteristic=Characteristic.EPISODES)
    if not everyone.has("people", "episodes"):
        return
    said = wording.people(shared, everyone["people"])
    if everyone["episodes"] > everyone["people"]:
        said += f", with {wording.about(shared, everyone['episodes'])} periods of supervision"
    yield Finding(wording.sentence(said), "That is everyone in the records, assessed or not.")
    for name in shared.study.modelled or [""]:
        title = "The sample" + wording.only_if(name, f", by the outcome “{name}”")
        yield fold(title, _sample_table(shared, name))


def _sample_table(shared: View, outcome: str) -> Table:
    columns = {"Everyone": shared.rows("sample", subsample=Subsample.EVERYONE)}
    for title, who in (("Reoffended", Subsample.REOFFENDED), ("Did not", Subsample.DID_NOT)):
        if rows := shared.rows("sample", outcome=outcome, subsample=who):
            columns[title] = rows
    cells = [{_key(row): _cell(row) for row in rows} for rows in columns.values()]
    lines = [
        [_LINES[row["characteristic"]].format(name=row["name"], category=row["category"])]
        + [column.get(_key(row), wording.NONE) for column in cells]
        for row in columns["Everyone"]
        if known(row["category"]) or row["characteristic"] != Characteristic.CATEGORY
    ]
    return Table(
        "People (%), or mean (SD), with n those who have a value. Columns and first scores are "
        "from a person's first episode. A reoffence can cut short the time for assessments and "
        "programmes, so those rows show no effect of either. An event on the day of starting, or "
        "late in custody, is not counted here. A dash is none or too few to show.",
        ["Characteristic", *columns],
        lines,
    )


def _key(row: Row) -> tuple[object, ...]:
    return row["characteristic"], row["name"], row["category"] or ""


def _cell(row: Row) -> str:
    people = wording.count(row, "people")
    match row["characteristic"]:
        case Characteristic.PEOPLE:
            return people
        case Characteristic.EPISODES:
            return wording.count(row, "episodes")
        case Characteristic.CATEGORY | Characteristic.PERIOD:
            share = row["share"]
            return (
                f"{people} ({wording.per_100(share)}%)" if known(share) else wording.number(share)
            )
    if not known(row["mean"]):
        return wording.number(row["mean"])
    summary = f"{wording.number(row['mean'], 1)} ({wording.number(row['sd'], 1)})"
    may_lack = row["characteristic"] in (Characteristic.NUMBER, Characteristic.FIRST_SCORE)
    return summary + wording.only_if(may_lack, f", n\u00a0=\u00a0{people}")


def over_time(shared: View) -> Blocks:
    rows = shared.rows("cumulative_reoffending")
    if not rows:
        return
    yield Finding(
        _how_many(shared),
        "That is from each person's first start, assessed or not. It allows for follow-up that "
        "ended early, and omits any recent months whose offences are not yet on record.",
    )
    years = {_years(row): row["horizon_days"] for row in rows}
    yield table(
        "In 100, with 95% intervals. Years that too few were followed to are left out.",
        list({row["outcome"]: row for row in rows}.values()),
        {"Outcome": lambda r: r["outcome"]}
        | {f"By year {year}": _reoffended_by(shared, days) for year, days in years.items()},
    )
    yield fold(
        "The counts, and how well each scale's first score ranks people",
        table(
            "Competing events, such as death, count as no reoffence.",
            rows,
            {
                "Outcome": lambda r: r["outcome"],
                "Years": _years,
                "People who had reoffended": lambda r: wording.count(r, "events"),
                "Still at risk": lambda r: wording.count(r, "at_risk"),
            },
        ),
        table(
            "The score alone, with years counted from that score. An AUC of 0.5 is chance. Scales "
            "are scored for different people, so their AUCs are not a head-to-head test.",
            shared.rows("first_score_auc"),
            {
                "Outcome, scale": lambda r: f"{r['outcome']}, {r['scale']}",
                "Years": _years,
                "AUC (95% interval)": lambda r: wording.interval(r, "auc"),
                "People": lambda r: wording.count(r, "people"),
                "Who reoffended": lambda r: wording.count(r, "events"),
            },
        ),
        table(
            "Who the AUCs leave out: people with no score on any day at risk. An event on "
            "the day of starting, or late in custody, is not counted here.",
            [row for row in shared.rows("unscored") if row["people"] != 0],
            {
                "Outcome, scale": lambda r: f"{r['outcome']}, {r['scale']}",
                "People": lambda r: wording.count(r, "people"),
                "Who reoffended": lambda r: wording.count(r, "events"),
            },
        ),
    )


def _reoffended_by(shared: View, days: int) -> Callable[[Row], str]:
    def cell(row: Row) -> str:
        own = shared.row("cumulative_reoffending", outcome=row["outcome"], horizon_days=days)
        return wording.interval(own, "reoffended", 1, 100)

    return cell


def _years(row: Row) -> str:
    return f"{row['horizon_days'] / 365:.0f}"


def _how_many(shared: View) -> str:
    outcome = shared.lead.outcome
    rows = shared.rows("cumulative_reoffending", outcome=outcome)
    shown = [row for row in rows if known(row["reoffended"])]
    said = [
        f"{wording.in_100(row['reoffended'])} within {wording.span(row['horizon_days'])}"
        for row in (*shown[:1], *shown[1:][-1:])
    ]
    return (
        f"Reoffending (“{outcome}”) was {wording.listed(said)}."
        if said
        else wording.no_answer(shared)
    )
