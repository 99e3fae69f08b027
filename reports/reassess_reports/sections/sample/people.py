"""Who the people are."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.sample.people import Characteristic, Subsample
from reassess_schema.outputs.spec import known

_LINES = {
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
    yield table(
        "People (%), or mean (SD), with n those who have a value. Columns and first scores are "
        "from a person's first episode. The workbook splits this by who reoffended.",
        [
            row
            for row in shared.rows("sample", subsample=Subsample.EVERYONE)
            if row["characteristic"] in _LINES
            if known(row["category"]) or row["characteristic"] != Characteristic.CATEGORY
        ],
        {"Characteristic": _line, "Everyone": _cell},
    )


def _line(row: Row) -> str:
    return _LINES[row["characteristic"]].format(name=row["name"], category=row["category"])


def _cell(row: Row) -> str:
    people = wording.count(row, "people")
    if row["characteristic"] in (Characteristic.CATEGORY, Characteristic.PERIOD):
        share = row["share"]
        return f"{people} ({wording.per_100(share)}%)" if known(share) else wording.number(share)
    if not known(row["mean"]):
        return wording.number(row["mean"])
    summary = f"{wording.number(row['mean'], 1)} ({wording.number(row['sd'], 1)})"
    may_lack = row["characteristic"] in (Characteristic.NUMBER, Characteristic.FIRST_SCORE)
    return summary + wording.only_if(may_lack, f", n\u00a0=\u00a0{people}")
