"""Records written out by hand, and a run of them, that the tests of pages share."""

from functools import cache
from unittest.mock import DEFAULT, patch

import pandas as pd

import reassess
from reassess.simulate import World, simulate
from reassess_reports.pages import Pages
from reassess_reports.run_folder import write_run
from reassess_reports.store.clearance import unshared
from reporting import visible_text
from support import one_outcome

ITEMS = [f"item{n}" for n in range(1, 14)]
AWKWARD = '<script>x</script>/..\\CON: "A"'
SCALE = "=<b>strengths"
ORDERS = [
    ("died", "2021-01-04", "2023-05-06", "Ames"),
    ("held", "2023-01-02", None, "Ames"),
    ("left", "2020-02-03", "2020-08-03", "Ames"),
    ("left", "2022-02-01", "2024-02-01", "Ames"),
    ("revoked", "2022-02-01", "2023-03-10", "Ames"),
    ("once", "2023-06-01", None, "Ames"),
    ("worse", "2022-01-03", None, "Ames"),
    ("faulty", "2024-06-03", None, None),
    ("=<i>new", "2024-12-02", None, AWKWARD),
]
FORMS = {
    "died": {"2021-01-10": 22, "2021-07-10": 14, "2022-01-10": 4},
    "held": {"2023-01-09": 10, "2024-07-01": 10},
    "left": {"2020-02-10": 20, "2022-02-08": 6},
    "once": {"2023-06-08": 9},
    "worse": {"2022-01-10": 3, "2023-01-10": 2, "2024-12-01": 24},
    "faulty": {"2024-06-10": 5},
}
EVENTS = [
    ("died", "2022-03-01", "violent"),
    ("died", "2022-03-01", "general"),
    ("died", "2022-11-15", "general"),
    ("died", "2023-05-06", "death"),
    ("held", "2024-11-10", "violent"),
    ("left", "2019-09-09", "general"),
    ("left", "2020-05-05", "general"),
    ("left", "2021-06-01", "violent"),
    ("left", "2024-04-04", "general"),
    ("once", "2024-12-20", "curfew"),
    ("worse", "2023-06-06", "general"),
    ("worse", "2024-02-02", "curfew"),
    ("faulty", "soon", "general"),
]
CUSTODY = [
    ("held", "2024-11-04", "2025-06-01"),
    ("revoked", "2023-03-01", "2023-09-01"),
    ("left", "2021-06-02", "2022-01-05"),
]


def records():
    """A synthetic agency of 300, which gives the models, with the people above added."""
    agency = simulate(300, World(items=True))
    frames, study = dict(agency.frames), one_outcome(agency, bootstrap=0, folds=2, groups=[])
    people = frames["people"]
    people = people.assign(officer=[f"Officer {n % 9}" for n in range(len(people))], office="North")
    orders = pd.DataFrame(ORDERS, columns=["person_id", "start", "end", "officer"])
    forms = [
        {"person_id": who, "date": day, "total": total}
        | {item: min(max(total - 2 * at, 0), 2) for at, item in enumerate(ITEMS)}
        for who, own in FORMS.items()
        for day, total in own.items()
    ]
    added = {
        "people": orders.assign(office="South", static=3),
        "assessments": pd.DataFrame(forms),
        "events": pd.DataFrame(EVENTS, columns=["person_id", "date", "type"]),
        "custody": pd.DataFrame(CUSTODY, columns=["person_id", "start", "end"]),
    }
    for name, table in (frames | {"people": people}).items():
        dates = table.select_dtypes("datetime")
        table = table.assign(**{column: dates[column].dt.strftime("%F") for column in dates})
        frames[name] = pd.concat([table, added[name]], ignore_index=True)
    frames["assessments"]["strengths"] = 26 - frames["assessments"]["total"]
    spells = [("worse", "2022-03-01", "2022-09-01"), ("worse", "2024-10-01", None)]
    frames["periods"] = {"programme": pd.DataFrame(spells, columns=["person_id", "start", "end"])}
    study["data"]["periods"] = {"programme": {}}
    study["scales"][SCALE] = {"column": "strengths", "min": 0, "max": 26}
    study["scales"][SCALE] |= {"higher_is_riskier": False, "expires_days": 150}
    study["analysis"] |= {"rules": ["mean2"], "competing": ["death"], "lag_days": 60}
    return study, frames


def run_of(folder, study, frames, only=("models", "change", "accuracy")):
    """Without the reports, which take far longer to draw than all of these pages."""
    blank = {"build_report": lambda *_, **__: unshared(""), "_write_report": DEFAULT}
    with patch.multiple("reassess_reports.run_folder", **blank):
        write_run(reassess.analyse(study, only=only, **frames), folder)
    return Pages.open(folder)


@cache
def written_pages(base):
    """One run serves every module that asks with the same temporary folder."""
    return run_of(base / "pages-run", *records())


def words(html):
    return " ".join(visible_text(html).split())


def stored(pages, name):
    return pd.read_csv(pages.run.folder / "restricted" / f"{name}.csv")
