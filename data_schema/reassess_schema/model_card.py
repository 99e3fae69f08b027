"""The part of `model.json` that describes the models: their data, terms, accuracy and limits."""

from pydantic import Field

from reassess_schema.study.analysis import Levels
from reassess_schema.study.settings import Settings


class Estimate(Settings):
    """With its 95% bounds."""

    value: float
    low: float
    high: float


class GroupAccuracy(Settings):
    column: str
    group: str
    eo: Estimate
    auc: Estimate


class Spread(Settings):
    mean: float
    sd: float = Field(gt=0)


class CaseMix(Settings):
    """What the people looked like, so that later records can be held against them."""

    of_caseload: bool
    """Whether these are the people supervised on the last day, or else everyone at entry."""
    people: int
    inputs: dict[str, Spread]
    unfamiliar: dict[str, float]
    """For each column, the share with no value or with a category too rare to be named."""


class OutcomeCard(Settings):
    people: int
    events: int
    """Both counts are rounded to a multiple of five."""
    hazard_ratios: dict[str, Estimate]
    accuracy: dict[str, Estimate]
    """Cross-validated, by metric. Empty if it could not be estimated."""
    groups: list[GroupAccuracy]
    case_mix: CaseMix
    levels: Levels
    """The settings that the levels were made by."""
    scoring_error: float = 0.0
    """The SD that the scales' measurement error gives the log hazard, or 0 if that is unknown."""


class ModelCard(Settings):
    data: str
    outcome_types: dict[str, list[str]]
    """Every outcome of the study, with a model or not."""
    event_types: dict[str, float]
    """Each common or modelled type in the records, and the share of the caseload who had one."""
    rare_types: bool
    """Whether the records had other types, each too rare to be named."""
    outcomes: dict[str, OutcomeCard]
    limits: list[str]
    recalibrations: list[str] = Field(default_factory=list)
    """What has been changed since the fit, oldest first."""
