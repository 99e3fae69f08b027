"""Settings that can take no effect. None may pass in silence.

Asking for a result that will not be made stops the run, and the rest get a warning. Neither is part
of a study's validation, because old study files and the settings stored with runs must still open.
"""

from collections.abc import Iterator

from reassess.cohort import Cohort
from reassess.ingest.records.opening import Tables
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess_schema.study import Study
from reassess_schema.study.settings import Settings, header_key, toml_key
from reassess_schema.study.terms import Trait, factors
from reassess_schema.tables import SCHEMAS

_FOR_OUTCOMES = (
    "risk_terms groups cluster rules solver bootstrap landmark_days "
    "horizon_days other_horizons folds levels"
)


def never_made(study: Study) -> Iterator[str]:
    asked = {
        f"[[norms]] number {at} ({n.path})": [n.outcome] for at, n in enumerate(study.norms, 1)
    }
    asked |= {
        f"[models.{toml_key(n)}]": m.outcomes or study.modelled for n, m in study.models.items()
    }
    remedy = (
        "List it in outcomes under [analysis]" if study.outcomes else "Add events and [outcomes]"
    )
    for what, outcomes in asked.items():
        if not study.narrowed and {*outcomes}.isdisjoint(study.modelled):
            which = f"the outcome {outcomes[0]!r} is not" if outcomes else "no outcome is"
            yield (
                f"{what} would give no result, as {which} modelled. {remedy}, or remove that entry."
            )


def idle_settings(tables: Tables, cohort: Cohort) -> Iterator[str]:
    study = cohort.study
    found = [*_analysis(study), *_scales(cohort), *_sources(tables), *_names(tables, cohort)]
    for setting, why in dict.fromkeys(found):
        yield f"{setting} has no effect, as {why}. Correct that, or remove it."


def _given(section: Settings, heading: str, keys: str, why: str) -> Iterator[tuple[str, str]]:
    """Those of the keys that are not at their defaults."""
    changed = section.model_dump(include={*keys.split()}, exclude_defaults=True)
    return ((f"The setting {key} under [{heading}]", why) for key in changed)


def _analysis(study: Study) -> Iterator[tuple[str, str]]:
    analysis, modelled = study.analysis, {*study.modelled}
    if not modelled:
        yield from _given(analysis, "analysis", _FOR_OUTCOMES, "the study has no [outcomes]")
        yield from _given(study.data, "data", "complete_to", "the study has no [outcomes]")
    elif modelled <= {*analysis.outcome_levels} and not study.narrowed:
        yield from _given(analysis, "analysis", "levels", "outcome_levels covers every outcome")
    if all(
        study.scales[n].overdue_days or study.scales[n].expires_days for n in study.dynamic_scales
    ):
        yield from _given(analysis, "analysis", "overdue_days", "every scale has its own limit")
    own = {f"outcome_levels.{toml_key(name)}": it for name, it in analysis.outcome_levels.items()}
    for name, levels in {"levels": analysis.levels, **own}.items():
        if levels.cut_points:
            keys = "horizon_days lowest highest odds_ratio" + " split_iv" * (
                len(levels.cut_points) < 5
            )
            yield from _given(levels, f"analysis.{name}", keys, "cut_points sets the levels")
    named = {f"models.{toml_key(name)}": model.outcomes for name, model in study.models.items()}
    for heading, outcomes in {
        "analysis.outcome_levels": [*analysis.outcome_levels],
        **named,
    }.items():
        for name in (o for o in outcomes or () if o not in modelled and not study.narrowed):
            yield f"{name!r} under [{heading}]", "outcomes under [analysis] leaves it out"
    if (model := study.schedule.model) and not study.locate(model).exists():
        yield from _given(study.schedule, "schedule", "model", "there is no such file")


def _scales(cohort: Cohort) -> Iterator[tuple[str, str]]:
    for name, scale in cohort.study.scales.items():
        # A preset fills in its items' settings, whether or not the study has items.
        of_items = "not_applicable" + " item_min item_max items_correlate" * (not scale.preset)
        for holds, keys, why in (
            (scale.static, "reliability sd sem change_method", "a static scale does not change"),
            (scale.sem and not scale.static, "reliability", "sem wins over it"),
            (not scale.items, of_items, "the scale has no items"),
            (not scale.max_missing_items, "missing_items", "max_missing_items is 0"),
            (name in cohort.retired, "overdue_days", "the scale is retired"),
        ):
            yield from _given(scale, f"scales.{toml_key(name)}", keys, why) if holds else ()


def _sources(tables: Tables) -> Iterator[tuple[str, str]]:
    data = tables.study.data
    if tables.custody is None:
        yield from _given(data, "data", "remand_days", "there is no [data.custody]")
    for table, source in data.sources():
        if source.sheet and ".xls" not in (source.path or "").lower():
            yield f"The setting sheet of {table}", "that source is not a workbook"
        # Any column of the people or the orders can be a term, under the name that it is given.
        unread = {*source.columns} - {*SCHEMAS[table].columns, "extract_date"}
        for role in sorted(unread) if table not in ("people", "supervision") else ():
            yield f"{role!r} in the columns of {table}", f"it is not read from {table}"
    for sheet in filter(len, tables.sheets):
        for name, unwanted in sheet.source.drop.items():
            values = read_categories(sheet, sheet[name])
            # The value is not quoted, since it could be a person's id.
            for at in (
                i for i, value in enumerate(unwanted, 1) if not is_one_of(values, [value]).any()
            ):
                yield f"Value {at} to drop from {name!r} in {sheet.label}", "no row has it"


def _names(tables: Tables, cohort: Cohort) -> Iterator[tuple[str, str]]:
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
