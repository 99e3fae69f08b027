"""Overrides against synthetic truth. See docs/evidence.md."""

from pathlib import Path

import numpy as np
import pandas as pd

from reassess.cox.combined.stage import combine
from reassess.engine.evidence import Evidence
from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.instrument.overrides import override_effect, overrides_add
from reassess.models.measurement.sem import Measurement
from reassess_schema.study import parse_study
from validation.batches import BATCH, episodes_of, part_of

LEVELS = np.array(["I", "II", "III", "IVa", "IVb"])
DAYS = np.arange(0, 1080, 180)
WORLDS = {
    "noise": {},
    "noise, at the ends of a curved scale": {"ends": True},
    "informed": {"insight": 0.7},
    "weakly informed": {"insight": 0.3},
    "the wrong way": {"insight": -0.7},
    "few": {"share": 0.01},
}


def world(people, seed, insight=0.0, share=0.18, ends=False):
    """Settings and tables. `insight` is the correlation of an officer's hunch with the risk that
    the calculated level misses. With `ends`, risk levels off at each end, and only they are moved.
    """
    rng, shape = np.random.default_rng(seed), (people, len(DAYS))
    missed = rng.normal(size=(people, 1))
    score = rng.normal(size=(people, 1)) + rng.normal(0, 0.3, shape).cumsum(axis=1)
    level = np.digitize(score, [-1.4, -0.6, 0.5, 1.2])
    hunch = insight * missed + np.sqrt(1 - insight**2) * rng.normal(size=shape)
    down, up = np.quantile(hunch, [0.2 * share, 1 - 0.8 * share])
    shift = 1 * (hunch > up) - (hunch < down)
    if ends:
        shift = (hunch > 0.3) * (1 * (level == 0) - (level == 4))
    effect = np.array([-0.9, -0.9, 0, 0.9, 0.9])[level] if ends else 0.45 * (level - 2)
    wait = rng.exponential(365 / 0.09 / np.exp(effect + 0.6 * missed))
    event = np.where(wait < 180, DAYS + np.ceil(wait), np.inf).min(axis=1)
    end, ids = rng.integers(200, 1080, people, endpoint=True), np.arange(people)
    forms = {
        "person_id": np.repeat(ids, len(DAYS)),
        "date": np.tile(DAYS, people),
        "total": np.clip(np.round(13 + 4 * score), 0, 26).ravel(),
        "calculated": LEVELS[level].ravel(),
        "final": LEVELS[np.clip(level + shift, 0, 4)].ravel(),
    }
    events = pd.DataFrame({"person_id": ids, "date": event, "type": "general"})
    frames = {
        "people": pd.DataFrame({"person_id": ids, "start": 0, "end": end}),
        "assessments": pd.DataFrame(forms)[(end[:, None] > DAYS).ravel()],
        "events": events[event <= end],
    }
    columns = {"calculated_level": "calculated", "final_level": "final"}
    study = {
        "data": {"time": "days", "assessments": {"columns": columns}},
        "scales": {"stable": {"column": "total", "min": 0, "max": 26}},
        "official": {"levels": LEVELS.tolist()},
        "outcomes": {"any": ["general"]},
        "models": {"default": {"terms": list(columns)}},
    }
    return study, frames


def answers(cohort):
    """To `overrides_add` and `overrides_mislead`, and whether straight lines would say yes."""
    effect = pd.DataFrame([override_effect(cohort, "any")])
    job = Job(cohort, "", "any", Measurement())
    tables = job.result({"override_effect": effect}).tables
    add, mislead = (found.answer for found in overrides_add(Evidence(tables, cohort.study)))
    step = combine(job).tables["model_steps"].iloc[-1]
    return add, mislead, bool(step["lr_p"] < 0.05 and step["coef"] > 0)


def overrides(cohorts, people=1500):
    lines = []
    for number, (name, settings) in enumerate(WORLDS.items()):
        found = []
        for done in range(0, cohorts, BATCH):
            size = min(BATCH, cohorts - done)
            study, frames = world(size * people, [25, number, done], **settings)
            whole = load(parse_study(study, Path()), frames).cohort
            parts = (episodes_of(whole, each * people, people) for each in range(size))
            found += [answers(part_of(whole, part)) for part in parts]
        add, mislead, straight = map(np.array, zip(*found, strict=True))
        shares = {
            "yes": add == "yes",
            "wrong_way": mislead == "yes",
            "cannot_tell": add == "cannot tell",
            "straight_lines_yes": straight,
            "agree": (add == "yes") == straight,
        }
        lines.append({"world": name} | {key: share.mean() for key, share in shares.items()})
    return pd.DataFrame(lines)


STUDIES = {"overrides": overrides}
