"""A small study whose ids, rater names and bad cells carry a marker, and the search for it."""

import base64
import io
import re
import zipfile

import pandas as pd

from reassess.simulate import simulate

MARKER = "ZQMARK"
STAGES = (
    "read the data",
    "estimate rater noise",
    "count who is at risk",
    "fit and compare the rules",
    "check the models",
    "tell change from noise",
    "relate change to reoffending",
    "give each person one risk",
    "write the reports",
)
_STUDY = """\
[data]
people = "people.csv"
assessments = "assessments.csv"
events = "events.csv"
custody = "custody.csv"
extract_date = 2024-12-31

[scales.stable]
column = "total"
min = 0
max = 26

[outcomes]
any = ["sexual", "violent", "general"]

[analysis]
covariates = ["static"]
rules = ["first", "latest"]
bootstrap = 5
folds = 2

[schedule]
"""


def marked_study(folder, **schedule):
    folder.mkdir(parents=True)
    for name, frame in simulate(300).frames.items():
        table = frame.assign(person_id=f"{MARKER}-" + frame["person_id"])
        if name == "assessments":
            table = table.assign(rater=f"{MARKER} " + table["rater"]).astype({"total": object})
            table.loc[::200, "total"] = f"{MARKER} cell"
        table.to_csv(folder / f"{name}.csv", index=False)
    lines = (f"{key} = {value!r}\n" for key, value in ({"settle_seconds": 0} | schedule).items())
    (folder / "study.toml").write_text(_STUDY + "".join(lines))
    return folder / "study.toml"


def edit(study, table, change):
    path = study.with_name(f"{table}.csv")
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)


def spoil(study):
    """Too many unreadable scores for a run to go ahead."""

    def spoilt(table):
        table.loc[::3, "total"] = f"{MARKER} cell"
        return table

    edit(study, "assessments", spoilt)


def holds_marker(content):
    if MARKER.lower().encode() in content.lower():
        return True
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return any(holds_marker(archive.read(name)) for name in archive.namelist())
    embedded = re.findall(rb";base64,((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/=]{4})?)", content)
    return any(holds_marker(base64.b64decode(text)) for text in embedded)


def with_marker(paths):
    found = []
    for path in paths:
        try:
            content = path.read_bytes()
        except (IsADirectoryError, FileNotFoundError):  # a live server's drafts come and go
            continue
        if holds_marker(content):
            found.append(path)
    return found


def shareable(run):
    return [path for path in run.rglob("*") if "restricted" not in path.relative_to(run).parts]


def contents(folder, pattern="*"):
    files = (path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def tables(run):
    found = contents(run, "*.csv")
    assert "tables/models.csv" in found
    return found


def folders(study):
    """The run folders in view."""
    return sorted(path for path in study.with_name("runs").glob("[!.]*") if path.is_dir())


def pointed_at(study):
    runs = study.with_name("runs")
    return runs / (runs / "latest.txt").read_text().strip()
