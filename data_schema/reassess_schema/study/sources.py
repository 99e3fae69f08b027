"""The `[data]` section: where the tables are and how they are written."""

import codecs
from enum import StrEnum
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from reassess_schema.study.settings import Day, Days, Label, Settings, label_key

TABLES = (
    "merged_ids", "people", "supervision", "assessments", "answers", "events", "custody", "periods",
)  # fmt: skip
LEVELS = ("calculated_level", "final_level")
"""The columns of official levels, each of which is read like a scale of that name."""
ANSWER_ROLES = ("form_id", "item", "answer")
Headers = str | Annotated[list[str], Field(min_length=1)]
Values = Annotated[list[Label], Field(min_length=1)]
_ROLES = (
    "person_id", "start", "end", "date", "type", "recorded", "rater", "instrument", "birth_date",
    "officer", "office", "extract_date",
)  # fmt: skip
_ROLES_OF = {
    "merged_ids": ("retired", "surviving"),
    "assessments": (*_ROLES, *ANSWER_ROLES, *LEVELS),
    "answers": ANSWER_ROLES,
    "events": (*_ROLES, "disposition"),
    "periods": (*_ROLES, "exit"),
}
_ONLY_IN = {
    "answers": "assessments",
    "wide": "assessments",
    "scales": "assessments",
    "event_type": "events",
    "types": "events",
}


class Spelling(Settings):
    """How values are written. A table's own setting wins over the one in `[data]`."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 01/02/2020. Needed only when a whole column reads both ways."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when a column of values like 1,234 reads both ways."""
    missing: list[str | float] | None = None
    """Codes that mean "no value", such as -1, 99 or "9999-12-31". Never applied to ids."""
    not_missing: list[str | float] | None = None
    """Real values that look like codes for "no value", such as a category "NA" or a count of 99."""
    encoding: str | None = None
    """The encoding of text, if it is not UTF-8, UTF-16, Windows-1252 or what the file declares."""
    timezone: str | None = None
    """The agency's zone, such as "America/Toronto". Times with a UTC offset are dated there."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError('name a zone like "America/Toronto" or "UTC"')
        return zone

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            codecs.lookup(encoding or "utf-8")
        except LookupError:
            raise ValueError('name an encoding like "windows-1250"') from None
        return encoding


class Source(Spelling):
    """One table. A bare string is short for `{ path = "..." }`."""

    path: str | None = None
    """A file, relative to the study file."""
    sheet: str | None = None
    """The sheet of a workbook. Needed when more than one holds data."""
    url_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of an environment variable that holds a SQLAlchemy URL."""
    table: str | None = None
    """A database table or view, as `name` or `schema.name`. Quote a part as SQL does."""
    query: str | None = None
    """One SELECT statement, in place of `table`."""
    columns: dict[str, Headers] = Field(default_factory=dict)
    """Your header for each of our columns, such as `{ person_id = "Client No" }`. Of a list of
    headers, the first that has a value is used."""
    keep: dict[str, Values] = Field(default_factory=dict)
    """Use only the rows with these values, such as `{ DISPOSITION = ["Convicted"] }`."""
    drop: dict[str, Values] = Field(default_factory=dict)
    """Leave out the rows with these values, such as `{ STATUS = ["Draft"] }`."""
    missing_in: dict[str, list[str | float]] = Field(default_factory=dict)
    """Codes that mean "no value" in one column only, such as `{ total = [-1] }`."""
    wide: bool = False
    """Assessments only: a row for each person, with `stable_1, date_1, stable_2, ...`."""
    event_type: str | None = Field(default=None, min_length=1)
    """Events only: the type of every row, where no column gives it."""
    types: dict[str, Values] = Field(default_factory=dict)
    """Events only: each type's offence codes, such as `{ sexual = ["CC271", "CC15*"] }`. A closing
    `*` makes a prefix, and the longest match wins."""
    scales: list[str] | None = Field(default=None, min_length=1)
    """Assessments only: the scales to read here. Default: those whose column or items it has."""
    answers: "Source | None" = None
    """Assessments only: a long table with `form_id`, `item` and `answer`, which is joined on this
    source's `form_id`."""
    records_begin: Day | None = None
    """The first day that this table covers. Earlier days are not at risk."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("only assessments and events can have several sources")
        return {"path": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.path and self.url_env:
            raise ValueError("give path or url_env, not both")
        if bool(self.table) + bool(self.query) != bool(self.url_env):
            raise ValueError("a database source needs url_env and one of table or query")
        codes = [key for own in self.types.values() for key in {*map(label_key, own)}]
        if len({*codes}) < len(codes):
            raise ValueError("types lists a code under two types")
        if self.types and self.event_type:
            raise ValueError("give types or event_type, not both")
        if self.wide + bool(self.answers) + bool({"item", "answer"} & {*self.columns}) > 1:
            raise ValueError("give only one of wide, answers, and the columns item and answer")
        return self

    def headers(self, role: str) -> list[str]:
        """The user's names for one of our columns, in order of preference."""
        named = self.columns.get(role, role)
        return [named] if isinstance(named, str) else named

    def header(self, role: str) -> str:
        return self.headers(role)[0]


class PeriodKind(StrEnum):
    """What a spell means for time at risk, and for pages and lists."""

    PROGRAMME = "programme"
    OTHER = "other"
    ABSCONDED = "absconded"
    UNOBSERVED = "unobserved"


class Period(Source):
    """A table of spells."""

    kind: PeriodKind = PeriodKind.PROGRAMME
    """`programme`; `other`, such as a job; `absconded`, which is never offence-free time; or
    `unobserved`, such as out of state, which is not at risk."""

    @model_validator(mode="after")
    def _only_programmes_have_exits(self) -> Self:
        if "exit" in self.columns and self.kind is not PeriodKind.PROGRAMME:
            raise ValueError("only a programme has kinds of exit. Remove exit from its columns")
        return self


def _one_or_several(given: Any) -> Any:
    """Checks only the form that was given, so that a mistake is reported once."""
    if isinstance(given, list):
        return TypeAdapter(Annotated[list[Source], Field(min_length=1)]).validate_python(given)
    return Source.model_validate(given)


Sources = Annotated[Source | list[Source], BeforeValidator(_one_or_several)]


class EventColumns(Settings):
    """An event type held as columns of the people table."""

    date: str
    """The column with the event's date."""
    flag: str | None = None
    """A yes/no column. Without it, any date is an event."""


class Data(Spelling):
    """Where the tables are."""

    merged_ids: Source | None = None
    """A row for each `retired` id, with the `surviving` id that replaces it in every table."""
    people: Source = Source()
    """A row for each person. Without `supervision`, a row for each order, with its dates."""
    supervision: Source | None = None
    """A row for each supervision order."""
    assessments: Sources = Source()
    """One source or a list, with a row for each assessment. It may be the same file as `people`."""
    events: Sources | None = None
    """One source or a list, with a row for each reoffence or other event. Without events only
    change is analysed."""
    custody: Source | None = None
    """A row for each spell in custody."""
    periods: dict[str, Period] = Field(default_factory=dict)
    """Spells of anything else, such as a programme or a job, by a name of your choosing."""
    event_columns: dict[str, EventColumns] = Field(default_factory=dict)
    """Event types held in the people table."""
    timeout_seconds: float = Field(default=600, gt=0, le=86_400)
    """How long reading one database may take, with any wait for a connection or a lock."""
    time: Literal["dates", "days"] = "dates"
    """Whether times are calendar dates or day numbers."""
    extract_date: Day | Literal["latest"] | None = None
    """The last day the records cover. It is `end` where that is blank, a placeholder or later.
    `"latest"` follows the latest record, and so does a table's `extract_date` column."""
    records_begin: Day | None = None
    """The first day that the records cover. Earlier days are not at risk."""
    complete_to: Day | None = None
    """The day up to which every event has reached the records. Risks and rates use no follow-up
    after it. Default: the delay in recording is estimated."""
    follow_up: Literal["supervision", "records"] = "supervision"
    """Whether follow-up ends with supervision, or runs on to the extract date."""
    gap_days: Days = 1
    """An order that starts at most this many days after another ends is the same episode."""
    remand_days: Days | None = None
    """An event dated inside custody, at most this many days after admission, is dated to the
    admission. Default: 30, and a run stops if that still loses over 5% of first events."""
    leading_zeros: Literal["keep", "ignore"] | None = None
    """Whether 007 and 7 are one person. Needed only when ids would otherwise fail to join."""
    id_case: Literal["keep", "ignore"] | None = None
    """Whether ab1 and AB1 are one person. Needed only when ids would otherwise fail to join."""
    unknown_people: Literal["fault", "ignore"] = "fault"
    """What a row is if its person is not in the people table. Ignore it for a smaller cohort."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for table, source in self.sources():
            for setting, home in _ONLY_IN.items():
                if getattr(source, setting) and table != home:
                    raise ValueError(f"only {home} can have the setting {setting}. Remove it")
            if source.records_begin is not None and table in ("merged_ids", "answers"):
                raise ValueError(f"{table} has no dates. Remove its records_begin")
            roles = _ROLES_OF.get(table, _ROLES)
            # Orders may give any other column a name of the user's own, such as order_type.
            if table != "supervision" and (stray := {*source.columns} - {*roles}):
                raise ValueError(
                    f"{table}.columns names {min(stray)!r}. Choose from {', '.join(roles)}"
                )
        return self

    def sources_of(self, table: str) -> list[Source]:
        if table == "answers":
            return [source.answers for source in self.sources_of("assessments") if source.answers]
        given = getattr(self, table) or []
        if isinstance(given, Source):
            return [given]
        return list(given.values() if isinstance(given, dict) else given)

    def sources(self) -> list[tuple[str, Source]]:
        """Every source, with the table that it serves."""
        return [(table, source) for table in TABLES for source in self.sources_of(table)]

    def spelled(self, source: Source) -> Source:
        """The source, with the spellings it leaves open taken from this section."""
        unset = (key for key in Spelling.model_fields if getattr(source, key) is None)
        return source.model_copy(update={key: getattr(self, key) for key in unset})
