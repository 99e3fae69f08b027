"""The part of `model.json` that describes the models: their data, terms, accuracy and limits."""

from typing import Annotated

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
    conclusions: dict[str, str] = Field(default_factory=dict)
    """By question, what its run concluded of its accuracy. People's pages give the cautions."""


class Rate(Settings):
    """How often one kind of record came."""

    rate: float = Field(gt=0, lt=1e3)
    """For a day at risk of one or, for a first assessment, for an episode."""
    weight: float = Field(gt=0, lt=1e9)
    """The number of independent records that would say as much."""
    dispersion: float = Field(ge=1, lt=1e6)
    """How many times an episode's count varied more than a Poisson count does."""


class Records(Settings):
    """What the records looked like. It holds no kind of record that under 11 people had."""

    caseload: dict[str, Rate] = Field(default_factory=dict)
    """By kind of record, in the whole episodes of the people supervised on the last day."""
    everyone: dict[str, Rate] = Field(default_factory=dict)
    flowing: list[tuple[str, int]] = Field(default_factory=list)
    """The kinds that kept coming in, each with the days in which some always came."""
    episodes: int | None = None
    """How many had begun by the model's last day, to a multiple of five."""
    digests: list[Annotated[str, Field(pattern="^[0-9a-f]{128}$")]] = Field(default_factory=list)
    """For the fit and each recalibration, one hash of all of its episodes together."""


class ModelCard(Settings):
    data: str
    outcome_types: dict[str, list[str]]
    """Every outcome of the study, with a model or not."""
    event_types: dict[str, float]
    """Each common or modelled type in the records, and the share of the caseload who had one."""
    rare_types: bool
    """Whether the records had other types, each too rare to be named."""
    records: Records | None = None
    outcomes: dict[str, OutcomeCard]
    limits: list[str]
    recalibrations: list[str] = Field(default_factory=list)
    """What has been changed since the fit, oldest first."""
