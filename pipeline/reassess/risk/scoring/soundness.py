"""The numbers in a model file that no fit could give. Each fault names its field.

The limits are far wider than any fit, so they catch slips and damage, and not a careful edit.
"""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from reassess.risk.model.risk_model import LEADING, RiskModel
from reassess.risk.model.sample import shape_within
from reassess_schema.model_card import OutcomeCard
from reassess_schema.model_file import DriftModel, Factor, Input, ModelFile, OutcomeModel, TimeShape
from reassess_schema.rules import RULES
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key

Faults = Iterator[str]

_DAYS = 36_500
_LOG_RATIO = 10
"""A hazard ratio of 22,000, for a yes-or-no input or any other coefficient with no units."""
_PRIOR_SDS = 20
"""A number's coefficient is in the number's own units, and so is its prior."""
_LOG_HAZARD = (-30, 0)
"""For a day."""
_LEVELS = (["I", "II", "III", "IV", "V"], ["I", "II", "III", "IVa", "IVb", "V"])


def faults(file: ModelFile) -> Faults:
    """Read only the first, since each check relies on those before it."""
    yield from _must(bool(file.outcomes), "outcomes", "there are none")
    yield from _within("lag_days", file.lag_days, 0, _DAYS)
    yield from _within("lookback_days", file.lookback_days, 0, _DAYS)
    latest = 3 * _DAYS if file.time == "dates" else 2**30
    yield from _within("last_day", file.last_day or 0, -latest, latest)
    yield from _within("card.event_types", [*file.card.event_types.values()], 0, 1)
    for name, steps in (file.steps or {}).items():
        yield from _must(name in file.scales, "steps", f"the file does not define {name!r}")
        points = file.scales[name].max - file.scales[name].min
        yield from _within(f"steps.{name}.size", [step.size for step in steps], -points, points)
        yield from _within(f"steps.{name}.day", [step.day for step in steps], -latest, latest)
    for name, model in file.outcomes.items():
        described = name in file.card.outcomes and name in file.card.outcome_types
        yield from _must(described, "card", f"it lacks the outcome {name!r}")
        yield from _under(f"card.outcomes.{name}", _card(file.card.outcomes[name]))
        for check in (_inputs, _time, _coefficients, _levels):
            yield from _under(f"outcomes.{name}", check(model))
        yield from _under(f"outcomes.{name}", _scales(model, file))
        for wider in map(file.outcomes.get, model.within):
            holds = wider is not None and _includes(wider, model)
            yield from _must(holds, f"outcomes.{name}.within", "one is not a wider outcome here")


def _includes(wider: OutcomeModel, model: OutcomeModel) -> bool:
    reaches = RiskModel(wider).longest_horizon >= model.horizon_days
    return reaches and {*map(label_key, model.event_types)} < {*map(label_key, wider.event_types)}


def _must(holds: bool | np.bool_, field: str, otherwise: str) -> Faults:
    if not holds:
        yield f"{field}: {otherwise}"


def _under(parent: str, found: Faults) -> Faults:
    return (f"{parent}.{fault}" for fault in found)


def _within(field: str, values: ArrayLike, low: ArrayLike, high: ArrayLike) -> Faults:
    for value, least, most in np.broadcast(np.array(values, dtype=object), low, high):
        yield from _must(least <= value <= most, field, f"{value} is outside {least:g} to {most:g}")


def _sized(field: str, values: Sequence[object], size: int) -> Faults:
    yield from _must(len(values) == size, field, f"it has {len(values)} entries, and needs {size}")


def _rising(field: str, values: Sequence[float], low: float, high: float) -> Faults:
    yield from _within(field, values, low, high)
    yield from _must(len(values) > 0 and sorted(values) == values, field, "it must rise")


def _card(card: OutcomeCard) -> Faults:
    yield from _within("people", card.people, 1, 1e9)
    yield from _within("events", card.events, 0, 1e9)
    yield from _within("case_mix.people", card.case_mix.people, 1, 1e9)
    yield from _within("case_mix.unfamiliar", [*card.case_mix.unfamiliar.values()], 0, 1)
    yield from _within("scoring_error", card.scoring_error, 0, _LOG_RATIO)
    if auc := card.accuracy.get("auc"):
        yield from _rising("accuracy.auc", [auc.low, auc.value, auc.high], 0, 1)


def _limit(column: Input) -> float:
    """On the size of its coefficient."""
    return _LOG_RATIO if all(map(_yes_or_no, column.factors)) else _PRIOR_SDS * column.prior_sd


def _yes_or_no(factor: Factor) -> bool:
    return factor.term is None or factor.coding in ("missing", "category")


def _inputs(model: OutcomeModel) -> Faults:
    yield from _must(bool(model.event_types), "event_types", "there are none")
    for at, column in enumerate(model.inputs):
        yield from _must(bool(column.factors), f"inputs.{at}.factors", "there are none")
        yield from _within(f"inputs.{at}.prior_sd", column.prior_sd, 1e-99, 1e99)
        for factor in column.factors:
            yield from _under(f"inputs.{at}.factors", _factor(factor))
        if all(map(_yes_or_no, column.factors)):
            yield from _within(f"inputs.{at}.centre", column.centre, 0, 1)


def _factor(factor: Factor) -> Faults:
    kinds = [factor.term, factor.event_types, factor.first_days, factor.waits]
    yield from _must(
        sum(map(bool, kinds)) == 1, "term", "it needs one of term, types, days or waits"
    )
    yield from _within("waits", [*(factor.waits or {}).values()], 0, _DAYS)
    yield from _within("first_days", factor.first_days or 0, 0, _DAYS)
    if factor.coding == "curve":
        knots = factor.knots
        in_order = len(knots) > 2 and sorted({*knots}) in (knots, knots[::-1])
        yield from _must(in_order, "knots", "three or more must be in order")
        yield from _within("position", factor.position, 0, len(knots) - 3)


def _coefficients(model: OutcomeModel) -> Faults:
    limits = np.array([_LOG_RATIO] * LEADING + [_limit(column) for column in model.inputs])
    yield from _estimates("", model.coef, model.variance, limits)
    for at, (column, coef) in enumerate(zip(model.inputs, model.coef[LEADING:], strict=True)):
        # A number's fill is its mean, so an ordinary person has this value or else 0.
        numbers = [f.fill for f in column.factors if f.coding == "number" and f.term]
        usual = [prod(numbers), *[0] * (len(numbers) < len(column.factors))]
        near = min(abs(coef * (value - column.centre)) for value in usual) <= _LOG_RATIO / 2
        yield from _must(near, f"inputs.{at}.centre", "it does not fit the input's fill and coef")
    for field in ("competing_coef", "observed_competing_coef"):
        if (competing := getattr(model, field)) is not None:
            yield from _must(bool(model.competing_coef), "competing_coef", "there are none")
            yield from _sized(field, competing, len(limits))
            yield from _within(field, competing[0], *_LOG_HAZARD)
            yield from _within(field, competing[1:], -limits[1:], limits[1:])
    if repeat := model.repeat:
        yield from _estimates("repeat.", repeat.coef, repeat.variance, np.full(3, _LOG_RATIO))
        yield from _within("repeat.longest_days", repeat.longest_days, 0, _DAYS)
        yield from _under("repeat", _shape(repeat.time_shape))


def _estimates(
    parent: str, coef: list[float], variance: list[list[float]], limits: np.ndarray
) -> Faults:
    yield from _sized(f"{parent}coef", coef, len(limits))
    yield from _within(f"{parent}coef", coef, -limits, limits)
    yield from _sized(f"{parent}variance", variance, len(limits))
    for row in variance:
        yield from _sized(f"{parent}variance", row, len(limits))
    yield from _within(f"{parent}variance", np.diag(variance), 0, limits**2)
    scaled = variance / np.outer(limits, limits)
    sound = np.allclose(scaled, scaled.T, atol=1e-9) and np.linalg.eigvalsh(scaled)[0] > -1e-9
    yield from _must(sound, f"{parent}variance", "it is not a covariance matrix")


def _shape(shape: TimeShape) -> Faults:
    yield from _rising("time_shape.days", shape.days, 0, _DAYS)
    yield from _sized("time_shape.log_hazard", shape.log_hazard, len(shape.days))
    yield from _within("time_shape.log_hazard", shape.log_hazard, *_LOG_HAZARD)


def _time(model: OutcomeModel) -> Faults:
    delay = model.delay
    yield from _within("horizon_days", model.horizon_days, 1, _DAYS)
    yield from _within("last_landmark", model.last_landmark, 0, _DAYS)
    yield from _shape(model.time_shape)
    yield from _rising("delay.days", delay.days, -1, _DAYS)
    yield from _sized("delay.share", delay.share, len(delay.days))
    yield from _rising("delay.share", delay.share, 0, 1)
    yield from _must(delay.share[-1] > 0, "delay.share", "no event ever reaches the records")
    yield from _within("delay.variance", delay.variance, 0, _LOG_RATIO**2)
    ends = [model.horizon_days, *(band.until_days for band in model.later_bands)]
    yield from _rising("later_bands.until_days", ends, 1, _DAYS)
    for at, band in enumerate(model.later_bands):
        for name in ("intercept", "slope", "time_slope", "unrecorded_slope"):
            field = f"later_bands.{at}.{name}"
            yield from _within(field, getattr(band, name), -_LOG_RATIO, _LOG_RATIO)


def _levels(model: OutcomeModel) -> Faults:
    if (levels := model.levels) is None:
        yield "levels: there are none"
        return
    yield from _must(levels.names in _LEVELS, "levels.names", "they are not I to V")
    yield from _sized("levels.cut_points", levels.cut_points, len(levels.names) - 1)
    yield from _rising("levels.cut_points", levels.cut_points, 0, 1)
    yield from _sized("levels.percentiles", levels.percentiles, 99)
    yield from _rising("levels.percentiles", levels.percentiles, 0, 1)
    yield from _must(min(*levels.cut_points, *levels.percentiles) > 0, "levels", "a risk is 0")
    days = np.array([0, model.last_landmark])
    average = np.exp(model.coef[0]) * shape_within(model.time_shape, days, model.horizon_days)
    low, high = -np.expm1(-np.sort(average) * np.exp([-_LOG_RATIO / 2, _LOG_RATIO / 2]))
    why = "with time_shape, its constant gives risks far from levels.percentiles"
    yield from _must(low <= levels.percentiles[49] <= high, "coef", why)


def _scales(model: OutcomeModel, file: ModelFile) -> Faults:
    factors = [factor for column in model.inputs for factor in column.factors]
    terms, waits = {f.term for f in factors}, [name for f in factors for name in f.waits or ()]
    filtering = [name for name, rule in RULES.items() if rule.needs_drift_model]
    for name in dict.fromkeys([*model.scales, *model.drift, *waits]):
        yield from _must(name in file.scales, "scales", f"the file does not define {name!r}")
        if name in model.drift:
            yield from _under(f"drift.{name}", _drift(model.drift[name], file.scales[name]))
        elif any(f"{rule}({name})" in terms for rule in filtering):
            yield f"drift: the filtered score of {name!r} needs one"


def _drift(drift: DriftModel, scale: Scale) -> Faults:
    points = scale.max - scale.min
    yield from _within("mean", drift.mean, scale.min - points, scale.max + points)
    yield from _within("trend", drift.trend, -52 * points, 52 * points)
    yield from _within("between", drift.between, 0, (2 * points) ** 2)
    yield from _within("noise", drift.noise, 0, (2 * points) ** 2)
    yield from _within("drift", drift.drift, 0, 1e7 * points**2)
    yield from _within("reversion", drift.reversion, 0, 1e4)
