"""The study file as a whole."""

import datetime as dt
import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationError, model_validator

from reassess_schema.errors import InputError
from reassess_schema.study.analysis import Analysis, Levels, Model, Norms, Official, StepDown
from reassess_schema.study.scale import Scale
from reassess_schema.study.schedule import CRON_SETTINGS, Schedule
from reassess_schema.study.settings import Label, Settings, header_key, label_key
from reassess_schema.study.sources import LEVELS, Data, EventColumns, Period, Source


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
    official: Official | None = None
    """The agency's own levels."""
    step_down: StepDown = StepDown()
    """The rule for stepping people down."""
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
    _narrowed: bool = PrivateAttr(default=False)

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
            if not self.official and (levels := {*LEVELS} & {*source.columns}):
                raise ValueError(f"{min(levels)} needs levels under [official], lowest first")
        if self.official and (taken := {*LEVELS} & {*self.scales}):
            raise ValueError(f"{min(taken)} names an official level. Rename that scale")
        if stray := {norms.scale for norms in self.norms} - {*self.all_scales}:
            raise ValueError(
                f"norms name the scale {min(stray)!r}. Choose from {', '.join(self.all_scales)}"
            )
        for name in self.analysis.categorical:
            if not any(name in text for text in self.term_texts):
                raise ValueError(f"categorical names {name!r}, which is in no term. Remove it")
        named = [name for model in self.models.values() for name in model.outcomes or []]
        named += [norms.outcome for norms in self.norms]
        if stray := {*self.analysis.outcome_levels, *self.modelled, *named} - {*self.outcomes}:
            raise ValueError(
                f"there is no outcome {min(stray)!r}; the study has "
                f"{', '.join(self.outcomes) or 'none'}"
            )
        for kind in self.analysis.competing if self.outcomes else ():
            if all(label_key(kind) in map(label_key, types) for types in self.outcomes.values()):
                raise ValueError(f"{kind!r} is in every outcome, so it cannot also be competing")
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
        return self

    @model_validator(mode="after")
    def _step_down_applies(self) -> Self:
        if self.modelled:
            local = self.levels(self.modelled[0]).names
            self.step_down.highest(self.official.levels if self.official else local)
        elif self.step_down != StepDown():
            raise ValueError("[step_down] needs events and an outcome. Add them, or remove it")
        return self

    @model_validator(mode="after")
    def _days_are_possible(self) -> Self:
        data = self.data
        firsts = [data.records_begin, *(source.records_begin for _, source in data.sources())]
        past = [
            ("extract_date", data.extract_date),
            ("complete_to", data.complete_to),
            ("as_of", self.analysis.as_of),
            *(("records_begin", day) for day in firsts),
        ]
        for key, day in [*past, *(("retired", scale.retired) for scale in self.scales.values())]:
            if day not in (None, "latest") and isinstance(day, dt.date) != (data.time == "dates"):
                kind = "a date like 2024-12-31" if data.time == "dates" else "a day number"
                raise ValueError(f"{key} must be {kind}")
            if key != "retired" and isinstance(day, dt.date) and day > dt.date.today():
                raise ValueError(f"{key} is in the future, and no record covers the future")
        last: Any = data.extract_date
        if last not in (None, "latest") and any(d is not None and d >= last for d in firsts):
            raise ValueError("records_begin must be before extract_date")
        return self

    @property
    def level_scales(self) -> dict[str, Scale]:
        """The official levels, as scales whose score is the rank, from 1 for the lowest."""
        if not self.official:
            return {}
        ranks = {level: float(rank) for rank, level in enumerate(self.official.levels, 1)}
        return dict.fromkeys(LEVELS, Scale(min=1, max=len(ranks), answer_values=ranks))

    @property
    def all_scales(self) -> dict[str, Scale]:
        """Whatever a term or a table of norms may name as a scale."""
        return self.scales | self.level_scales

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
    def narrowed(self) -> bool:
        """Whether a run's choices leave out an outcome that the study file models."""
        return self._narrowed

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
        study = parse_study(settings, self._folder, "The run's settings")
        study._narrowed = self._narrowed or not {*self.modelled} <= {*study.modelled}
        return study


SECTIONS: dict[str, type[Settings]] = {
    "Top level": Study,
    "[data]": Data,
    "[data.people], [data.supervision], [[data.assessments]], [[data.events]], [data.custody], "
    "[data.periods.NAME], [data.merged_ids], answers": Source,
    "[data.periods.NAME]": Period,
    "[data.event_columns.TYPE]": EventColumns,
    "[scales.NAME]": Scale,
    "[official]": Official,
    "[step_down]": StepDown,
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
        known = {name for section in SECTIONS.values() for name in section.model_fields}
        if not (near := difflib.get_close_matches(key.lower(), known, n=1)):
            return f"{where} is not a setting. Remove it."
        homes = " or ".join(_homes(near[0])).replace("Top level", "no heading, at the top")
        if near[0] == key:
            return f"{where} is not a setting there. It belongs under {homes}."
        return f"{where} is not a setting. Did you mean {near[0]}? It belongs under {homes}."
    return f"{where}: {error['msg'].removeprefix('Value error, ')}.".removeprefix(": ")


def own_settings(section: type[Settings]) -> list[str]:
    """A section's keys, less those that it inherits from another section."""
    parents = [other for other in SECTIONS.values() if other in section.__bases__]
    return [key for key in section.model_fields if not any(key in p.model_fields for p in parents)]


def _homes(key: str) -> list[str]:
    homes = [name for name, section in SECTIONS.items() if key in own_settings(section)]
    return ["a table's own heading" if SECTIONS[name] is Source else name for name in homes]
