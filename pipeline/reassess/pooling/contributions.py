"""What one run's shared tables give to each pooled estimate, or why they give nothing."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from reassess.engine.evidence import Evidence
from reassess.engine.rows import Row
from reassess.stats.inference import Z95, Interval, fieller_interval
from reassess_schema.outputs.change.effects import Effect

_PARTS = ("observed_coef", "observed_se", "slope", "slope_se")


class Contribution(NamedTuple):
    figures: tuple[float, ...] = ()
    """Estimates, each followed by its standard error. There are none if the run is left out."""
    own: Interval = Interval(np.nan)
    note: str = ""


def left_out(evidence: Evidence, row: Row) -> Contribution:
    if evidence.outcome and evidence.outcome not in evidence.study.modelled:
        why = "it did not model this outcome"
    elif row.spec.part not in evidence.parts:
        why = f"it did not run the part “{row.spec.part}”"
    elif "cause" in row.spec and row["cause"]:
        why = f"not estimable: {row['cause']}"
    elif row["hidden"] or (evidence.outcome and not evidence.row("analysed").has("events")):
        why = "hidden, as it rests on too few people"
    else:
        why = "its shared tables do not hold it"
    return Contribution(note=why)


def _usable(figures: tuple[float, ...], own: Interval, note: str = "") -> Contribution:
    if np.isfinite(figures).all() and min(figures[1::2]) > 0:
        return Contribution(figures, own, note)
    return Contribution(note="its shared figures give no standard error")


def hazard_ratio(evidence: Evidence, rule: str) -> Contribution:
    if not (row := evidence.row("models", rule=rule)).has("coef", "se", "robust_se"):
        return left_out(evidence, row)
    # Robust errors run small where the clusters are a few offices.
    se = max(row.se, row.robust_se) if evidence.study.analysis.cluster else row.robust_se
    return _usable((row.coef, se), Interval.normal(row.coef, se).through(np.exp))


def real_change(evidence: Evidence) -> Contribution:
    """A run counts even if its slope is too weak to give a ratio of its own."""
    if not (row := evidence.row("change_effects", term=Effect.REAL_CHANGE)).has(*_PARTS):
        return left_out(evidence, row)
    parts = tuple(row[name] for name in _PARTS)
    if row.has("hr") and row.slope > Z95 * row.slope_se > 0:
        return _usable(parts, fieller_interval(*parts).through(np.exp))
    return _usable(parts, Interval(np.nan), "too little true change for a ratio of its own")


def auc(evidence: Evidence) -> Contribution:
    row = evidence.row("first_score_auc", horizon_days=evidence.study.analysis.horizon_days)
    return _from_interval(row.with_bounds("auc"), special.logit) or left_out(evidence, row)


def eo(evidence: Evidence, norms: str) -> Contribution:
    row = evidence.row("published_norms", norms=norms)
    ends, rate = row.with_bounds("eo"), row.with_bounds("observed")
    # Earlier runs shared it to one decimal. Dropping those would drop the ratios nearest to zero.
    if ends and rate and rate[1] and row.expected and all(end == round(end, 1) for end in ends):
        ends = row.expected / rate[0], row.expected / rate[2], row.expected / rate[1]
    return _from_interval(ends, np.log) or left_out(evidence, row)


def sem(evidence: Evidence) -> Contribution:
    """The one that its own data support, and never a manual's."""
    row = evidence.row("measurement", best=True)
    note = f"from “{row['source']}”" + (", and only a floor" if row["floor"] else "")
    return _from_interval(row.with_bounds("sem"), np.log, note) or left_out(evidence, row)


def _from_interval(
    ends: tuple[float, float, float] | None, link: Callable[[Any], Any], note: str = ""
) -> Contribution | None:
    if not ends:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        value, low, high = link(ends)
        return _usable((value, (high - low) / 2 / Z95), Interval(*ends), note)


def bics(evidence: Evidence) -> dict[str, float]:
    """Each fitted rule's BIC points behind the run's best."""
    return {row.rule: row.delta_bic for row in evidence.rows("models") if row.has("delta_bic")}


def bic_behind(evidence: Evidence, rule: str, against: str) -> Contribution:
    own = bics(evidence)
    if missing := [name for name in (rule, against) if name not in own]:
        return left_out(evidence, evidence.row("models", rule=missing[0]))
    if not any(own.values()):
        return Contribution(note="it has no two rules that differ in fit")
    return Contribution((own[rule] - own[against],), Interval(own[rule] - own[against]))
