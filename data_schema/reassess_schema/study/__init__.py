"""The study file as a whole."""

import datetime as dt
import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationError, model_validator

from reassess_schema.errors import InputError
from reassess_schema.study.analysis import Analysis, Levels, Model, Norms
from reassess_schema.study.scale import Scale
from reassess_schema.study.schedule import CRON_SETTINGS, Schedule
from reassess_schema.study.settings import Label, Settings, header_key, label_key
from reassess_schema.study.sources import Data, EventColumns, Source


class Study(Settings):
    """The top level of the file."""

    title: str = "Reassessment study"
    """The report's title."""
    name: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    """The name for `reassess trigger`. Default: the file's name, or its folder's for study.toml."""
    logo: str | None = None
    """A PNG or JPEG for the top of the report."""
    data: Data = Data()
    """Where the tables are."""
    scales: dict[str, Scale] = Field(min_length=1)
    """The scores to analyse, by a name of your choosing."""
    outcomes: dict[str, Annotated[list[Label], Field(min_length=1)]] = Field(default_factory=dict)
    """Each outcome's event types, such as `any = ["general", "violent"]`."""
    analysis: Analysis = Analysis()
    """What to fit."""
    models: dict[str, Model] = Field(default_factory=dict)
    """Models of several scales and circumstances together, by a name of your choosing."""
    norms: list[Norms] = Field(default_factory=list)
    """Published norms to check."""
    schedule: Schedule = Schedule()
    """When to run unattended."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @model_validator(mode="before")
    @classmethod
    def _time_rules_in_either_section(cls, given: Any) -> Any:
        """These shape the records and the analysis alike, so people look for them in both."""
        sections = (
            [given.get(key, {}) for key in ("data", "analysis")] if isinstance(given, dict) else []
        )
        if not sections or not all(isinstance(section, dict) for section in sections):
            return given
        data, analysis = map(dict, sections)
        for key in {"follow_up", "complete_to", "gap_days", "remand_days"} & {*analysis} - {*data}:
            data[key] = analysis.pop(key)
        return given | {"data": data, "analysis": analysis}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.dynamic_scales:
            raise ValueError(
                "every scale is static, so none is left to analyse. Remove static = true from one"
            )
        for source in self.data.sources_of("assessments"):
            if stray := {*(source.scales or [])} - {*self.scales}:
                raise ValueError(
                    f"assessments names the scale {min(stray)!r}, which is not under [scales]"
                )
        for norms in self.norms:
            if norms.scale not in self.scales or norms.outcome not in self.outcomes:
                raise ValueError("norms must name one of the study's scales and outcomes")
        named = [name for model in self.models.values() for name in model.outcomes or []]
        if stray := {*self.analysis.outcome_levels, *self.modelled, *named} - {*self.outcomes}:
            raise ValueError(
                f"there is no outcome {min(stray)!r}; the study has "
                f"{', '.join(self.outcomes) or 'none'}"
            )
        for kind in self.analysis.competing if self.outcomes else ():
            if all(label_key(kind) in map(label_key, types) for types in self.outcomes.values()):
                raise ValueError(f"{kind!r} is in every outcome, so it cannot also be competing")
        for key, day in (
            ("extract_date", self.data.extract_date),
            ("complete_to", self.data.complete_to),
            ("as_of", self.analysis.as_of),
        ):
            if day not in (None, "latest") and isinstance(day, dt.date) != (
                self.data.time == "dates"
            ):
                kind = "a date like 2024-12-31" if self.data.time == "dates" else "a day number"
                raise ValueError(f"{key} must be {kind}")
            if isinstance(day, dt.date) and day > dt.date.today():
                raise ValueError(f"{key} is in the future, and no record covers the future")
        named = [*self.analysis.subset, *self.analysis.groups, *self.analysis.covariates]
        if header_key(self.data.people.header("person_id")) in map(header_key, named):
            raise ValueError(
                "a subset, group or covariate cannot be the person's id, which must stay restricted"
            )
        for key in (key for key in CRON_SETTINGS.values() if getattr(self.schedule, key)):
            if not self.schedule.timezone:
                raise ValueError(
                    f'schedule.{key} needs a timezone, such as "America/Toronto" or "UTC"'
                )
            if key != "cron" and not self.schedule.model:
                raise ValueError(
                    f'schedule.{key} needs the approved model, as model = "model.json"'
                )
        return self

    @property
    def dynamic_scales(self) -> list[str]:
        return [name for name, scale in self.scales.items() if not scale.static]

    @property
    def term_texts(self) -> list[str]:
        """Every term that the study writes. Parsing them takes the tables' headers."""
        return [
            *self.analysis.covariates,
            *(self.analysis.risk_terms or []),
            *(t for m in self.models.values() for t in m.terms),
        ]

    @property
    def modelled(self) -> list[str]:
        return list(dict.fromkeys(self.analysis.outcomes or self.outcomes))

    @property
    def outcome_types(self) -> list[str]:
        """The event types of every outcome, modelled or not."""
        return [kind for types in self.outcomes.values() for kind in types]

    def locate(self, path: str) -> Path:
        return self._folder / Path(path).expanduser()

    def levels(self, outcome: str) -> Levels:
        return self.analysis.outcome_levels.get(outcome, self.analysis.levels)

    def with_analysis(self, **changes: Any) -> "Study":
        """A checked copy with some `[analysis]` settings replaced."""
        settings = self.model_dump()
        settings["analysis"] |= changes
        return parse_study(settings, self._folder, "The run's settings")


SECTIONS: dict[str, type[Settings]] = {
    "Top level": Study,
    "[data]": Data,
    "[data.people], [data.supervision], [[data.assessments]], [[data.events]], [data.custody], "
    "[data.periods.NAME]": Source,
    "[data.event_columns.TYPE]": EventColumns,
    "[scales.NAME]": Scale,
    "[analysis]": Analysis,
    "[analysis.levels], [analysis.outcome_levels.OUTCOME]": Levels,
    "[models.NAME]": Model,
    "[[norms]]": Norms,
    "[schedule]": Schedule,
}


def load_study(path: str | Path) -> Study:
    path = Path(path)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Name a study file; `reassess init` drafts one."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in quotes, and write / in paths."
        ) from None
    study = parse_study(settings, path.absolute().parent, str(path))
    if problems := [f"{path}: {problem}" for problem in study.schedule.cron_problems()]:
        raise InputError(*problems)
    return study


def parse_study(settings: Mapping[str, Any], folder: Path, origin: str = "The study") -> Study:
    try:
        study = Study.model_validate(settings)
    except ValidationError as error:
        raise InputError(*(f"{origin}: {_explain(e)}" for e in error.errors())) from None
    study._folder = folder
    return study


def _explain(error: Mapping[str, Any]) -> str:
    """Pydantic's complaint without the value, which could be a password put in the wrong place."""
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
    if error["type"] == "missing":
        return f"{where} is missing. Add it."
    if error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        if homes := [name for name, section in SECTIONS.items() if key in section.model_fields]:
            return f"{where} is not a setting there. It belongs under {homes[0]}."
        known = {name for section in SECTIONS.values() for name in section.model_fields}
        near = difflib.get_close_matches(key.lower(), known, n=1)
        return f"{where} is not a setting. " + (
            f"Did you mean {near[0]}?" if near else "Remove it."
        )
    return f"{where}: {error['msg'].removeprefix('Value error, ')}.".removeprefix(": ")
