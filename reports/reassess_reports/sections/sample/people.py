"""Who the people are."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Table, fold
from reassess_reports.view import Row, View
from reassess_schema.outputs.sample.people import Characteristic, Subsample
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
