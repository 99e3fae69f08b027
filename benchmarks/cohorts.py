"""Writes one synthetic cohort: python -m benchmarks.cohorts FOLDER PEOPLE SHAPE"""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.simulate import World, simulate

WORLDS = {
    "weekly": World(visit_days=7, assessed_years=2.15),
    "answers": World(items=True),
    "monthly": World(visit_days=30, assessed_years=2.15),
}
ANSWERS = {0: "0 - No concern", 1: "1 - Some concern", 2: "2 - Considerable concern"}
SIX_TERMS = ["static", "x1", "mean3(stable)", "change(stable)", "during(course)", "after(course)"]


def write(folder, people, shape):
    """A shape is words joined by hyphens, such as `weekly-covariates` or `categories-100`."""
    words, rng = shape.split("-"), np.random.default_rng(1)
    agency = simulate(people, WORLDS.get(words[0]))
    frames, text = agency.frames, agency.study_text
    text = re.sub(r"^(violent|sexual) = .*\n", "", text, flags=re.M)
    if "covariates" in words:
        names = [f"x{i}" for i in range(1, 20)]
        frames["people"][names] = rng.normal(size=(people, 19)).round(2)
        text = text.replace('["static"]', json.dumps(["static", *names]))
    if "categories" in words:
        frames["people"]["site"] = [f"site {i}" for i in rng.integers(int(words[-1]), size=people)]
        text = text.replace('["static"]', '["static", "site"]')
    if "answers" in words:
        forms = frames["assessments"].rename_axis("form_id").reset_index()
        items = [name for name in forms if name.startswith("item")]
        long = forms.melt("form_id", items, "item", "answer").sample(frac=1, random_state=1)
        frames["answers"] = long.assign(answer=long["answer"].map(ANSWERS))
        frames["assessments"] = forms.drop(columns=items)
        text = text.replace(
            '"assessments.csv"', '{ path = "assessments.csv", answers = "answers.csv" }'
        )
    if "long" in words:
        add_long_history(frames, rng)
    if "steps" in words:
        names = ["x1", *(f"x{i}" for i in range(2, 26) if "thirty" in words)]
        frames["people"][names] = rng.normal(size=(people, len(names))).round(2)
        frames["course"] = courses(frames["people"], rng)
        text += f"[models.default]\nterms = {json.dumps([*SIX_TERMS, *names[1:]])}\n"
        text += '[data.periods.course]\npath = "course.csv"\n'
    replace(agency, study_text=text).save(folder)


def add_long_history(frames, rng, assessments=5000):
    """One more person, who is scored every day."""
    days = pd.date_range(end=frames["people"]["end"].max(), periods=assessments + 1)
    person = frames["people"][:1].assign(person_id="daily", start=days[0], end=days[-1])
    scored = pd.DataFrame({"person_id": "daily", "date": days[:-1], "rater": "Officer 01"})
    scored["total"] = rng.integers(4, 12, assessments)
    for name, rows in (("people", person), ("assessments", scored)):
        frames[name] = pd.concat([frames[name], rows], ignore_index=True)


def courses(people, rng):
    """A third of people spend 120 days on a programme."""
    chosen = people[rng.random(len(people)) < 1 / 3]
    start = chosen["start"] + pd.to_timedelta(rng.integers(1, 30, len(chosen)), "D")
    return chosen[["person_id"]].assign(start=start, end=start + pd.Timedelta(120, "D"))


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
