"""The settings behind a synthetic export."""

import datetime as dt
from dataclasses import dataclass, field, fields
from typing import Any, Self

from reassess.simulate.world import ScoreProcess
from reassess_schema.errors import InputError


def _awkward(default: Any, tidy: Any = 0.0) -> Any:
    """A setting with a realistic default, and the value that switches it off."""
    return field(default=default, metadata={"tidy": tidy})


@dataclass(frozen=True, kw_only=True)
class ExportWorld(ScoreProcess):
    """What is true, and how the records get it wrong. Rates are yearly; a ratio is a hazard ratio.

    The defaults resemble a probation agency. `ExportWorld.tidy()` has none of the awkwardness.
    """

    # The agency
    record_years: float = 8
    """People start evenly over this many years before the extract date."""
    future_years: float = 5
    """True scores run on this long after it, which is the longest horizon for a true risk."""
    order_years: float = 3
    """The mean length of an order."""
    women_share: float = 0.1
    death_rate: float = 0.008

    # True scores, beside the settings of ScoreProcess
    reversion: float = 0.1
    acute_swing: float = 1.8
    """The SD of the true acute score (0–21) around the person's usual level."""

    # The hazard
    rates: dict[str, float] = field(
        default_factory=lambda: {"sexual": 0.008, "violent": 0.016, "general": 0.03}
    )
    """Each kind of offence's long-run rate, at age 38, static 2, acute 5 and the mean stable."""
    static_ratio: float = 1.15
    """For one point of the static score."""
    stable_ratio: float = 1.08
    """For one point of the current true stable score."""
    acute_ratio: float = 1.12
    """For one point of the current true acute score."""
    age_ratio: float = 0.985
    """For one year of age at the episode's start."""
    group_ratio: float = 1.0
    """Group B against the others, which no score shows."""
    starting_ratio: float = 2.0
    """A kind's hazard starts at this many times its long-run level. It does so in each episode,
    and again after each offence of that kind."""
    half_life_years: float = 1.5
    """The time offence-free in which that excess halves."""
    other_offence_ratio: float = 1.0
    """After an offence of another kind in the same episode."""
    shift_ratio: float = 1.0
    """Multiplies everyone's hazard from `shift_date` on."""
    shift_date: dt.date = dt.date(2023, 1, 1)
    violation_rate: float = 0.12
    """Violations under supervision, at the mean scores. They follow the scores as offences do."""

    # The programme. By default it is a sham: given at random, and without effect.
    programme_share: float = 0.3
    """The share offered a place, 1 to 18 months in. It is taken if their first order still runs."""
    programme_days: int = 120
    programme_selection: float = 0.0
    """The log odds of an offer, for each point of the first true stable score."""
    during_programme_ratio: float = 1.0
    after_programme_ratio: float = 1.0
    programme_change: float = 0.0
    """What it adds to the true stable score, gradually and for good. Negative is improvement."""

    # The forms
    stable_days: float = 180
    """The mean gap between stable assessments."""
    acute_days: float = 30
    """The mean gap between acute ones, whose error is binomial, and near 1.9."""
    useless_scale: bool = False
    """Adds a scale, scored with the stable one, that is related to nothing."""
    office_bias: float = 0.0
    """The points that the Harbour office adds to stable scores."""
    error_follows_score: bool = False
    """If True, the stable error is `sem` at the mean and shrinks towards the scale's ends."""
    intake_error: float = 0.0
    """The SD of further error in each episode's first stable score."""
    carry_over: float = 0.0
    """The chance that a stable item is left as it was on the last form."""
    rise_after_offence: float = 0.0
    """The points that raters add to stable scores for a year after an offence, charged or not."""
    double_share: float = 0.0
    """The share of stable assessments that a second officer scores too, from a blank form."""

    # The official levels
    official_levels: bool = True
    """Whether stable forms carry a level, calculated from their total and the static score."""
    override_share: float = 0.15
    """The share of forms on which the officer would move it by one, three times in four upwards."""
    override_insight: float = 0.0
    """From 0, where overrides are noise, to 1, where they follow the risk that the level misses."""

    # The awkwardness
    rater_sd: float = _awkward(0.4)
    """The SD of the harshness that all of one officer's stable scores share."""
    static_for_women: bool = _awkward(False, tidy=True)
    """Whether the static scale is scored for women. It bears on their hazard either way."""
    officer_change_rate: float = _awkward(0.4)
    """Each change closes an order's row, and opens another on the next day."""
    concurrent_share: float = _awkward(0.12)
    """The share of orders with a second one running inside them."""
    further_order_share: float = _awkward(0.6)
    """The share of offences that bring a new order, which lengthens an episode or starts one."""
    return_share: float = _awkward(0.08)
    """The share of people who come back for a second episode with no offence on these records."""
    open_ends: bool = _awkward(True, tidy=False)
    """Whether a running order or programme has a blank end, in place of the extract date."""
    remand_share: float = _awkward(0.55)
    """The share of offences followed within two days by custody. The charge is dated inside it."""
    breach_share: float = _awkward(0.3)
    """The share of violations that lead to custody."""
    charge_lag_days: float = _awkward(40.0)
    """The mean time from an offence to its charge, without remand. On remand it is a tenth."""
    blank_offence_share: float = _awkward(0.15)
    """The share of offences with only a charge date."""
    extra_charges: float = _awkward(0.6)
    """The mean number of further charges, of the same kind, for one offence."""
    recording_delay_days: float = _awkward(10.0)
    """The mean time from a charge to its entry. One not entered by the extract date is absent."""
    recorded_column: bool = True
    """Whether the export gives the day of entry."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith(("_share", "carry_over", "_insight")) and not 0 <= value <= 1:
                raise InputError(f"{name} must be from 0 to 1.")
            if name.endswith(("_ratio", "_years")) and not value > 0:
                raise InputError(f"{name} must be above 0.")

    @classmethod
    def tidy(cls, **settings: Any) -> Self:
        """One order a person, true dates and no custody, but for any `settings` given."""
        off = {each.name: each.metadata["tidy"] for each in fields(cls) if each.metadata}
        return cls(**(off | settings))
