"""The `[analysis]` section and its relatives."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reassess_schema.rules import Rule
from reassess_schema.study.settings import (
    Day,
    Days,
    Label,
    Settings,
    Share,
    Span,
    header_key,
    label_key,
    names_staff,
)


class Levels(Settings):
    """Thresholds of the local levels, which are ours and not the agency's."""

    horizon_days: Span = 730
    """The follow-up that the thresholds refer to."""
    lowest: Share = 0.05
    """Local level I is a rate below this."""
    highest: Share = 0.85
    """Local level V is a rate of this or more."""
    odds_ratio: float = Field(default=1.44, gt=1)
    """Local level III is within this odds ratio of the median, each way."""
    split_iv: bool = False
    """Whether to divide local level IV into IVa and IVb."""
    cut_points: list[Share] | None = Field(default=None, min_length=4, max_length=5)
    """Your own risks, within `[analysis]`'s `horizon_days`, at which local levels II to V
    begin. Five give IVa and IVb."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lowest >= self.highest:
            raise ValueError("lowest must be below highest")
        if self.cut_points and self.cut_points != sorted({*self.cut_points}):
            raise ValueError("cut_points must rise")
        return self

    @property
    def names(self) -> list[str]:
        split = len(self.cut_points) == 5 if self.cut_points else self.split_iv
        return ["I", "II", "III", *(["IVa", "IVb"] if split else ["IV"]), "V"]


class Official(Settings):
    """The agency's own levels."""

    levels: list[Label] = Field(min_length=2)
    """From lowest to highest, as the columns `calculated_level` and `final_level` write them."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({*map(label_key, self.levels)}) < len(self.levels):
            raise ValueError("levels lists a level twice. Remove one")
        return self


class StepDown(Settings):
    """The rule for stepping people down, whose [record](methods-instrument.md#stepping-down) is
    reported."""

    level: Label | None = None
    """The highest level that qualifies: an official one, or a local one without `[official]`.
    Default: the second lowest, or the lowest of three or fewer."""
    clean_days: Span = 365
    """Days running with no event of any type, custody, absconding or time unobserved."""

    def highest(self, levels: list[str]) -> int:
        """The position of `level` among these, which run from the lowest."""
        if self.level is None:
            return int(len(levels) > 3)
        if label_key(self.level) not in (keys := [*map(label_key, levels)]):
            raise ValueError(f"step_down.level is not a level. Choose from {', '.join(levels)}")
        return keys.index(label_key(self.level))


class Norms(Settings):
    """A published table of expected rates, to check against this cohort."""

    scale: str
    """The scale that it is for, or `calculated_level` or `final_level`."""
    outcome: str
    """The outcome that it is for."""
    path: str
    """A file with the columns `score` and `rate` (0.12 or 12%). A level's score is its name."""
    horizon_days: Span
    """The follow-up that its rates refer to."""


class Model(Settings):
    """A Cox model whose terms are added one at a time."""

    terms: list[str] = Field(min_length=1, max_length=60)
    """Its [terms](methods-cox.md#terms), in order. The study's covariates enter only if listed."""
    outcomes: list[str] | None = Field(default=None, min_length=1)
    """The outcomes to fit it to. Default: all."""
    events: Literal["first", "all"] = "first"
    """Whether only the first event counts, or every one, as in the Andersen–Gill model."""
    missing: Literal["indicator", "exclude"] = "indicator"
    """Whether days on which a term has no value get an indicator, or are left out."""


class Analysis(Settings):
    """What to fit."""

    covariates: list[str] = Field(default_factory=list)
    """Terms that enter every rule's model: columns, `age`, other scales and
    [more](methods-cox.md#terms)."""
    risk_terms: list[str] | None = Field(default=None, min_length=1)
    """The terms of the risk models, beside time and earlier events. Default: the covariates, the
    strata and every scale."""
    categorical: list[str] = Field(default_factory=list)
    """Columns, among the terms, whose numbers are codes for categories."""
    groups: list[str] = Field(default_factory=list)
    """Columns to check accuracy by. They enter no risk model unless also covariates."""
    shareable: list[str] = Field(default_factory=list)
    """Columns, such as `office` or a group, whose categories may be named in
    [shared output](privacy.md). Rows about any other column's categories stay restricted."""
    strata: list[str] = Field(default_factory=list)
    """Columns whose categories each get their own baseline hazard."""
    cluster: str | None = None
    """A column, such as office, to cluster the Cox models' errors by. Default: the person."""
    rules: list[Rule] | None = Field(default=None, min_length=1)
    """The rules to compare. Default: all that can be estimated."""
    solver: Literal["reassess", "lifelines"] = "reassess"
    """What fits the rules: our own one-pass solver, or stock lifelines, which is far slower."""
    outcomes: list[str] | None = Field(default=None, min_length=1)
    """The outcomes to model. Default: all. Any of them still ends what counts as change."""
    competing: list[Label] = Field(default_factory=list)
    """Event types, such as death, after which the outcome cannot happen."""
    lag_days: Days = 0
    """Use every assessment this many days later."""
    lookback_days: Days = 365
    """How long before `start` an assessment still counts as history."""
    as_of: Day | None = None
    """Use only what was dated by this day."""
    subset: dict[str, list[str | float]] = Field(default_factory=dict)
    """Keep only people with these values, such as `{ region = ["north"] }`."""
    bootstrap: int = Field(default=200, ge=0, le=10_000)
    """The number of person-level bootstrap samples."""
    landmark_days: int = Field(default=180, ge=7, le=36_500)
    """Days between landmarks."""
    horizon_days: Span = 365
    """How far ahead risk is stated."""
    other_horizons: list[Span] = Field(default_factory=list, max_length=10)
    """Further spans in days, such as `[730, 1825]`, for which the caseload gives a risk. `reassess
    score` reads them too. Local levels stay those of `horizon_days`."""
    folds: int = Field(default=5, ge=2, le=20)
    """Folds of people for out-of-sample accuracy."""
    overdue_days: Span | None = None
    """The overdue limit of scales with no `overdue_days` or `expires_days`. Default: 365, or twice
    the median gap between assessments where that gap is under 135 days."""
    details: bool = False
    """Whether to make the specialist [tables](outputs.md) too."""
    seed: int = Field(default=1, ge=0)
    """Seeds the folds, the bootstrap and any sampling."""
    levels: Levels = Levels()
    """Local levels' thresholds for all outcomes."""
    outcome_levels: dict[str, Levels] = Field(default_factory=dict)
    """Local levels' thresholds for single outcomes, by name."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for setting in ("covariates", "groups", "strata", "rules"):
            names = getattr(self, setting) or []
            if len({header_key(name) for name in names}) < len(names):
                raise ValueError(f"{setting} names something twice")
        if staff := [name for name in self.shareable if names_staff(name)]:
            raise ValueError(f"shareable cannot list {staff[0]!r}: staff are never named")
        if both := {*self.strata} & {*self.covariates}:
            raise ValueError(f"{min(both)!r} cannot be both a covariate and a stratum")
        return self
