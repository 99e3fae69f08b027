"""The study's combined models, as lists of terms."""

from collections.abc import Callable

from reassess.cohort import Cohort
from reassess.models.model_frame import ModelSpec
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.study import Study
from reassess_schema.study.sources import PeriodKind
from reassess_schema.study.terms import After, During, Score, Term, scales_in

_TERMS: dict[PeriodKind, list[Callable[[str], Term]]] = {
    PeriodKind.PROGRAMME: [During, After],
    PeriodKind.OTHER: [During, After],
    PeriodKind.ABSCONDED: [During],
    PeriodKind.UNOBSERVED: [],
}


def model_names(study: Study, outcome: str) -> list[str]:
    """A model that the study limits to other outcomes is not among them."""
    named = [name for name, m in study.models.items() if outcome in (m.outcomes or [outcome])]
    return named if DEFAULT_MODEL in study.models else [DEFAULT_MODEL, *named]


def model_spec(cohort: Cohort, name: str, outcome: str, advised: Callable[[str], str]) -> ModelSpec:
    """`advised` gives a scale's rule. Only the built-in default model asks it."""
    if (model := cohort.study.models.get(name)) is None:
        return _spec(outcome, default_terms(cohort, advised))
    terms = [cohort.terms[text] for text in model.terms]
    return _spec(outcome, terms, model.events == "all", model.missing == "exclude")


def default_terms(cohort: Cohort, advised: Callable[[str], str]) -> list[Term]:
    """What is known anyway comes first, so that each scale is credited only with what it adds.

    A scale whose score is a covariate is not entered twice.
    """
    study = cohort.study
    scales = sorted(cohort.scales_in_use, key=lambda name: not study.scales[name].static)
    entered = {
        term.scale for term in cohort.covariates if isinstance(term, Score) and not term.part
    }
    rules = {name: advised(name) for name in scales if name not in entered}
    scores = [Score(rule, name, bare=rule == "latest") for name, rule in rules.items()]
    periods = [
        term(name) for name, period in study.data.periods.items() for term in _TERMS[period.kind]
    ]
    return [*cohort.covariates, *scores, *periods]


def _spec(
    outcome: str, terms: list[Term], every_event: bool = False, complete: bool = False
) -> ModelSpec:
    distinct = tuple(dict.fromkeys(terms))
    scales = tuple(dict.fromkeys(scale for term in distinct for scale in scales_in(term)))
    return ModelSpec(outcome, distinct, scales, every_event, distinct if complete else ())
