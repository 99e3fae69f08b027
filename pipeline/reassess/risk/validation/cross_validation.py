"""Every rule's accuracy on people that its model has not seen.

That is by cross-validation in folds of people, and by a model of earlier starters applied to later.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import permutations, repeat

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Floats, Ints, Mask, run_starts
from reassess.cohort import Cohort
from reassess.models.landmark_sample import LandmarkSample, Training
from reassess.person_time.landmarks import (
    LEAST_FOLLOWED,
    Landmarks,
    observe,
)
from reassess.stats import accuracy
from reassess.stats.accuracy import Metric
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.stats.inference import Interval
from reassess.stats.ipcw import Observed
from reassess.stats.logistic import fit_one_term
from reassess.stats.state_space import Drift
from reassess.threads import in_threads
from reassess_schema.rules import RULES
from reassess_schema.study.terms import Score

_EARLIER_SHARE = 2 / 3


@dataclass(frozen=True)
class Split:
    """What the training people give, and which landmarks are held out."""

    training: Observed
    drift: Mapping[str, Drift | None]
    test: Mask


@dataclass(frozen=True)
class Scored:
    auc: Metric
    brier: Metric
    figures: dict[str, Interval]
    later: dict[str, Interval]


@dataclass(frozen=True)
class Performance:
    scored: dict[str, Scored]
    failed: dict[str, NotEstimableError]
    rule: str
    """The one that people's risks come from."""
    risk: Floats
    """That rule's, out of sample, at each landmark."""
    among: Ints
    """The AUC pairs people at one landmark who were scored by one fold's model."""
    later_counts: dict[str, int]


def assess(data: LandmarkSample, rules: list[str], trailing: Collection[str] = ()) -> Performance:
    """`trailing` are the rules that the Cox models give strong evidence against."""
    analysis, marks = data.cohort.study.analysis, data.marks
    fold = deal_folds(data.cohort, marks.person[data.seen.event])
    start = data.cohort.start[run_starts(data.cohort.person)]
    earlier = start <= np.quantile(start, _EARLIER_SHARE)
    trainings = [*(fold != k for k in range(analysis.folds)), earlier]
    *splits, by_date = in_threads(partial(_split, data, rules), trainings)
    later = data.seen_among(~earlier).where(by_date.test)
    among = marks.number * analysis.folds + fold[marks.person]

    # Every rule's risks would fill the memory, so only those likely to be wanted are kept.
    ranked = sorted(rules, key=lambda rule: (rule in trailing, RULES[rule].preference))
    kept: dict[str, Floats] = {}

    def score(rule: str) -> Scored | NotEstimableError:
        try:
            risk = _out_of_sample(data, rule, splits)
        except NotEstimableError as error:
            return NotEstimableError(*error.args)
        if rule == ranked[0]:
            kept[rule] = risk
        return Scored(
            *_figures(risk, data.seen, among), _on_later_starters(data, rule, by_date, later)
        )

    found = dict(zip(rules, in_threads(score, rules), strict=True))
    scored = {rule: own for rule, own in found.items() if isinstance(own, Scored)}
    failed = {rule: why for rule, why in found.items() if isinstance(why, NotEstimableError)}
    if not scored:
        raise failed[rules[0]]
    chosen = next(rule for rule in ranked if rule in scored)
    risk = kept[chosen] if chosen in kept else _out_of_sample(data, chosen, splits)
    return Performance(scored, failed, chosen, risk, among, later.counts())


def _split(data: LandmarkSample, rules: list[str], training: Mask) -> Split:
    filtering = any(RULES[rule].needs_drift_model for rule in rules)
    drift = {data.scale: data.drift_among(training)} if filtering else {}
    # A landmark that only just qualified must not drop out of some folds' training by chance.
    return Split(data.seen_among(training, LEAST_FOLLOWED / 2), drift, ~training[data.marks.person])


def deal_folds(cohort: Cohort, with_event: Ints) -> Ints:
    """For each person. Those with an event are dealt out evenly, so that no fold goes without."""
    people, folds, seed = (
        int(cohort.person[-1]) + 1,
        cohort.study.analysis.folds,
        cohort.study.analysis.seed,
    )
    had_event = np.bincount(with_event, minlength=people) > 0
    shuffled = np.random.default_rng(seed).permutation(people)
    fold = np.empty(people, dtype=np.int32)
    fold[shuffled[np.argsort(had_event[shuffled], kind="stable")]] = np.arange(people) % folds
    return fold


def _trainings(data: LandmarkSample, rule: str, splits: list[Split]) -> Iterator[Training]:
    """One for each split. A rule's drift model must come from the training people too."""
    if RULES[rule].needs_drift_model:
        return (data.training(rule, split.drift) for split in splits)
    return repeat(data.training(rule), len(splits))


def _out_of_sample(data: LandmarkSample, rule: str, splits: list[Split]) -> Floats:
    risk, coef = np.full(len(data.marks), np.nan), None
    trainings = _trainings(data, rule, splits)
    for split in splits:
        training = next(trainings)
        coef = training.coefficients(split.training, coef)
        np.copyto(risk, coef @ training.x, where=split.test)
        del training  # before the next is built
    return np.asarray(special.expit(risk))


def _on_later_starters(
    data: LandmarkSample, rule: str, by_date: Split, later: Observed
) -> dict[str, Interval]:
    if min(later.counts().values()) < MIN_EVENTS:
        return {}
    try:
        (training,) = _trainings(data, rule, [by_date])
        model = training.fit(by_date.training)
    except NotEstimableError:
        return {}
    x = training.x.compress(by_date.test, axis=1)
    risk = model.risk(x)
    # The earlier starters' luck is in every risk, and would otherwise pass for a change over time.
    variance = model.variance_of_total(x.compress(later.usable, axis=1))
    eo = accuracy.expected_over_observed(risk, later, variance / risk[later.usable].sum() ** 2)
    return _figures(risk, later, data.marks.number[by_date.test])[2] | {"eo": eo}


def _figures(
    risk: Floats, seen: Observed, among: Ints
) -> tuple[Metric, Metric, dict[str, Interval]]:
    auc, brier = accuracy.auc(risk, seen, among), accuracy.brier(risk, seen)
    parts = accuracy.brier_parts(risk, seen)
    return auc, brier, {
        "auc": auc.share_interval(),
        "brier": brier.interval(),
        **{f"brier_{name}": Interval(value) for name, value in parts.items()},
        "skill": accuracy.skill(brier, seen).interval(),
        "eo": accuracy.expected_over_observed(risk, seen),
        "slope": accuracy.calibration_slope(risk, seen),
    }  # fmt: skip


def customary(data: LandmarkSample, entry: Landmarks) -> dict[str, Interval]:
    """The first score alone, each person once, at a fixed follow-up."""
    scale, seen = data.cohort.study.scales[data.scale], observe(entry, data.horizon)
    score = data.frame.histories[Score("first", data.scale)].at(entry.days)
    model = fit_one_term(score, seen, "score")
    along = (score - scale.min) / (scale.max - scale.min)
    auc = accuracy.auc(along if scale.higher_is_riskier else 1 - along, seen)
    return {
        "fixed_auc": auc.share_interval(),
        "fixed_odds_ratio": model.coefficient("score").through(np.exp),
    }


def metric_table(figures: dict[str, dict[str, Interval]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"rule": rule, "metric": metric, **vars(interval)}
        for rule, own in figures.items()
        for metric, interval in own.items()
    )


def differences(scored: dict[str, Scored]) -> pd.DataFrame:
    """Paired: both rules are judged on the same people at the same landmarks."""
    return pd.DataFrame(
        {"rule": a, "against": b, "metric": metric}
        | vars((getattr(scored[a], metric) - getattr(scored[b], metric)).interval())
        for a, b in permutations(scored, 2)
        for metric in ("auc", "brier")
    )
