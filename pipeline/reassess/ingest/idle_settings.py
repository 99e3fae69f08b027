"""Settings that can take no effect. None may pass in silence.

What the study file alone shows stops `check` and `run`. What depends on the records gets a warning,
so that one month's extract never stops a schedule. Neither is part of a study's validation, because
old study files and the settings stored with runs must still open.
"""

from collections.abc import Iterator
from itertools import chain

from reassess.cohort import Cohort
from reassess.ingest.records.events import unmatched_codes
from reassess.ingest.records.opening import Tables
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess_schema.errors import InputError
from reassess_schema.study import Study
from reassess_schema.study.settings import Settings, header_key, toml_key
from reassess_schema.study.terms import Trait, factors
from reassess_schema.tables import SCHEMAS

Idle = Iterator[tuple[str, str]]
"""Each setting, and why it has no effect."""

_FOR_FITS = "risk_terms cluster rules solver bootstrap horizon_days folds levels"
_NO_OUTCOMES = "the study has no [outcomes]"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")


def refuse_idle_settings(study: Study) -> None:
    if problems := _worded(_in_the_file(study)):
        raise InputError(*problems)


def idle_settings(tables: Tables, cohort: Cohort) -> list[str]:
    """Python may give DataFrames for the files, or a stored run's study, so it is only warned."""
    study = cohort.study
    tolerated = _tolerated(study, custody=tables.custody is not None)
    return _worded(_in_the_file(study), tolerated, _values(tables), _names(tables, cohort))


def _worded(*found: Idle) -> list[str]:
    said = "{} has no effect, as {}. Correct that, or remove it."
    return [said.format(*each) for each in dict.fromkeys(chain(*found))]


def _given(section: Settings, heading: str, keys: str, why: str) -> Idle:
    """Those of the keys that are not at their defaults."""
    changed = section.model_dump(include={*keys.split()}, exclude_defaults=True)
    return ((f"The setting {key} under [{heading}]", why) for key in changed)


def _in_the_file(study: Study) -> Idle:
    return chain(() if study.narrowed else _outcomes(study), _limits(study), _sources(study))


def _outcomes(study: Study) -> Idle:
    analysis, modelled = study.analysis, {*study.modelled}
    named = {f"[models.{toml_key(name)}]": model.outcomes for name, model in study.models.items()}
    if not modelled:
        yield from _given(analysis, "analysis", _FOR_FITS, _NO_OUTCOMES)
        yield from ((heading, _NO_OUTCOMES) for heading in named)
    elif modelled <= {*analysis.outcome_levels}:
        yield from _given(analysis, "analysis", "levels", "outcome_levels covers every outcome")
    for at, norms in enumerate(study.norms, 1):
        named[f"[[norms]] number {at} ({norms.path})"] = [norms.outcome]
    named["[analysis.outcome_levels]"] = [*analysis.outcome_levels]
    for heading, outcomes in named.items():
        for name in (o for o in outcomes or () if o not in modelled):
            yield f"{name!r} under {heading}", "outcomes under [analysis] leaves it out"


def _limits(study: Study) -> Idle:
    analysis, dynamic = study.analysis, (study.scales[name] for name in study.dynamic_scales)
    if all(scale.overdue_days or scale.expires_days for scale in dynamic):
        yield from _given(analysis, "analysis", "overdue_days", "every scale has its own limit")
    own = {f"outcome_levels.{toml_key(name)}": it for name, it in analysis.outcome_levels.items()}
    for name, levels in {"levels": analysis.levels, **own}.items():
        if cuts := levels.cut_points:
            keys = "horizon_days lowest highest odds_ratio" + " split_iv" * (len(cuts) < 5)
            yield from _given(levels, f"analysis.{name}", keys, "cut_points sets the levels")
    for name, scale in study.scales.items():
        heading = f"scales.{toml_key(name)}"
        if scale.static:
            keys = "reliability sd sem change_method"
            yield from _given(scale, heading, keys, "a static scale does not change")
        if not scale.items:
            # A preset fills in its items' settings, whether or not the study has items.
            keys = "not_applicable" + " item_min item_max items_correlate" * (not scale.preset)
            yield from _given(scale, heading, keys, "the scale has no items")


def _sources(study: Study) -> Idle:
    data = study.data
    for table, source in data.sources():
        if source.sheet and not (source.path or "").lower().endswith(_WORKBOOKS):
            yield f"The setting sheet of {table}", "that source is not a workbook"
        if source.encoding and not _is_text(source.path):
            yield f"The setting encoding of {table}", "that source is not a file of text"
        # Any column of the people or the orders can be a term, under the name that it is given.
        unread = {*source.columns} - {*SCHEMAS[table].columns, "extract_date"}
        for role in sorted(unread) if table not in ("people", "supervision") else ():
            yield f"{role!r} in the columns of {table}", f"it is not read from {table}"
    paths = [*(source.path for _, source in data.sources()), *(own.path for own in study.norms)]
    if not any(map(_is_text, paths)):
        yield from _given(data, "data", "encoding", "no source is a file of text")


def _is_text(path: str | None) -> bool:
    """Statistical files count, since some name no encoding or the wrong one."""
    return bool(path and not path.lower().endswith((*_WORKBOOKS, ".parquet")))


def _tolerated(study: Study, *, custody: bool) -> Idle:
    """A saved model may need these, so nobody is made to remove them. `sem` is known to win."""
    if not custody:
        yield from _given(study.data, "data", "remand_days", "there is no [data.custody]")
    if not study.modelled:
        keys = "groups landmark_days other_horizons"
        yield from _given(study.analysis, "analysis", keys, _NO_OUTCOMES)
        yield from _given(study.data, "data", "complete_to", _NO_OUTCOMES)
    for name, scale in study.scales.items():
        heading = f"scales.{toml_key(name)}"
        if scale.sem and not scale.static:
            yield from _given(scale, heading, "reliability", "sem wins over it")
        if not scale.max_missing_items:
            yield from _given(scale, heading, "missing_items", "max_missing_items is 0")
    if (model := study.schedule.model) and not study.locate(model).exists():
        yield from _given(study.schedule, "schedule", "model", "there is no such file")


def _values(tables: Tables) -> Idle:
    for sheet in filter(len, tables.sheets):
        for name, unwanted in sheet.source.drop.items():
            values = read_categories(sheet, sheet[name])
            # The value is not quoted, since it could be a person's id.
            for at, value in enumerate(unwanted, 1):
                if not is_one_of(values, [value]).any():
                    yield f"Value {at} to drop from {name!r} in {sheet.label}", "no row has it"
        if sheet.source.types and (codes := unmatched_codes(sheet)):
            listed = ", ".join(codes[:10]) + f" and {len(codes) - 10} more" * (len(codes) > 10)
            yield f"Listing {listed} in the types of {sheet.label}", "no row has such a code"


def _names(tables: Tables, cohort: Cohort) -> Idle:
    for name in cohort.retired:
        scale, heading = cohort.study.all_scales[name], f"scales.{toml_key(name)}"
        yield from _given(scale, heading, "overdue_days", "the scale is retired")
    analysis = cohort.study.analysis
    read = {*map(header_key, [*cohort.traits, *["office"] * bool(cohort.placements.offices)])}
    for name in (name for name in analysis.shareable if header_key(name) not in read):
        yield f"{name!r} in shareable", "no group, term or stratum has that name"
    for name in (name for name in analysis.categorical if name not in tables.term_columns):
        yield f"{name!r} in categorical", "no column among the terms is written that way"
    for text in analysis.risk_terms or ():
        if any(
            isinstance(f, Trait) and cohort.names_raters(f.name)
            for f in factors(cohort.terms[text])
        ):
            yield f"{text!r} in risk_terms", "a risk never depends on who the staff are"
