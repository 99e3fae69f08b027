"""Opens all of a study's tables and reports every missing file and column at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ParamSpec, TypeVar

from reassess.ingest.records.answers import Answers, has_own_answers, read_answers
from reassess.ingest.records.items import score_columns
from reassess.ingest.records.merged_ids import read_register
from reassess.ingest.records.scale_sources import sources_of_scale, wide_columns
from reassess.ingest.records.shapes import blank_codes, with_one_type
from reassess.ingest.records.waves import lengthen
from reassess.ingest.sources.library import Library, heading
from reassess.ingest.sources.sheet import CORRECT_NAME, Sheet
from reassess_schema.errors import InputError, Problem, SourceUnavailableError
from reassess_schema.study import Study
from reassess_schema.study.settings import header_key
from reassess_schema.study.term_parser import TermParser
from reassess_schema.study.terms import Prior, Term, Trait, factors, scales_in
from reassess_schema.tables import SCHEMAS

P = ParamSpec("P")
T = TypeVar("T")
_ALTERNATIVES = {
    ("people", "start"): ", or list the orders under [data.supervision]",
    ("people", "end"): ", or set extract_date under [data]",
    ("events", "type"): ', or give every row one type with event_type = "offence"',
}


class Problems:
    """Gathers errors from steps that do not depend on each other."""

    def __init__(self) -> None:
        self._errors: list[InputError] = []

    def attempt(self, step: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T | None:
        """What the step gives, or None if it fails."""
        try:
            return step(*arguments, **named)
        except InputError as error:
            self._errors.append(error)
            return None

    def stop_if_any(self) -> None:
        if self._errors:
            passing = all(isinstance(error, SourceUnavailableError) for error in self._errors)
            kind = SourceUnavailableError if passing else InputError
            raise kind(*(problem for error in self._errors for problem in error.problems))


@dataclass(frozen=True)
class Tables:
    """A study's sheets, and what its names turned out to mean in them."""

    study: Study
    people: Sheet
    supervision: Sheet | None
    assessments: list[Sheet]
    events: list[Sheet]
    custody: Sheet | None
    periods: dict[str, Sheet]
    merged_ids: Sheet | None
    answers: list[Answers]

    @property
    def orders(self) -> Sheet:
        return self.people if self.supervision is None else self.supervision

    @property
    def sheets(self) -> list[Sheet]:
        listed = [self.people, self.supervision, *self.assessments, *self.events, self.custody]
        return [sheet for sheet in (*listed, *self.periods.values()) if sheet is not None]

    def is_shared(self, sheet: Sheet) -> bool:
        """Whether its rows also hold other records. Two selections of its events are not that."""
        same_events = [s for s in self.events if s.header("date") == sheet.header("date")]
        own = same_events if any(s is sheet for s in same_events) else [sheet]
        return sum(s.label == sheet.label for s in self.sheets) > sum(
            s.label == sheet.label for s in own
        )

    def is_age(self, name: str) -> bool:
        """Whether this is the age that comes from birth dates, and not a column called age."""
        if header_key(name) != "age":
            return False
        sheets = (self.orders, self.people)
        if any("birth_date" in sheet.source.columns for sheet in sheets):
            return True
        return not any(s.find(name) for s in sheets) and any(s.find("birth_date") for s in sheets)

    def home(self, name: str) -> Sheet | None:
        """Where a trait is read. The orders come first, as they are about the episode."""
        role = "birth_date" if self.is_age(name) else name
        homes = [s for s in (self.orders, self.people) if s.find(s.header(role))]
        if len(homes) > 1 and self.orders.label == self.people.label:
            # In one sparse file, what is known of a person is on a row that holds no order.
            start = self.orders.find(self.orders.header("start"))
            if start and (self.orders.role(role).empty | start.empty).all():
                return self.people
        return next(iter(homes), None)

    @property
    def levels(self) -> list[str]:
        """The official levels that some source of assessments has."""
        names = self.study.level_scales
        return [n for n in names if any(s.find(s.header(n)) for s in self.assessments)]

    def _is_column(self, name: str) -> bool:
        home, scale = self.home(name), self.study.all_scales.get(name)
        # In one file for everything, a scale's own column is the scale.
        scored_there = home and scale and any(s.label == home.label for s in self.assessments)
        return home is not None and not scored_there

    @cached_property
    def terms(self) -> dict[str, Term]:
        problems, texts = Problems(), self.study.term_texts
        terms = {text: term for text in texts if (term := problems.attempt(self._term, text))}
        problems.stop_if_any()
        return terms

    def _term(self, text: str) -> Term:
        try:
            return TermParser(self.study, self._is_column).parse(text)
        except InputError as error:
            # Only a name by itself can be a misspelt column.
            seen = "" if {*"(:"} & {*text} else self.people.missing(text, "").seen
            raise InputError(Problem(str(error), seen)) from None

    @property
    def term_columns(self) -> list[str]:
        used = (factor for term in self.terms.values() for factor in factors(term))
        return list(dict.fromkeys(factor.name for factor in used if isinstance(factor, Trait)))

    @property
    def category_columns(self) -> list[str]:
        analysis = self.study.analysis
        return [*analysis.strata, *filter(None, [analysis.cluster]), *analysis.groups]

    @property
    def event_types(self) -> list[str]:
        """Those that the study uses."""
        used = (factor for term in self.terms.values() for factor in factors(term))
        priors = [kind for f in used if isinstance(f, Prior) for kind in f.types(self.study)]
        return [*self.study.outcome_types, *self.study.analysis.competing, *priors]


def open_tables(library: Library, needs_outcomes: bool = True) -> Tables:
    study, problems = library.study, Problems()
    sheets: dict[str, list[Sheet]] = {table: [] for table in library.sources}
    for table, names in library.sources.items():
        for name in names:
            if (sheet := problems.attempt(_open, library, table, name, needs_outcomes)) is not None:
                sheets[table].append(sheet)
                problems.attempt(_check_columns, sheet, table, name, library)
    answers = _widen(sheets, study, problems)
    if len(sheets["assessments"]) == len(library.sources["assessments"]):
        for name in study.scales:
            problems.attempt(sources_of_scale, name, study, sheets["assessments"])
    if not sheets["people"]:
        problems.stop_if_any()
    tables = Tables(
        study,
        sheets["people"][0],
        next(iter(sheets["supervision"]), None),
        sheets["assessments"],
        sheets["events"],
        next(iter(sheets["custody"]), None),
        dict(zip(study.data.periods, sheets["periods"], strict=False)),
        next(iter(sheets["merged_ids"]), None),
        answers,
    )
    if len(sheets["supervision"]) == len(library.sources["supervision"]):
        problems.attempt(_check_not_ids, tables)
        problems.attempt(_check_traits, tables)
    problems.stop_if_any()
    _check_levels(tables)
    if study.outcomes and not (tables.events or study.data.event_columns):
        raise InputError('[outcomes] needs events. Add events = "events.csv" under [data].')
    return tables


def _open(library: Library, table: str, name: str, needs_outcomes: bool) -> Sheet:
    study, sheet = library.study, library.sheet(table, name)
    # Any one of several sources of events may rightly be empty, as a list of deaths can be.
    optional = table in ("custody", "periods", "merged_ids") or (
        table == "events" and (len(library.sources[table]) > 1 or not needs_outcomes)
    )
    if not len(sheet) and not optional:
        spare = ", or leave out events and [outcomes] if there are none" * (table == "events")
        raise InputError(
            f"{sheet.label} is empty: it has no rows of {table}. Export it again{spare}."
        )
    long = table == "assessments" and (sheet.source.answers or has_own_answers(sheet))
    items = [c for name, scale in study.scales.items() for c in score_columns(name, scale) if long]
    sheet = with_one_type(blank_codes(sheet, items))
    if sheet.source.wide:
        sheet = lengthen(sheet, wide_columns(study, sheet, len(library.sources[table]) > 1))
    return sheet


def _widen(sheets: dict[str, list[Sheet]], study: Study, problems: Problems) -> list[Answers]:
    """Replaces each source of assessments that has long answers with one that has their columns."""
    assessed, found = sheets["assessments"], []
    joined = [i for i, sheet in enumerate(assessed) if sheet.source.answers]
    if joined or sheets["answers"] or any(map(has_own_answers, assessed)):
        problems.stop_if_any()
        if len(joined) != len(sheets["answers"]):
            raise InputError("Add answers = {} to each source of assessments that has answers.")
        merges = next(iter(sheets["merged_ids"]), None)
        register, _ = read_register(sheets["people"][0], merges, study.data)
        tables = dict(zip(joined, sheets["answers"], strict=True))
        for i, sheet in enumerate(assessed):
            if i in tables or has_own_answers(sheet):
                found.append(read_answers(sheet, tables.get(i), register, study))
                assessed[i] = found[-1].forms
    for sheet in assessed:
        if "form_id" in sheet.source.columns and all(sheet is not a.forms for a in found):
            raise InputError(
                f"{sheet.label} has no answers to join. Add answers, or remove form_id."
            )
    return found


def _check_levels(tables: Tables) -> None:
    study = tables.study
    for name in tables.levels:
        sheets = [sheet for sheet in tables.assessments if sheet.optional(name)]
        if all(sheet.blank(sheet.role(name)).all() for sheet in sheets):
            raise InputError(
                f"{sheets[0].label}, column {sheets[0].header(name)!r}, has no level in any row. "
                f"Export it again, or take the column out of the file and {name} out of the study."
            )
    named = {scale for term in tables.terms.values() for scale in scales_in(term)}
    named |= {norms.scale for norms in study.norms}
    wanted = named & {*study.level_scales} if tables.levels else {*study.level_scales}
    if lacking := wanted - {*tables.levels}:
        raise InputError(
            f"No source of assessments has the column {max(lacking)}. Under the one that holds "
            f'it, add {max(lacking)} = "Your Header" to columns.'
        )


def _check_columns(sheet: Sheet, table: str, name: str, library: Library) -> None:
    source, data = sheet.source, library.study.data
    roles = [role for role, column in SCHEMAS[table].columns.items() if column.required]
    named = [*source.keep, *source.drop]
    if table == "assessments":
        roles += ["form_id"] if source.answers else ["item", "answer"] * has_own_answers(sheet)
    if table == "people":
        named += [c for event in data.event_columns.values() for c in (event.date, event.flag) if c]
        if not library.sources["supervision"]:
            dated = "extract_date" in source.columns or sheet.find("extract_date")
            roles += ["start"] if dated or data.extract_date is not None else ["start", "end"]
    written = library.sources[table][name].columns

    def remedy(role: str) -> str:
        setting = f'{role} = "Your Header"'
        # A table can have only one setting called columns.
        setting = f"{setting} to columns" if written else f"columns = {{ {setting} }}"
        return f"Under {heading(name)}, add {setting}{_ALTERNATIVES.get((table, role), '')}."

    wanted = [
        (header, CORRECT_NAME if role in written else remedy(role))
        for role in dict.fromkeys([*roles, *source.columns])
        for header in source.headers(role)
    ]
    wanted += [(header, CORRECT_NAME) for header in named]
    if missing := [sheet.missing(header, fix) for header, fix in wanted if not sheet.find(header)]:
        raise InputError(*missing)


def _check_not_ids(tables: Tables) -> None:
    analysis = tables.study.analysis
    ids = {header_key(s.header("person_id")) for s in (tables.people, tables.orders)}
    if ids & {*map(header_key, [*tables.term_columns, *analysis.groups, *analysis.subset])}:
        raise InputError(
            "A subset, group or term cannot be the person's id, which must stay restricted."
        )


def _check_traits(tables: Tables) -> None:
    names = [*tables.category_columns, *tables.study.analysis.subset]
    if homeless := [name for name in names if tables.home(name) is None]:
        raise InputError(*(tables.people.missing(name, CORRECT_NAME) for name in homeless))
