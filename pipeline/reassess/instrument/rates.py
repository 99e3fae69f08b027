"""The rate in each level or band of scores, for everyone and by group."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import Floats, Mask
from reassess.cohort import Cohort
from reassess.engine.evidence import SIGNIFICANCE
from reassess.instrument.bands import Bands
from reassess.instrument.incidence import Incidence, incidence, smaller_sum
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.time_at_risk import EVENT
from reassess.risk.groups import membership
from reassess.stats.inference import Z95, Interval
from reassess.stats.kaplan_meier import cumulative_hazard
from reassess.stats.rate_ratio import compare_groups
from reassess_schema.outputs.conclusions import Rate

Line = dict[str, object]


@dataclass(frozen=True)
class RatesByBand:
    """At one horizon."""

    marks: Landmarks
    bands: Bands
    horizon: int
    published: Floats
    """Each person's published rate, or NaN."""

    def for_everyone(self) -> Iterator[Line]:
        everyone = np.ones(len(self.marks), dtype=bool)
        cells = [self._cell(band, everyone) for band in range(len(self.bands.labels))]
        median, _ = cells[int(np.quantile(self.bands.band, 0.5, method="lower"))]
        steps = len(np.unique(self.bands.band)) - 1
        for band, (own, line) in enumerate(cells):
            if below := [other for other, _ in cells[:band] if other.people]:
                # An empty level is passed over, but the step is then not shared, or it would tell.
                before, _ = cells[band - 1]
                step = compare(own.interval, below[-1].interval, steps)
                line |= {"step": step, "before": before.fewest}
            line |= _ratio(own, median).named("risk_ratio") | {"median": median.fewest}
            yield line | {"column": None, "group": None}

    def by_group(self, cohort: Cohort, column: str) -> Iterator[Line]:
        names, code = membership(cohort, column, self.marks.episode)
        groups, of_raters = np.unique(code), cohort.names_raters(column)
        for band in range(len(self.bands.labels)):
            cells = [self._cell(band, code == group) for group in groups]
            people = smaller_sum([own.people for own, _ in cells])
            events = smaller_sum([own.fewest for own, _ in cells])
            for i, (_, line) in enumerate(cells):
                line |= {"column": column, "group": names[groups[i]], "of_raters": of_raters}
                yield line | {"smaller_people": people[i], "smaller_events": events[i]}

    def _cell(self, band: int, group: Mask) -> tuple[Incidence, Line]:
        rows, size = group & (self.bands.band == band), int(group.sum())
        own = incidence(self.marks.where(rows), self.horizon)
        line: Line = {**self.bands.labels[band], "horizon_days": self.horizon, **own.columns}
        line |= {"share": own.people / size, "group_people": size}
        if own.people and (expected := float(self.published[rows].mean())) > 0:
            line |= {"expected": expected} | own.expected_over_observed(expected).named("eo")
        return own, line


def compare(own: Interval, other: Interval, steps: int = 1) -> Rate:
    """By Newcombe's (1998) interval for a difference, which is made from the two rates' own.

    Among more than two `steps` it is widened, by Bonferroni's rule, so that chance alone shows a
    fall at any of them at most 5% of the time. The same goes for a rise.
    """
    if np.isnan(gap := own.value - other.value):
        return Rate.CANNOT_TELL
    upper, lower = (own, other) if gap > 0 else (other, own)
    widening = special.ndtri(1 - SIGNIFICANCE / max(steps, 2)) / Z95
    if abs(gap) <= widening * np.hypot(upper.value - upper.low, lower.high - lower.value):
        return Rate.NO_CLEAR_DIFFERENCE
    return Rate.HIGHER if gap > 0 else Rate.LOWER


def _ratio(own: Incidence, other: Incidence) -> Interval:
    if not (own.rate > 0 and other.rate > 0):
        return Interval(np.nan)
    if own is other:
        return Interval(1)
    se = np.sqrt(own.variance / own.rate**2 + other.variance / other.rate**2)
    return Interval.normal(np.log(own.rate / other.rate), se).through(np.exp)


def gaps_between_groups(
    marks: Landmarks, bands: Bands, cohort: Cohort, column: str
) -> Iterator[Line]:
    """Over all follow-up, among people with the same level or score.

    Exposure is the pooled cumulative hazard, so groups may be followed for different times. The
    report names a gap in any column and for any outcome, so `p` allows for them all. It does not
    allow for the scales, which repeat nearly the same test on the same people.
    """
    tests = len(cohort.study.analysis.groups) * len(cohort.study.modelled)
    names, code = membership(cohort, column, marks.episode)
    event = marks.status == EVENT
    exposure = cumulative_hazard(marks.time, event)
    gaps = compare_groups(code, bands.point, event, exposure, marks.person)
    for group in np.unique(code):
        own = code == group
        line: Line = {"column": column, "group": names[group], "people": own.sum()}
        line["fewest"] = np.bincount(2 * own + event, minlength=4).min()
        if gap := gaps.get(group):
            line |= gap.ratio.named("rate_ratio") | {"p": min(gap.p * tests, 1)}
        yield line | {"of_raters": cohort.names_raters(column)}
