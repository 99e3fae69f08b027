"""What to run: a study file, and any departures from it."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from reassess_flows.runs import approvals
from reassess_schema.errors import InputError
from reassess_schema.parts import Part, chosen_parts
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study, load_study


@dataclass(frozen=True)
class Request:
    path: Path
    outcomes: list[str] | None = None
    rules: list[str] | None = None
    subset: dict[str, list[str]] | None = None
    as_of: dt.date | int | None = None
    only: list[str] | None = None
    out: Path | None = None
    scheduled: bool = False
    hold: bool = False
    """Stop if the data has moved since the last good run, as a scheduled run always does."""
    accepts: str = ""
    """The `findings` of a run that stopped. They do not stop this one, though any others do."""
    unattended: bool = False
    """Nobody is at the terminal, so a source that is not ready is waited for."""
    kind: RunKind = RunKind.RUN
    model: Path | None = None
    """To score or validate with, in place of the study's approved model."""
    new_people: bool = False
    accept_unlike: bool = False
    """Records that are gone, or unlike the model's, give a warning, and do not stop it."""
    by: str = ""
    """Who asked for it. Nobody did for a scheduled run."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return chosen_parts(self.only)

    @property
    def whole(self) -> bool:
        """Whether this is the study as written, with none of `choices`."""
        return (
            self.parts == tuple(Part)
            and not (self.outcomes or self.rules or self.subset)
            and self.as_of is None
        )

    def is_trial(self, study: Study) -> bool:
        """A trial never moves the study's pointer, and so is never read by default."""
        if self.out or self.new_people or not self.whole:
            return True
        if self.model and (approval := approvals.approved(self.path, study)):
            return not approvals.is_approved(self.model, approval)
        return False

    @property
    def how(self) -> str:
        if self.scheduled:
            return "scheduled"
        return "triggered" if self.unattended else "by hand"

    def study(self) -> Study:
        study = load_study(self.path)
        subset = self.subset and study.analysis.subset | self.subset
        changes = {
            "outcomes": self.outcomes or None,
            "rules": self.rules or None,
            "subset": subset or None,
            "as_of": self.as_of,
        }
        return study.with_analysis(
            **{key: value for key, value in changes.items() if value is not None}
        )

    def model_path(self, study: Study) -> Path:
        if self.model:
            return self.model
        if not (approval := approvals.approved(self.path, study)):
            raise InputError(
                "No model is approved. Approve a run's with `reassess approve` or on its page, or "
                "name a model file under [schedule] or with --model."
            )
        return approvals.model_file(self.path, study, approval)

    def choices(self) -> dict[str, object]:
        """Its departures from the study as written."""
        chosen = {
            "outcomes": self.outcomes,
            "rules": self.rules,
            "subset": self.subset,
            "only": self.only and list(self.parts),
        }
        made: dict[str, object] = {key: value for key, value in chosen.items() if value}
        if isinstance(self.as_of, dt.date):
            made["as_of"] = self.as_of.isoformat()
        elif self.as_of is not None:
            made["as_of_day"] = self.as_of
        return made

    def parameters(self) -> dict[str, object]:
        """The flow's parameters. Prefect stores them in its database, so they hold no data."""
        return {"study": str(self.path), "by": self.by, **self.choices()}


@dataclass(frozen=True)
class ServedStudy:
    """A study that `reassess serve` was given, under the name that it had then."""

    name: str
    path: Path


def local_time(moment: dt.datetime, zone: str | None) -> str:
    """In a study's time zone, or else in this machine's."""
    return f"{moment.astimezone(ZoneInfo(zone) if zone else None):%Y-%m-%d %H:%M %Z}"


def run_name(name: str, zone: str | None, moment: dt.datetime | None = None) -> str:
    return f"{name} {local_time(moment or dt.datetime.now(dt.UTC), zone)}"


def study_name(path: Path, study: Study | None = None) -> str:
    if study and study.name:
        return study.name
    return path.parent.name if path.stem == "study" else path.stem
