"""Participants' change in score, beside that of others over the same months since the start.

Every assessment of someone who has not yet begun the period opens a comparison. They are a
participant in it if they begin before their next assessment, and one of the others if not. Both
are then followed to later assessments by one rule, so neither has immortal time.

Some of the others begin later. To drop them would select on their later scores, and to ignore it
would dilute the difference. So being a participant is used as an instrument for how much of the
planned length has passed by then. Whether a person stayed is never used.

Adjusting for earlier scores is right where people are chosen for a score as recorded, and leaving
them out is nearer right where people are chosen for the need that it measures with error (Lord's
paradox). The records cannot say which, so a difference is called clear only if both show it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reassess.arrays import Floats, Ints, Mask, day_key, run_heads
from reassess.cohort import Cohort, Scores
from reassess.engine.job import Job, JobResult
from reassess.sample.case_mix import case_mix, fixed_traits, scores_from_entry
from reassess.sample.programmes.plan import BAND_DAYS, LEAST_PEOPLE, LONGEST_DAYS, Plan, plans
from reassess.stats.inference import Interval
from reassess.stats.least_squares import indicators, least_squares, standardised
from reassess_schema.outputs.sample.standing import Standing


@dataclass(frozen=True)
class Comparisons:
    """Each array has the shape (comparisons,). The first three are positions in the scores."""

    before: Ints
    after: Ints
    """The first of the later assessments."""
    end: Ints
    """Just past the last of them."""
    participant: Mask
    band: Ints

    def later(self, values: Floats | Ints) -> Floats:
        """The mean over the later assessments, of a value that each assessment has."""
        running = np.append(0.0, np.cumsum(values))
        return np.asarray((running[self.end] - running[self.after]) / (self.end - self.after))


def compare_participants(job: Job) -> JobResult:
    cohort = job.cohort
    if not (programmes := plans(cohort)):
        return job.result()
    scores, mix = scores_from_entry(cohort, job.scale), case_mix(cohort, fixed_traits(cohort))
    lines = [
        {"period": name} | _compared(cohort, scores, plan, mix) for name, plan in programmes.items()
    ]
    return job.result({"programme_change": pd.DataFrame(lines)})


def _compared(cohort: Cohort, scores: Scores, plan: Plan, mix: Floats) -> dict[str, Any]:
    pairs = _comparisons(scores, plan.began, plan.judged_days)
    episode = scores.episode[pairs.before]
    people, others = (cohort.count_people(episode[who]) for who in _sides(pairs))
    line: dict[str, Any] = {
        **_starters(cohort, plan, episode[pairs.participant]),
        "people": people,
        "others": others,
        "period_days": plan.days,
        "standing": Standing.CANNOT_TELL,
    }
    if min(people, others) < LEAST_PEOPLE:
        return line
    received = pairs.later(plan.elapsed(scores.episode, scores.day))
    person, earlier = cohort.person[episode], _scores_so_far(scores, pairs.before)
    plain = _difference(scores, pairs, received, mix[episode], person)
    adjusted = _difference(scores, pairs, received, np.hstack([earlier, mix[episode]]), person)
    line |= _means(scores, pairs) | adjusted.named("difference") | plain.named("plain")
    return line | {"standing": _standing(adjusted, plain)}


def _sides(pairs: Comparisons) -> tuple[Mask, Mask]:
    return pairs.participant, ~pairs.participant


def _starters(cohort: Cohort, plan: Plan, compared: Ints) -> dict[str, float]:
    """Leaving is counted once the planned end has passed, as until then only leavers are known."""
    started = (plan.began >= 0) & (plan.began <= cohort.length)
    started[compared] = True
    last = cohort.length if cohort.last_day is None else cohort.last_day - cohort.start
    past = started & (plan.began <= last - plan.days)
    due, left = cohort.count_people(past), cohort.count_people(past & plan.left_early)
    return {
        "starters": cohort.count_people(started),
        "left_early": left,
        "stayed": due - left,
        "share_left_early": left / due if due else np.nan,
    }


def _comparisons(scores: Scores, began: Ints, days: int) -> Comparisons:
    """`began` is each episode's first day of the period, or NEVER."""
    episode, day, start = scores.episode, scores.day, began[scores.episode]
    participant = (day <= start) & (start < np.roll(day, -1)) & (episode == np.roll(episode, -1))
    lead_in = int(np.median((start - day)[participant])) if participant.any() else 0
    due = day + lead_in + days
    after, end = (
        np.searchsorted(day_key(episode, day), day_key(episode, limit))
        for limit in (due, due + LONGEST_DAYS)
    )
    usable = (day <= start) & (after < end)
    band = np.maximum(day, 0) // BAND_DAYS
    shared_bands = np.intersect1d(band[usable & participant], band[usable & ~participant])
    before = np.flatnonzero(usable & np.isin(band, shared_bands))
    return Comparisons(before, after[before], end[before], participant[before], band[before])


def _means(scores: Scores, pairs: Comparisons) -> dict[str, float]:
    """Unadjusted, but with the others weighted to the participants' months since the start."""
    participants, others = _sides(pairs)
    in_band = [np.bincount(pairs.band, side)[pairs.band[others]] for side in _sides(pairs)]
    weight = in_band[0] / in_band[1]
    before = scores.value[pairs.before]
    change = pairs.later(scores.value) - before
    return {
        "before": before[participants].mean(),
        "others_before": float(np.average(before[others], weights=weight)),
        "change": change[participants].mean(),
        "others_change": float(np.average(change[others], weights=weight)),
    }


def _scores_so_far(scores: Scores, at: Ints) -> Floats:
    """The latest score, its square, the first and the mean, with the shape (len(at), 4)."""
    value, first, running = scores.value, run_heads(scores.episode)[at], np.cumsum(scores.value)
    mean = (running[at] - running[first] + value[first]) / (at - first + 1)
    return np.column_stack([value[at], value[at] ** 2, value[first], mean])


def _difference(
    scores: Scores, pairs: Comparisons, received: Floats, known: Floats, person: Ints
) -> Interval:
    """The further change that goes with the whole period, by two-stage least squares.

    `received` is the share of it that had passed. `known`, (comparisons, columns), is adjusted for,
    as are the months since the start and the days to the next and the later assessments.
    """
    before, day = pairs.before, scores.day
    gaps = day[before + 1] - day[before], pairs.later(day) - day[before]
    adjusters = [indicators(pairs.band), standardised(np.column_stack([*gaps, known]))]
    design, instruments = (
        sparse.hstack([sparse.csr_array(1.0 * leading[:, None]), *adjusters], "csr")
        for leading in (received, pairs.participant)
    )
    change = pairs.later(scores.value) - scores.value[before]
    fit = least_squares(change, design, person, instruments)
    (estimate,), (variance,) = fit.contrasts(np.eye(1, design.shape[1]))
    return Interval.normal(estimate, np.sqrt(max(variance, 0)))


def _standing(*differences: Interval) -> Standing:
    if not all(each.high > each.low for each in differences):
        return Standing.CANNOT_TELL
    if all(each.low > 0 for each in differences):
        return Standing.HIGHER
    if all(each.high < 0 for each in differences):
        return Standing.LOWER
    return Standing.NO_CLEAR_DIFFERENCE
