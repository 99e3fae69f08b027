"""A synthetic agency's tidy tables, and a study file for them."""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reassess.arrays import YEAR
from reassess.simulate import follow_up, output, process
from reassess.simulate.output import EXTRACT_DATE
from reassess.simulate.world import World

_ITEMS = [f"item{i}" for i in range(1, 14)]
_STUDY = """\
title = "Synthetic agency"

[data]
people = "people.csv"
assessments = "assessments.csv"
{events}custody = "custody.csv"
extract_date = {extract}

[scales.stable]
column = "total"
min = {low}
max = {high}
cutoff = 12
{items}
{outcomes}
[analysis]
covariates = ["static"]
groups = ["region"]
competing = {competing}
"""


@dataclass(frozen=True, repr=False)
class Agency(output.SyntheticRecords):
    frames: dict[str, pd.DataFrame]
    """`people`, `assessments`, `custody` and, if anyone offended, `events`."""
    true_scores: pd.Series
    """The true score behind each row of the assessments."""
    true_harshness: pd.Series
    """The harshness of each row's rater."""
    study_text: str

    def _tables(self) -> dict[str, pd.DataFrame]:
        return self.frames


def simulate(people: int, world: World | None = None, seed: int = 1) -> Agency:
    """A synthetic agency's tidy tables, a study file for them, and the true scores."""
    ids = output.person_ids(people)
    world, rng = world or World(), np.random.default_rng(seed)
    recorded = rng.integers(30, max(int(world.intake_years * YEAR), 31), people)
    length = np.minimum(recorded, int(world.follow_years * YEAR))
    length = np.minimum(length, process.first_day(world.early_end_rate, people, rng))
    death = process.first_day(world.death_rate, people, rng)
    length = np.minimum(length, death)
    truth = process.true_scores(world, world.follow_years, people, rng, skewed=world.bounded)
    static = process.static_scores(truth[0] - world.mean, rng)
    region = rng.choice(["North", "South", "West"], people, p=[0.45, 0.35, 0.2])
    log_risk = np.log(world.static_ratio) * (static - process.MEAN_STATIC)
    log_risk += np.log(world.group_ratio) * (region == "South")
    scored = follow_up.visits(world, truth, length, rng)
    spells = follow_up.custody(world, length, rng)
    offences = follow_up.offences(world, truth, log_risk, scored, rng)
    events = follow_up.recordable(offences, spells, length)
    died = np.flatnonzero(death == length)
    events = pd.concat([events, pd.DataFrame({"who": died, "day": death[died], "type": "death"})])
    start = output.after(np.asarray(EXTRACT_DATE), -recorded)
    dated, raters = partial(output.dated, ids, start), output.officer_names(world.raters)
    total = scored["total"].astype(int) if world.bounded else scored["total"]
    assessments = dated(scored, date="day").assign(total=total, rater=raters[scored["rater"]])
    if world.items:
        assessments[_ITEMS] = process.items(scored["who"].to_numpy(), total.to_numpy(), people, rng)
    events = events.sort_values(["who", "day"], kind="stable", ignore_index=True)
    custody = dated(spells, start="start", end="end")
    frames = {
        "people": pd.DataFrame({"person_id": ids, "start": start}).assign(
            end=output.after(start, length), static=static, region=region
        ),
        "assessments": assessments,
        "events": dated(events, date="day").assign(type=events["type"]),
        "custody": custody.assign(end=custody["end"].where(custody["end"] <= EXTRACT_DATE)),
    }
    seen = {*events["type"]}
    # Events with no offence among them would be refused as a mistaken export.
    if seen <= {"death"}:
        del frames["events"]
        seen.clear()
    return Agency(frames, scored["true"], scored["harshness"], _study_text(world, seen))


def _study_text(world: World, seen: set[str]) -> str:
    return _STUDY.format(
        extract=EXTRACT_DATE,
        events='events = "events.csv"\n' if seen else "",
        low=0 if world.bounded else -60,
        high=process.TOP if world.bounded else 80,
        items=f'preset = "STABLE-2007"\nitems = {json.dumps(_ITEMS)}\n' if world.items else "",
        outcomes=output.outcomes_text(world.rates, seen, violent=seen - {"general"}),
        competing='["death"]' if "death" in seen else "[]",
    )
