"""The study's combined models, as lists of terms."""

from collections.abc import Callable

from reassess.cohort import Cohort
from reassess.models.model_frame import ModelSpec
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.study.terms import After, During, Score, Term, scales_in


def model_specs(
    cohort: Cohort, outcome: str, advised: Callable[[str], str] = lambda scale: "latest"
) -> dict[str, ModelSpec]:
    """By name. A model that the study limits to other outcomes is not among them."""
    models = cohort.study.models
    specs = (
        {}
        if DEFAULT_MODEL in models
        else {DEFAULT_MODEL: _spec(outcome, default_terms(cohort, advised))}
    )
    for name, model in models.items():
        if outcome in (model.outcomes or [outcome]):
            terms = [cohort.terms[text] for text in model.terms]
            specs[name] = _spec(outcome, terms, model.events == "all", model.missing == "exclude")
    return specs


def default_terms(cohort: Cohort, advised: Callable[[str], str]) -> list[Term]:
    """What is known anyway comes first, so that each scale is credited only with what it adds.

    `advised` gives each scale's rule. A scale whose score is a covariate is not entered twice.
    """
    study = cohort.study
    scales = sorted(study.scales, key=lambda name: not study.scales[name].static)
    entered = {
        term.scale for term in cohort.covariates if isinstance(term, Score) and not term.part
    }
    rules = {name: advised(name) for name in scales if name not in entered}
    scores = [Score(rule, name, bare=rule == "latest") for name, rule in rules.items()]
    periods = [term(name) for name in study.data.periods for term in (During, After)]
    return [*cohort.covariates, *scores, *periods]


def _spec(
    outcome: str, terms: list[Term], every_event: bool = False, complete: bool = False
) -> ModelSpec:
    distinct = tuple(dict.fromkeys(terms))
    scales = tuple(dict.fromkeys(scale for term in distinct for scale in scales_in(term)))
    return ModelSpec(outcome, distinct, scales, every_event, distinct if complete else ())
