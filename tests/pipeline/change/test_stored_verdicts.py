"""Format 2 counted verdicts in a table of their own."""

import zipfile

import pandas as pd
import pytest

from marked import folders
from reassess_reports.store.reading import StoredRun
from support import REFERENCE


@pytest.mark.parametrize("place", ["tables", "restricted/tables"])
def test_they_are_read_as_part_of_the_summary(place, tmp_path):
    with zipfile.ZipFile(REFERENCE / "format-2.zip") as archive:
        archive.extractall(tmp_path)
    (folder,) = folders(tmp_path / "agency" / "study.toml")
    run = StoredRun.open(folder)
    tables = (run.shared if place == "tables" else run.exact)(run.study).tables
    line = tables["change_summary"].query("category == 'improved'").iloc[0]
    stored = pd.read_csv(folder / place / "real_change.csv")
    improved, _, either = (row for _, row in stored[stored["scale"] == line["scale"]].iterrows())
    expected = pd.Series([improved["possible"], improved["people"], either["really_changed"]])
    opened = line[["possible", "reassessed_people", "either_way"]]
    assert [*opened.notna()] == [*expected.notna()]
    assert [*opened.dropna()] == pytest.approx([*expected.dropna()])
    assert line["reassessed_people"] > 0
