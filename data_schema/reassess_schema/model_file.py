"""The contents of `model.json`: a study's risk models, whole, with nothing about any person."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from reassess_schema.model_card import ModelCard
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import Days, Settings

MODEL_FORMAT = 2


class DelaySource(StrEnum):
    """How it is known that recent events are missing from the records."""

    NONE = "none found"
    RECORDED = "recorded dates"
    SAG = "sag in events"
    SETTING = "setting"


class RecordingDelay(Settings):
    """The share of events that have reached the records, by their age on the records' last day."""

    source: DelaySource = DelaySource.NONE
    days: list[int] = Field(default=[0])
    share: list[float] = Field(default=[1.0])
    variance: float = 0.0
    """What not knowing it exactly adds to the variance of the log hazard."""


class Factor(Settings):
    """A column that is worked out from the records. It has a term, types, days or waits."""

    term: str | None = None
    """As a study writes it."""
    second_term: bool = False
    """Whether it is the second term of that term's rule."""
    event_types: list[str] | None = None
    """1 once an event of these types is on record in the episode."""
    first_days: int | None = None
    """1 in this many days from the episode's start."""
    waits: dict[str, int] | None = None
    """1 for someone supervised in the community who has gone longer with no assessment on any of
    these scales than the days given for one that they have had."""
    coding: Literal["number", "missing", "category", "curve"] = "number"
    fill: float = 0.0
    """What stands in for a missing number."""
    category: str | None = None
    knots: list[float] = Field(default_factory=list)
    """They fall for a protective scale."""
    position: int = 0
    """Which of a spline's nonlinear columns this is."""


class Role(StrEnum):
    COVARIATE = "covariate"
    SCALE = "scale"
    HISTORY = "earlier events"
    CONTACT = "out of contact"


class Input(Settings):
    """One column of the model: the product of its factors, less its centre."""

    name: str
    source: str
    """The scale, column or kind of event that it comes from."""
    role: Role
    factors: list[Factor]
    centre: float
    prior_sd: float
    """Of its coefficient, before the records narrow or widen that."""


class DriftModel(Settings):
    """What a filtered score needs: how true scores drift, and the noise in one scoring."""

    mean: float
    trend: float
    between: float = Field(ge=0)
    drift: float = Field(ge=0)
    noise: float = Field(gt=0)
    reversion: float = Field(ge=0)


class ScoringStep(Settings):
    """A day from which a scale was scored higher or lower for everyone."""

    day: int
    """The first of the new scoring, from 1970 where times are dates."""
    size: float
    """The points by which scores rose."""
    office: str | None = None
    """None if it was in every office."""
    carried: float = Field(default=0.0, ge=0, lt=1)
    """The share of each total that is carried over from the form before, and so lags behind."""
    earlier_is_standard: bool = False
    """Whether it is taken off later scores. Otherwise it is added to earlier ones."""


class TimeShape(Settings):
    """The log hazard for a day, by time offence-free: straight between these days, flat after."""

    days: list[int]
    log_hazard: list[float]


class LaterBand(Settings):
    """A stretch of time after the stated horizon, in which today's inputs count for less."""

    until_days: int
    intercept: float
    slope: float
    time_slope: float
    unrecorded_slope: float = Field(ge=0)
    """How far the chance of an offence that is not yet on record still counts."""


class RepeatModel(Settings):
    """The hazard of a further event, for people who have had one in this episode.

    It multiplies its own time shape, which starts at their latest event.
    """

    coef: list[float]
    """For the constant, the inputs' linear predictor, and the log time since the last event."""
    variance: list[list[float]]
    longest_days: int
    time_shape: TimeShape
    floor: float = Field(ge=0, le=1)
    """Their risk is at least this share of what it would be with no event."""


class LevelScale(Settings):
    """What turns a risk into a level, a percentile and a risk ratio."""

    names: list[str]
    cut_points: list[float]
    """The risk at which each level after the first begins."""
    percentiles: list[float]
    """The 1st to the 99th percentile of risk among people under supervision."""


class OutcomeModel(Settings):
    """The risk model for one outcome."""

    event_types: list[str]
    horizon_days: int
    scales: list[str]
    """A person has a risk once they have been assessed on any of these."""
    traits: dict[str, list[str] | None]
    """The columns in use, each with its common categories, or None for a number."""
    drift: dict[str, DriftModel]
    """For each scale that enters by a filtered score."""
    inputs: list[Input]
    coef: list[float]
    """For the constant, the two terms of time since the start, and then the inputs."""
    variance: list[list[float]]
    competing_coef: list[float] | None
    """The same columns' log hazard of a competing event. None if there were no such events."""
    observed_competing_coef: list[float] | None = None
    """If this is given, `competing_coef` leaves out the inputs that may only raise a risk, and
    `coef` has taken up what they do to the competing hazard."""
    time_shape: TimeShape
    last_landmark: int
    later_bands: list[LaterBand] = Field(default_factory=list)
    repeat: RepeatModel | None = None
    levels: LevelScale | None = None
    delay: RecordingDelay = RecordingDelay()
    within: list[str] = Field(default_factory=list)
    """The wider outcomes, whose risks this one's never exceeds."""
    ranks_people: bool | None = None
    """Whether the records could tell people's risks apart. None if that was not judged."""


class ModelFile(Settings):
    format_version: int = MODEL_FORMAT
    title: str
    card: ModelCard
    time: Literal["dates", "days"]
    last_day: int | None
    """The last day of the records that it was fitted to, from 1970 where times are dates."""
    scales: dict[str, Scale]
    steps: dict[str, list[ScoringStep]] | None = None
    """By scale, what puts scores on the model's standard. If None, it takes them as recorded."""
    competing: list[str]
    lag_days: int
    lookback_days: int
    gap_days: Days | None = None
    remand_days: Days | None = None
    follow_up: Literal["supervision", "records"] | None = None
    """Where a file lacks any of these three, the study's setting stands."""
    outcomes: dict[str, OutcomeModel]
