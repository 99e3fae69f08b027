"""One agency, saved in every format and shape, gives the same tables to the last digit."""

import csv
from functools import partial

import pandas as pd
import pyreadstat
import pytest
import xlwt

from exports import ITEMS, agency, answers, clean, contents
from reassess.ingest.load import load
from reassess_schema.study import parse_study
from support import REFERENCE


def as_dates(export):
    return export.change_cells("datetime", lambda days: days.dt.date)


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet, date = book.add_sheet("Data"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for i, row in enumerate([frame.columns, *frame.astype(object).to_numpy()]):
        for j, cell in enumerate(row):
            if not pd.isna(cell):
                sheet.write(i, j, cell, *[date] * isinstance(cell, pd.Timestamp))
    book.save(path)


def workbook(export):
    with pd.ExcelWriter(export.folder / "all.xlsx") as book:
        for table, frame in export.frames.items():
            frame.to_excel(book, sheet_name=table.title(), index=False, startrow=3, startcol=1)
            book.sheets[table.title()].write(0, 0, "Extracted for research")
            export.data[table] = {"path": "all.xlsx", "sheet": table}


def labelled(export, write, suffix):
    """Categories as codes with value labels."""

    def save(frame, path):
        labels = {}
        for name in {"region", "type"} & {*frame}:
            codes, names = pd.factorize(frame[name])
            frame[name], labels[name] = codes + 1, dict(enumerate(names, 1))
        write(frame, path, variable_value_labels=labels)

    as_dates(export).save(save, suffix)


def spss_and_csv(export):
    """Ids are 123.0 in one file and 123 in the others."""
    as_dates(export).save_csv()
    pyreadstat.write_sav(export.frames["people"], export.folder / "people.sav")
    export.data["people"] = "people.sav"


def renamed(export):
    names = {"person_id": "Client No", "start": "Opened", "end": "Closed", "date": "When"}
    for table, frame in export.frames.items():
        export.data[table] = {"columns": {k: v for k, v in names.items() if k in frame}}
        frame.columns = [names.get(name, name).upper().replace(" ", "_") for name in frame]
    export.save_csv()


def widen(export):
    long = export.frames["assessments"][["person_id", "date", "total", "rater"]]
    wide = long.assign(wave=long.groupby("person_id").cumcount() + 1)
    wide = wide.pivot(index="person_id", columns="wave")
    wide.columns = [f"{name}_{wave}" for name, wave in wide.columns]
    export.frames["assessments"] = wide.reset_index()
    export.data["assessments"] = {"wide": True}
    return export


def outcome_columns(export):
    people, events = export.frames["people"], export.frames.pop("events")
    export.data["event_columns"] = {}
    for kind, rows in events.groupby("type"):
        first = people["person_id"].map(rows.groupby("person_id")["date"].min())
        people[f"{kind}_date"], people[kind] = first, first.notna().map({True: "Y", False: "N"})
        export.data["event_columns"][kind] = {"date": f"{kind}_date", "flag": kind}
    return export


def flat(export):
    frames = outcome_columns(export).frames
    frames["people"] = frames["people"].merge(frames.pop("assessments"), how="left")
    export.save_csv().data.setdefault("assessments", {})["path"] = "people.csv"


def flat_with_custody(export):
    custody = export.frames.pop("custody").rename(columns={"start": "in", "end": "out"})
    export.frames["people"] = export.frames["people"].merge(custody, how="left")
    export.data["custody"] = {"path": "people.csv", "columns": {"start": "in", "end": "out"}}
    flat(export)


def instruments(export):
    own = export.frames["assessments"].assign(instrument="STABLE-2007")
    export.frames["assessments"] = pd.concat([own.assign(instrument="LSI-R", total=40), own])
    export.settings["scales"]["stable"]["instrument"] = "stable-2007"
    export.save_csv()


def open_cases(export, end):
    people = export.frames["people"]
    still_open = people["end"] == pd.Timestamp(export.data["extract_date"])
    assert still_open.sum() > 20
    people["end"] = people["end"].astype(str).mask(still_open, end)
    export.save_csv()


def missing_codes(export):
    own = export.frames["assessments"]
    export.frames["assessments"] = pd.concat([own, own[::3].assign(total=-1), own.assign(total=99)])
    export.data["missing"] = [99]
    export.data["assessments"] = {"missing_in": {"total": [-1]}}
    export.save_csv()


def items(export):
    del export.frames["assessments"]["total"]
    scale = {"preset": "STABLE-2007", "items": ITEMS, "reliability": 0.85}
    export.save_csv().settings["scales"]["stable"] = scale


FORMS = {
    "csv": lambda e: e.save_csv(),
    "tsv": lambda e: e.save(partial(pd.DataFrame.to_csv, sep="\t", index=False), ".tsv"),
    "xlsx": workbook,
    "xls": lambda e: e.save(write_xls, ".xls"),
    "sav": partial(labelled, write=pyreadstat.write_sav, suffix=".sav"),
    "dta": partial(labelled, write=pyreadstat.write_dta, suffix=".dta"),
    "xpt": lambda e: as_dates(e).save(pyreadstat.write_xport, ".xpt"),
    "parquet": lambda e: e.save(pd.DataFrame.to_parquet, ".parquet"),
    "sav with csv": spss_and_csv,
    "other headers": renamed,
    "wide": lambda e: widen(e).save_csv(),
    "outcome columns": lambda e: outcome_columns(e).save_csv(),
    "flat": flat,
    "flat with custody": flat_with_custody,
    "flat and wide": lambda e: flat(widen(e)),
    "instrument column": instruments,
    "blank ends": partial(open_cases, end=""),
    "placeholder ends": partial(open_cases, end="9999-12-31"),
    "planned ends": partial(open_cases, end="2090-06-30"),
    "missing codes": missing_codes,
    "items": items,
}
ANALYSED = {"csv", "outcome columns", "flat", "flat with custody", "flat and wide", "items"}
"""These are analysed. The rest must give the very cohort of the first, so they need not be."""


@pytest.mark.parametrize("form", FORMS)
def test_every_format_and_shape_gives_the_same_tables(form, tmp_path):
    export = agency(tmp_path)
    FORMS[form](export)
    if form in ANALYSED:
        assert answers(export.study) == clean()[0]
    else:
        assert contents(load(export.study))[0] == clean()[1][0]


def test_a_sas_data_set_gives_the_same_tables_as_its_csv():
    def from_file(name):
        data = {"people": name, "assessments": {"path": name, "wide": True}}
        settings = agency(REFERENCE).settings | {
            "data": data | {"event_columns": {"general": {"date": "offence"}}},
            "analysis": {"rules": ["first", "latest"]},
        }
        return answers(parse_study(settings, REFERENCE))

    assert from_file("sas_flat.sas7bdat") == from_file("sas_flat.csv")


def rewritten(change, **options):
    def save(export):
        export.save(
            lambda frame, path: path.write_text(
                change(frame.to_csv(index=False, lineterminator="\n", **options)), encoding="utf-8"
            ),
            ".csv",
        )

    return save


def saved(**options):
    return lambda export: export.save_csv(**options)


def changed(kind, change):
    return lambda export: export.change_cells(kind, change).save_csv()


SPELLINGS = {
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "bars": saved(sep="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    **{name: saved(encoding=name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "CRLF": saved(lineterminator="\r\n"),
    "CR": saved(lineterminator="\r"),
    "title rows": rewritten(lambda text: f"Caseload, all offices\n\nRun by: research\n{text}"),
    "Excel's sep line": rewritten(lambda text: f"sep=;\n{text}", sep=";"),
    "empty rows": rewritten(lambda text: text.replace("\n", "\n\n,,\n")),
    "empty columns": rewritten(
        lambda text: ";" + text.rstrip().replace("\n", ";;\n;") + ";;\n", sep=";"
    ),
    "no last newline": rewritten(str.rstrip),
    "stray spaces": rewritten(lambda text: text.replace(";", " ;\xa0"), sep=";"),
    "spaces around quotes": rewritten(
        lambda text: text.replace(";", " ; "), sep=";", quoting=csv.QUOTE_ALL
    ),
    "letter case": changed(object, lambda text: text.mask(text.index % 3 == 0, text.str.upper())),
    "whole numbers with .0": changed("integer", lambda numbers: numbers.astype(float)),
    "Excel serials": changed("datetime", lambda d: (d - pd.Timestamp("1899-12-30")).dt.days + 0.75),
    **{
        pattern: saved(date_format=pattern)
        for pattern in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y", "%Y%m%d", "%d%m%Y", "%d/%m/%y"),
            *("%m/%d/%Y 11:59 PM", "%Y-%m-%dT23:30:00-08:00", "%d%b%Y:00:00:00"),
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_cohort_and_ledger(spelling, tmp_path):
    export = agency(tmp_path)
    SPELLINGS[spelling](export)
    assert contents(load(export.study)) == clean()[1]
