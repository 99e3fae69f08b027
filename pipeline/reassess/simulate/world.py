"""The settings behind a synthetic cohort."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ScoreProcess:
    """How true stable scores move, and how well they are seen.

    The defaults resemble the field: a 0–26 scale with a mean near 7.5 and an SD near 5.
    """

    mean: float = 7.8
    """The mean true score at the start."""
    sd: float = 4.8
    """The SD of true scores at the start."""
    drift: float = 1.5
    """The SD of a year's true change."""
    trend: float = -0.3
    """Mean true change a year."""
    reversion: float = 0.0
    """The yearly rate at which true scores close their distance from the cohort's mean."""
    sem: float = 2.0
    """The standard error of measurement of a total."""


@dataclass(frozen=True)
class World(ScoreProcess):
    """What is true of the people in tidy tables, with ways to break the model."""

    bounded: bool = True
    """Whole scores from 0 to 26. If False, scores are unbounded and the drift model is exact."""
    visit_days: float = 180
    assessed_years: float = 3.4
    """How long reassessment goes on, on average."""
    hazard_ratio: float = 1.12
    """The hazard ratio for one point of the current true score."""
    static_ratio: float = 1.15
    """The hazard ratio for one point of the static score."""
    rates: dict[str, float] = field(
        default_factory=lambda: {"sexual": 0.013, "violent": 0.029, "general": 0.05}
    )
    """Offences a year, at the mean scores."""
    death_rate: float = 0.006
    custody_rate: float = 0.08
    """Spells a year."""
    intake_years: float = 9
    follow_years: float = 5
    early_end_rate: float = 0.03
    """Moves out of the area, a year."""
    raters: int = 25
    rater_sd: float = 0.0
    """The SD of the harshness that all of one rater's scores share."""
    copy_share: float = 0.0
    """The share of reassessments that copy the last score."""
    double_share: float = 0.0
    """The share of assessments that a second rater scores too."""
    crisis_visits: float = 0.0
    """How much sooner the next visit comes after true deterioration: a log rate, a point."""
    group_ratio: float = 1.0
    """The southern region's hazard against the others', which no score shows."""
    improved_ratio: float = 1.0
    """Multiplies the hazard while the scores so far show reliable improvement."""
    items: bool = False
