"""What a saved model needs from a study, and the study that reads just that."""

from collections.abc import Iterator, Mapping
from typing import Any

from reassess_schema.errors import InputError
from reassess_schema.model_file import ModelFile, OutcomeModel
from reassess_schema.study import Study, parse_study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key
from reassess_schema.study.sources import LEVELS

MAP_TYPES = (
    "Map the records' names to the model's with types = { NAME = [\"...\"] } under [data.events]"
)


def terms_used(model: OutcomeModel) -> list[str]:
    factors = (factor for column in model.inputs for factor in column.factors)
    return list(dict.fromkeys([*model.traits, *(f.term for f in factors if f.term)]))


def event_types_used(model: OutcomeModel, outcomes: Mapping[str, list[str]]) -> list[str]:
    """The types of earlier event that bear on a risk."""
    types = [kind for c in model.inputs for f in c.factors for kind in f.event_types or []]
    for term in terms_used(model):
        if term.startswith("prior(") and term not in model.traits:
            name = term.removeprefix("prior(").removesuffix(")")
            types += outcomes.get(name, [name])
    return list(dict.fromkeys(map(label_key, types + (model.event_types if model.repeat else []))))


def study_for(study: Study, file: ModelFile, *, has_events: bool, judging: bool) -> Study:
    """The study's own sources and spellings, with the model's terms, outcomes and time rules."""
    problems = [*_scale_problems(study, file), *_outcome_problems(study, file, has_events)]
    if problems:
        raise InputError(*problems)
    models, own = file.outcomes.values(), study.analysis
    categorical = [name for m in models for name, known in m.traits.items() if known is not None]
    analysis = {
        "covariates": list(dict.fromkeys(term for model in models for term in terms_used(model))),
        "categorical": list(dict.fromkeys(categorical)),
        "groups": own.groups if judging else [],
        "outcomes": list(file.outcomes) if has_events else None,
        "competing": list(dict.fromkeys([*file.competing, *own.competing])),
        "lag_days": file.lag_days,
        "lookback_days": file.lookback_days,
        "landmark_days": own.landmark_days,
        "other_horizons": own.other_horizons,
        "as_of": own.as_of,
        "subset": own.subset,
    }
    outcomes = file.card.outcome_types if has_events else {}
    settings = study.model_dump(exclude={"models", "norms", "step_down"})
    rules = file.model_dump(include={"gap_days", "remand_days", "follow_up"}, exclude_none=True)
    if judging and study.data.follow_up == "supervision":
        rules.pop("follow_up", None)  # these records may hold no event after supervision ends
    settings["data"] |= rules
    return parse_study(
        settings | {"outcomes": outcomes, "analysis": analysis},
        study.locate(""),
        "The study, with the model's terms",
    )


def _scale_problems(study: Study, file: ModelFile) -> Iterator[str]:
    for name in dict.fromkeys(name for model in file.outcomes.values() for name in model.scales):
        if name not in study.all_scales:
            section = "[official]" if name in LEVELS else f"[scales.{name}]"
            yield f"The model uses the scale {name!r}. Add {section} to the study."
            continue
        then, now = _definition(file.scales[name]), _definition(study.all_scales[name])
        for key in then:
            if key in now and now[key] != then[key]:
                yield (
                    f"The scale {name!r} is not defined as it was for the model: {key} was "
                    f"{then[key]}, and is {now[key]}. Restore that under [scales.{name}] or, if "
                    "the instrument has changed, fit a new model."
                )


def _definition(scale: Scale) -> dict[str, Any]:
    """What gives a score its meaning. Items go by position, since headers may differ."""
    found = scale.model_dump(include={"min", "max", "higher_is_riskier", "static", "expires_days"})
    if not scale.items:
        return found

    def positions(items: list[str]) -> list[int]:
        return sorted(scale.items.index(item) + 1 for item in items)

    return {
        **found,
        **scale.model_dump(include={"max_missing_items", "missing_items"}),
        "the range of each item": [scale.item_range(item) for item in scale.items],
        **{
            f"the place of {key}": positions(getattr(scale, key))
            for key in ("reversed_items", "subtracted_items", "optional_items")
        },
        **{f"the domain {name}": positions(items) for name, items in scale.domains.items()},
    }


def _outcome_problems(study: Study, file: ModelFile, has_events: bool) -> Iterator[str]:
    for name, model in file.outcomes.items():
        types = study.outcomes.get(name, model.event_types)
        if {*map(label_key, types)} != {*map(label_key, model.event_types)}:
            yield (
                f"The model's outcome {name!r} is {', '.join(model.event_types)}, but the study's "
                f"is {', '.join(types)}. Restore it under [outcomes]. {MAP_TYPES}."
            )
        if not has_events and (used := event_types_used(model, file.card.outcome_types)):
            yield (
                f"The model of {name!r} uses earlier events in the episode ({', '.join(used)}). "
                'Add events = "events.csv" under [data]. If there were none, a header will do.'
            )
