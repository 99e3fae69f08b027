"""Reads what a run folder holds about some people, and sorts it into a case file for each."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from reassess.risk.scoring.reading import read_model
from reassess_reports.store.reading import StoredRun
from reassess_reports.wording import capitalised
from reassess_schema.model_file import LevelScale, OutcomeModel
from reassess_schema.outputs.change.case_files import Entry, Status
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Type
from reassess_schema.study.sources import PeriodKind

Line = SimpleNamespace
"""A row of a declared table. A blank is None, and a date is a count of days from 1970."""

AWAY = (Status.IN_CUSTODY, Status.AT_LARGE, Status.ELSEWHERE)
ON_CASELOAD = (Status.SUPERVISED, *AWAY)


def written(date: dt.date) -> str:
    return f"{date:%d %b %Y}".lstrip("0").replace(" ", "\u00a0")


def label_of(period: str) -> str:
    return capitalised(period.replace("_", " "))


class Records:
    """The restricted tables' rows about these people. Each table is read when first needed."""

    def __init__(self, run: StoredRun, people: Collection[str]) -> None:
        self.run, self.study, self._people = run, run.study, people
        self._tables: dict[str, tuple[pa.Table, dict[str, tuple[int, int]]]] = {}

    def lines(self, name: str, person_id: str) -> list[Line]:
        if name not in self._tables:
            table = self.run.about(name, self._people).sort_values("person_id", kind="stable")
            heads = table["person_id"].reset_index(drop=True).drop_duplicates()
            extents = zip(heads.index, np.diff([*heads.index, len(table)]), strict=True)
            self._tables[name] = self._plain(name, table), dict(zip(heads, extents, strict=True))
        rows, places = self._tables[name]
        return [Line(**cells) for cells in rows.slice(*places.get(person_id, (0, 0))).to_pylist()]

    def _plain(self, name: str, table: pd.DataFrame) -> pa.Table:
        days = [column for column in table if spec_of(name)[column].type is Type.DAY]
        table = table.assign(**{column: self._counted(table[column]) for column in days})
        return pa.Table.from_pandas(table, preserve_index=False).combine_chunks()

    def _counted(self, days: pd.Series) -> pd.Series:
        if self.study.data.time == "dates":
            return (pd.to_datetime(days) - pd.Timestamp(0).as_unit("s")).dt.days.astype("Int64")
        return pd.to_numeric(days).astype("Int64")

    def day(self, day: int) -> str:
        """As a page writes it."""
        if self.study.data.time != "dates":
            return f"day\u00a0{day}"
        return written(np.datetime64(day, "D").item())

    @cached_property
    def models(self) -> dict[str, OutcomeModel]:
        path = self.run.folder / "restricted" / "model.json"
        return read_model(path).outcomes if path.exists() else {}

    @cached_property
    def levels(self) -> dict[str, LevelScale]:
        return {name: model.levels for name, model in self.models.items() if model.levels}

    @cached_property
    def answers(self) -> dict[tuple[str, str], str]:
        """The run's conclusions about the risk models, by outcome and question."""
        table = self.run.exact_table("conclusions")
        own = table.loc[table["scale"].isna(), ["outcome", "question", "answer"]]
        return {(outcome, question): answer for outcome, question, answer in own.to_numpy()}

    @cached_property
    def has_verdicts(self) -> bool:
        return bool(self.run.exact_table("change_summary")["real_points"].notna().any())

    @cached_property
    def has_whole_record(self) -> bool:
        """An older run kept no event from outside supervision."""
        path = self.run.folder / "restricted" / "timeline.parquet"
        return path.exists() and "dated" in pyarrow.parquet.read_schema(str(path)).names

    @cached_property
    def floors(self) -> set[str]:
        """The scales whose scoring error may be larger, since carry-over was not ruled out."""
        table = self.run.exact_table("measurement")
        return {*table.loc[table["used"].eq(True) & table["floor"].eq(True), "scale"]}

    @cached_property
    def retired(self) -> dict[str, int]:
        """The scales that are no longer used, each with the day from which it was not."""
        table = self.run.exact_table("scores").dropna(subset="retired")
        return dict(zip(table["scale"], self._counted(table["retired"]).tolist(), strict=True))

    @cached_property
    def outcomes(self) -> list[str]:
        """In the study's order, but for those with no risk model, which come last."""
        return sorted(self.study.modelled, key=lambda name: name not in self.levels)


@dataclass(frozen=True)
class CaseFile:
    """One person's latest episode."""

    records: Records
    person_id: str
    start: int
    episode: Line | None
    """None in a run of format 1, which kept no status, events or custody."""
    _read: dict[str, list[Line]] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Records, person_id: str) -> "CaseFile | None":
        episodes = records.lines("episodes", person_id)
        if not (dated := episodes or records.lines("assessments", person_id)):
            return None
        start = max(line.episode_start for line in dated)
        return cls(records, person_id, start, episodes[-1] if episodes else None)

    def lines(self, name: str, **where: object) -> list[Line]:
        if name not in self._read:
            lines = self.records.lines(name, self.person_id)
            self._read[name] = [line for line in lines if line.episode_start == self.start]
        return [line for line in self._read[name] if where.items() <= vars(line).items()]

    def line(self, name: str, **where: object) -> Line | None:
        return next(iter(self.lines(name, **where)), None)

    def entries(self, entry: Entry) -> list[Line]:
        return self.lines("timeline", entry=entry)

    def spells_away(self, status: Status) -> list[Line]:
        """Those that give a person this status while they last."""
        if status is Status.IN_CUSTODY:
            return self.entries(Entry.CUSTODY)
        kind = PeriodKind.ABSCONDED if status is Status.AT_LARGE else PeriodKind.UNOBSERVED
        periods = self.records.study.data.periods
        return [line for line in self.entries(Entry.PERIOD) if periods[line.name].kind is kind]

    @property
    def on_caseload(self) -> bool:
        return self.episode is not None and self.episode.status in ON_CASELOAD
