"""An agency's records, against a reading of the time rules one person and one day at a time."""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import reassess

LAST_DAY, LOOKBACK, NO_DAY = 120, 20, 9999
LIFE = {"stable": None, "acute": 12, "static": None}
OUTCOME = ("theft", "assault")
COVARIATES = [
    "age", "priors", "static", "mean2(acute)", "change(stable)", "during(job)", "after(job)",
    "prior(breach)", "first(stable):during(job)", "priors:static",
]  # fmt: skip


@dataclass
class Person:
    born: int
    orders: list  # (start, end or None, priors or None)
    scores: dict  # by scale: {day: score}
    events: list  # (day, type)
    custody: list  # (start, end or None)
    jobs: list  # (start, end or None)


def somebody(rng):
    def spells(starts, longest, open_share):
        ends = (None if rng.random() < open_share else a + rng.randint(0, longest) for a in starts)
        return list(zip(starts, ends, strict=True))

    def days(most, first=-30):
        return rng.sample(range(first, LAST_DAY + 1), rng.randint(0, most))

    starts = rng.sample(range(0, LAST_DAY + 5, 2), rng.randint(1, 4))
    custody = spells(days(3), 25, 0.1)
    charges = [a + rng.randint(0, 12) for a, _ in custody if rng.random() < 0.5]
    kinds = [*OUTCOME, *OUTCOME, "breach", "breach", "death"]
    return Person(
        born=-rng.randint(7000, 20000),
        orders=[(a, b, rng.choice([None, 0, 1, 5])) for a, b in spells(starts, 40, 0.1)],
        scores={
            scale: {day: rng.randint(0, 26) for day in days(most, first)}
            for scale, most, first in (("stable", 6, -30), ("acute", 16, -30), ("static", 2, -300))
        },
        events=[(day, rng.choice(kinds)) for day in [*days(2), *charges] if day <= LAST_DAY],
        custody=custody,
        jobs=spells(days(3), 20, 0.15),
    )


def study_of(people, data, lag):
    def table(columns, rows_of):
        rows = [(i, *row) for i, p in enumerate(people) for row in rows_of(p)]
        return pd.DataFrame(rows, columns=["person_id", *columns]).sample(frac=1, random_state=0)

    frames = {
        "people": table(["birth_date"], lambda p: [(p.born,)]),
        "supervision": table(["start", "end", "priors"], lambda p: p.orders),
        "assessments": [table(["date", s], lambda p, s=s: p.scores[s].items()) for s in LIFE],
        "events": table(["date", "type"], lambda p: p.events),
        "custody": table(["start", "end"], lambda p: p.custody),
        "periods": {"job": table(["start", "end"], lambda p: p.jobs)},
    }
    limits = {"min": 0, "max": 26}
    settings = {
        "data": {"time": "days", "extract_date": LAST_DAY, "periods": {"job": {}}} | data,
        "scales": {
            "stable": limits,
            "acute": limits | {"expires_days": LIFE["acute"]},
            "static": limits | {"static": True},
        },
        "outcomes": {"any": list(OUTCOME)},
        "analysis": {
            "covariates": COVARIATES,
            "competing": ["death"],
            "rules": ["first", "latest", "cumulative"],
            "lookback_days": LOOKBACK,
            "lag_days": lag,
        },
    }
    return settings, frames


def episodes(p, data):
    """Rules 1 and 2: the start, the last day of follow-up, and the earliest order's covariate."""
    joined = []
    for start, end, priors in sorted(order for order in p.orders if order[0] <= LAST_DAY):
        end = LAST_DAY if end is None else min(end, LAST_DAY)
        if joined and start - joined[-1][1] <= data["gap_days"]:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end, priors])
    if data["follow_up"] == "records":
        for episode, following in zip(joined, [*joined[1:], None], strict=False):
            episode[1] = following[0] - 1 if following else LAST_DAY
    return joined


def admission(p, day):
    """The start of the unbroken custody that this day is strictly inside, if there is any."""

    def held(moment):
        return any(a <= moment <= (NO_DAY if b is None else b) for a, b in p.custody)

    if not (held(day - 0.5) and held(day + 0.5)):
        return None
    while held(day - 0.5):
        day -= 1
    return day


def dated_events(p, data):
    """Rule 3."""
    for day, kind in p.events:
        since = admission(p, day)
        remand = kind != "death" and since is not None and day - since <= data["remand_days"]
        yield since if remand else day, kind


def history(p, scale, start, day, lag):
    """The scores that are known on a day. There are none once the latest has expired (rule 6)."""
    oldest = -NO_DAY if scale == "static" else start - LOOKBACK
    dates = sorted(d for d in p.scores[scale] if d >= oldest and d + lag < day)
    if dates and LIFE[scale] and day - lag - dates[-1] > LIFE[scale]:
        return []
    return [p.scores[scale][d] for d in dates]


def days_at_risk(p, scale, data, lag):
    for start, end, priors in episodes(p, data):
        events = [(d, kind) for d, kind in dated_events(p, data) if start <= d <= end]
        first = min((d for d, kind in events if kind in OUTCOME), default=NO_DAY)
        death = min((d for d, kind in events if kind == "death"), default=NO_DAY)
        for day in range(start + 1, min(end, first, death) + 1):
            known = {name: history(p, name, start, day, lag) for name in LIFE}
            if admission(p, day) is not None or not known[scale]:
                continue
            stable, acute, static = (known[name] or [0] for name in LIFE)
            during = any(a < day <= (NO_DAY if b is None else b) for a, b in p.jobs)
            yield (start, day - start), {
                "event": day == first,
                "first": known[scale][0],
                "latest": known[scale][-1],
                "cumulative": np.mean(known[scale]),
                "age": (start - p.born) / 365.25,
                "priors": priors or 0,
                "missing(priors)": priors is None,
                "static": static[-1],
                "missing(static)": not known["static"],
                "mean2(acute)": np.mean(acute[-2:]),
                "missing(acute)": not known["acute"],
                "change(stable)": stable[-1] - stable[0],
                "missing(stable)": not known["stable"],
                "during(job)": during,
                "after(job)": not during and any(b is not None and b < day for _, b in p.jobs),
                "prior(breach)": any(kind == "breach" and d < day for d, kind in events),
                "first(stable):during(job)": stable[0] * during,
                "priors:static": (priors or 0) * static[-1],
            }  # fmt: skip


def by_day(rows):
    days = rows.loc[rows.index.repeat(rows["stop"] - rows["start"])]
    days = days.assign(day=days["start"] + days.groupby(level=0).cumcount() + 1)
    days["event"] *= days["day"] == days["stop"]
    days["person_id"] = days["person_id"].astype(int)
    return days.set_index(["person_id", "episode_start", "day"]).sort_index()


@pytest.mark.parametrize(
    ("scale", "follow_up", "gap_days", "remand_days", "lag"),
    [
        ("stable", "supervision", 1, 30, 0),
        ("stable", "records", 0, 5, 0),
        ("stable", "supervision", 7, 0, 4),
        ("acute", "supervision", 1, 5, 0),
        ("acute", "records", 7, 30, 4),
    ],
)
def test_every_day_of_every_person(scale, follow_up, gap_days, remand_days, lag):
    rng = random.Random(gap_days + remand_days + lag)
    people = [somebody(rng) for _ in range(800)]
    data = {"follow_up": follow_up, "gap_days": gap_days, "remand_days": remand_days}
    settings, frames = study_of(people, data, lag)
    found = by_day(reassess.intervals(settings, scale, **frames))
    days = {
        (i, *key): values
        for i, p in enumerate(people)
        for key, values in days_at_risk(p, scale, data, lag)
    }
    assert found.index.tolist() == sorted(days)
    expected = pd.DataFrame([days[key] for key in found.index])
    # The compared scale is not also a covariate of its own models.
    expected = expected[[column for column in expected if f"({scale})" not in column]]
    assert {*found} - {"start", "stop"} == {*expected} and expected["event"].sum() > 30
    for column in expected:
        np.testing.assert_allclose(found[column], expected[column].astype(float), err_msg=column)
