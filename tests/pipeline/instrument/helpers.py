"""Studies with official levels, and the tables that the instrument's stage makes of them."""

import pandas as pd

from reassess.engine.job import Job, JobResult
from reassess.instrument.describe import describe_instrument
from reassess.instrument.stages import every_instrument
from reassess.models.measurement.sem import Measurement
from support import intake_of, tiny

LEVELS = ["low", "medium", "high"]


def with_levels(people, levels, events, custody=None, names=LEVELS, **analysis):
    """`levels` lists a person, a day and a rank from 1, which is also the score on `stable`."""
    forms = pd.DataFrame(levels, columns=["person_id", "date", "total"])
    forms["final_level"] = [names[rank - 1] for rank in forms["total"]]
    settings, frames = tiny(people, forms, events, custody, rules=["first"], **analysis)
    return settings | {"official": {"levels": names}}, frames


def counted(*cells, **analysis):
    """From (rank, group, people, reoffenders). Nobody is censored within two years."""
    rows = [(rank, group, i < k) for rank, group, n, k in cells for i in range(n)]
    people = pd.DataFrame(rows, columns=["rank", "race", "event"]).assign(start=0, end=800)
    people["person_id"] = people.index
    return with_levels(
        people[["person_id", "start", "end", "race"]],
        [(i, 0, rank) for i, rank in people["rank"].items()],
        [(i, 10 + i * 37 % 300, "general") for i in people.index[people["event"]]],
        **{"groups": ["race"], "shareable": ["race"]} | analysis,
    )


def described(intake):
    jobs = (
        Job(intake.cohort, *pair, Measurement(), intake.norms)
        for pair in every_instrument(intake.cohort.study)
    )
    return JobResult.joined(map(describe_instrument, jobs)).tables


def tables_for(settings, frames):
    return described(intake_of(settings, frames))


def for_everyone(table, horizon=365):
    return table[table["group"].isna() & (table["horizon_days"] == horizon)]


def with_norms(study, folder, text, scale="final_level", days=365):
    path = folder / f"{scale}.csv"
    path.write_text("score,rate\n" + text.replace(" ", "\n"))
    given = {"scale": scale, "outcome": "any", "path": str(path), "horizon_days": days}
    return study[0] | {"norms": [given]}, study[1]
