"""A run folder's pages, each as one HTML document that needs no network and no script."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import pandas as pd

from reassess.cohort import NOT_RECORDED
from reassess.ingest.values.ids import as_registered
from reassess.risk.scoring.reading import read_model
from reassess_reports.pages import risk, scores, status
from reassess_reports.pages.caseload import Caseload, Group, content
from reassess_reports.pages.chart import chart
from reassess_reports.pages.records import ON_CASELOAD, CaseFile, Records, written
from reassess_reports.render.charts.canvas import WIDTH
from reassess_reports.render.templating import templates
from reassess_reports.store.files import printable
from reassess_reports.store.reading import StoredRun
from reassess_schema.approval import Approval
from reassess_schema.errors import InputError
from reassess_schema.outputs.change.case_files import Status
from reassess_schema.parts import Part
from reassess_schema.run_kinds import RunKind
from reassess_schema.study.settings import label_key

_STAFF = (Group.OFFICE, Group.OFFICER)
_CHART_WIDTHS = {"phone": WIDTH, "desk": 880}
"""A page holds its chart at both, because stretching one would stretch its text."""


@dataclass(frozen=True)
class Pages:
    """It keeps what it has read of the caseload, so keep one for each run folder."""

    run: StoredRun
    logo: bytes | None = None
    """A PNG."""
    approval: Approval | None = None
    """The one that a scoring was made under. A run's risks have none."""

    @classmethod
    def open(
        cls, folder: Path, logo: bytes | None = None, approval: Approval | None = None
    ) -> "Pages":
        run = StoredRun.open(folder)
        if run.manifest.get("kind", RunKind.RUN) != (RunKind.SCORE if approval else RunKind.RUN):
            raise InputError(
                f"{folder} was not made by `reassess run`, and is not the latest scoring by the "
                "approved model. Name a run's folder, or none."
            )
        if Part.CHANGE not in run.manifest["parts"]:
            raise InputError(f"{folder} left out the change part. Run the study in full first.")
        try:
            _ = run.study
        except OSError as error:
            raise InputError(
                f"{folder / 'restricted'} cannot be read: {error.strerror}. Pages need the whole "
                "run folder, and the right to read it."
            ) from None
        return cls(run, logo, approval)

    def caseloads(self) -> list[Caseload]:
        """Every office, then every officer."""
        return list(self._caseloads)

    def caseload(self, group: Group, name: str) -> Caseload:
        alike = [
            caseload
            for caseload in self._caseloads
            if caseload.group == group and label_key(caseload.name) == label_key(name)
        ]
        if alike:
            return next((caseload for caseload in alike if caseload.name == name), alike[0])
        raise InputError(
            f"No {group} of that name supervises anyone in the run {self.run.folder.name}. "
            "`reassess caseload` with no name writes a page that lists them all."
        )

    def index_html(self, link: Callable[[Caseload], str], finder: str) -> str:
        """Lists the caseloads, and nobody on them. `finder` is the address of the list of ids."""
        by_group = groupby(self._caseloads, lambda caseload: caseload.group)
        groups = {group: list(caseloads) for group, caseloads in by_group}
        return self._render(
            "index.html", self._as_at, None, groups=groups, link=link, finder=finder
        )

    def finder_html(self, link: Callable[[Caseload, str], str], back: str) -> str:
        """Lists everyone by id, each under their officer if the records name officers."""
        people = {person: caseload for caseload in self._caseloads for person in caseload.people}
        return self._render(
            "find.html", self._as_at, back, people=sorted(people.items()), link=link
        )

    def caseload_html(
        self, caseload: Caseload, link: Callable[[str], str], back: str | None = None
    ) -> str:
        """`link` gives the address of a person's page, and `back` that of the list of caseloads."""
        own = content(self._records, caseload)
        return self._render("caseload.html", self._as_at, back, link=link, **own)

    def person_html(self, person_id: str, back: str | None = None) -> str:
        """For anyone in the run, by their id as someone would type it."""
        registered = self.registered(person_id)
        if (file := CaseFile.of(Records(self.run, [registered]), registered)) is None:
            raise InputError(
                f"That id is not in the run {self.run.folder.name}. Ids are text, so 007 is not "
                "7. restricted/set_aside.csv lists the rows that were left out."
            )
        return self._person(file, back)

    def people_html(self, people: Iterable[str], back: str) -> Iterator[tuple[str, str]]:
        """Supervised people's ids and pages. It reads each table once, and leaves out the logo."""
        plain = replace(self, logo=None)
        for person_id in people:
            if file := CaseFile.of(self._records, person_id):
                yield person_id, plain._person(file, back)

    def registered(self, person_id: str) -> str:
        """A retired id stands for the one that it was merged into."""
        typed, merged = (
            as_registered(person_id.strip(), self.run.study.data),
            self.run.about("merged_ids"),
        )
        return str(next(iter(merged["person_id"][merged["retired"] == typed]), typed))

    def _person(self, file: CaseFile, back: str | None) -> str:
        made_on = file.episode.made_on if file.episode else None
        return self._render(
            "person.html",
            "" if made_on is None else file.records.day(made_on),
            back,
            person_id=file.person_id,
            headline=status.headline(file),
            facts=list(status.facts(file)),
            beyond=list(status.beyond_the_episode(file)),
            cautions=list(status.cautions(file)),
            official=status.official_level(file),
            risks=risk.risks(file),
            charts={screen: chart(file, width) for screen, width in _CHART_WIDTHS.items()},
            scales=scores.summaries(file),
        )

    def _render(self, template: str, as_at: str, back: str | None, **own: object) -> str:
        page = templates("reassess_reports.pages").get_template(template)
        made = written(dt.date.fromisoformat(self.run.manifest["created"][:10]))
        run = {
            "study": self.run.study.title.removesuffix("."),
            "made": f"{'Scoring' if self.approval else 'Run'} of {made}",
            "approved": bool(self.approval),
            "model": self._model,
        }
        return printable(page.render(run | own, as_at=as_at, back=back, logo=self.logo))

    @cached_property
    def _model(self) -> str:
        """Which model the risks come from, and whether it is approved."""
        if not (approval := self.approval):
            said = (
                "The local risks and levels here are not approved for use: they are this run's own."
            )
            return said if self.run.about("caseload")["risk"].notna().any() else ""
        last_day = read_model(self.run.folder / "restricted" / "model.json").last_day
        fitted = (
            ""
            if last_day is None
            else f", fitted to records to {Records(self.run, []).day(last_day)}"
        )
        how = "in the study file"
        if approval.at:
            how = f"by {approval.by} on {written(dt.date.fromisoformat(approval.at[:10]))}"
        return f"Risks are from model {approval.name}{fitted}, and approved {how}."

    @cached_property
    def _supervised(self) -> pd.DataFrame:
        """Each one's id, officer and office."""
        episodes, folder = self.run.about("episodes"), self.run.folder.name
        if episodes.empty:
            raise InputError(
                f"The run {folder} was made by an earlier release, and does not say who supervises "
                "whom. Run the study again."
            )
        now = episodes.loc[episodes["status"].isin(ON_CASELOAD), ["person_id", *map(str, _STAFF)]]
        if now.empty and (episodes["status"] == Status.UNKNOWN).any():
            raise InputError(
                f"The run {folder} has no caseload, as the records do not say who is still "
                "supervised. Give extract_date under [data], and the real end of supervision, "
                "blank while it lasts. Then run the study again."
            )
        if now.empty:
            raise InputError(
                f"Nobody is under supervision on the last day of the run {folder}. Check "
                "extract_date, and that the export holds open orders."
            )
        return now.astype(object).fillna(NOT_RECORDED)

    @cached_property
    def _records(self) -> Records:
        return Records(self.run, self._supervised["person_id"].tolist())

    @cached_property
    def _as_at(self) -> str:
        latest = self._records.lines("episodes", self._supervised["person_id"].iloc[0])[-1]
        return self._records.day(latest.made_on)

    @cached_property
    def _caseloads(self) -> list[Caseload]:
        people, late = self._supervised, {*self.run.about("overdue")["person_id"]}
        named = {g: people[str(g)] for g in _STAFF if (people[str(g)] != NOT_RECORDED).any()}
        caseloads = [
            Caseload(group, str(name), tuple(ids), len(late.intersection(ids)))
            for group, names in (named or {Group.EVERYONE: pd.Series("", people.index)}).items()
            for name, ids in people["person_id"].groupby(names)
        ]
        return sorted(caseloads, key=lambda caseload: (caseload.group, label_key(caseload.name)))
