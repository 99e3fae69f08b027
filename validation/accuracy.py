"""Accuracy and groups against synthetic truth. See docs/evidence.md."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats

from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess.risk.conclusions import group_gap
from reassess.risk.evaluation import cross_validate
from reassess.risk.groups import by_group
from reassess.risk.model.fitting import fit_risk_model
from reassess.risk.model.sample import RiskSample
from reassess.risk.model.selection import choose_terms, risk_terms, scales_of
from reassess.sample.reoffending import follow_to_horizons
from reassess.simulate import World, simulate
from reassess_schema.model_file import RecordingDelay
from reassess_schema.outputs.conclusions import Calibration
from reassess_schema.study import parse_study
from validation.batches import BATCH, episodes_of, part_of

LONG = 540
ORDERS = {
    "nobody cut short": lambda score, trait, luck: LONG + 0 * score,
    "low scorers: 6 or 9 months": lambda score, trait, luck: np.where(
        score <= 6, np.where(luck < 0.5, 182, 273), LONG
    ),
    "graded: 45 days a point": lambda score, trait, luck: 45 * (score + 1),
    "high scorers: 2 in 3 end early": lambda score, trait, luck: np.where(
        (score >= 8) & (luck < 2 / 3), 30 + 300 * luck, LONG
    ),
    "by a covariate: 2 in 3 end early": lambda score, trait, luck: np.where(
        (trait == 0) & (luck < 2 / 3), 30 + 300 * luck, LONG
    ),
    "slightly shorter for low scorers": lambda score, trait, luck: (
        1 - 600 * np.log(luck) * 1.08 ** (score - 6)
    ),
}
"""Each gives the days of follow-up, from the score, a covariate and a uniform random number."""
_STUDY = {
    "data": {"time": "days"},
    "scales": {"score": {"min": 0, "max": 12}},
    "outcomes": {"any": ["offence"]},
    "analysis": {"covariates": ["trait"]},
}
COLUMNS = {
    "scored 2 points higher (30% of people)": ("scored", "yes"),
    "hazard 1.5 times as high (35%)": ("region", "South"),
    "2 groups alike": ("two", None),
    "3 groups alike": ("three", None),
    "8 groups alike": ("eight", None),
    "2 alike, one with orders of 9 months": ("short", None),
}
"""The column of groups, and the group that differs."""


def _cohorts(make, people, cohorts):
    """Each cohort, with the rows of the people's table that it was made from."""
    for batch in range(0, cohorts, BATCH):
        size = min(BATCH, cohorts - batch)
        study, frames = make(people * size, batch)
        whole = load(parse_study(study, Path()), frames).cohort
        for first in range(0, people * size, people):
            own = frames["people"][first : first + people]
            yield part_of(whole, episodes_of(whole, first, people)), own


def _advised(scale):
    return "mean2"


@patch("reassess.risk.evaluation._simpler_models", lambda *_, **__: [])
@patch("reassess.risk.evaluation._where_scored", lambda *_: [])
def _judged(cohort):
    """Without the simpler models, which take most of the time and change nothing here."""
    terms = risk_terms(cohort, _advised)
    sample = RiskSample.of(cohort, "any", scales_of(terms), RecordingDelay())
    training, _ = choose_terms(sample, terms)
    model = fit_risk_model(training)
    return *cross_validate(training, model, _advised), model.stored.ranks_people


def _with_orders(orders, signal):
    def make(people, seed):
        rng = np.random.default_rng([1, seed])
        score = np.clip(rng.normal(6, 2.5, people).round(), 0, 12)
        trait, ids = rng.integers(2, size=people), [f"p{i:06d}" for i in range(people)]
        hazard = 0.22 * np.exp(signal * (0.28 * (score - 6) + 0.8 * (trait - 0.5))) / 365
        day, end = np.ceil(rng.exponential(1 / hazard)), orders(score, trait, rng.random(people))
        everyone = pd.DataFrame({"person_id": ids, "start": 0, "end": np.minimum(end // 1, LONG)})
        events = everyone[["person_id"]].assign(date=day, type="offence")
        return _STUDY, {
            "people": everyone.assign(trait=trait, hazard=hazard),
            "assessments": everyone[["person_id"]].assign(date=0, score=score),
            "events": events[day <= everyone["end"]],
        }

    return make


def _true_auc(hazard, horizon):
    """Of the true risks, on entry, with nobody cut short."""
    risk = -np.expm1(-hazard * horizon)
    pairs = np.outer(risk, 1 - risk)
    return np.average((np.sign(risk[:, None] - risk) + 1) / 2, weights=pairs)


def _against_truth(cohort, people):
    table, judged, ranks = _judged(cohort)
    found = table.query("model == 'all inputs'").set_index("metric").reindex(["auc", "eo", "slope"])
    rates = follow_to_horizons(Job(cohort, "", "any", Measurement())).tables
    rate = rates["cumulative_reoffending"].query("base").iloc[0]
    hazard, days = people["hazard"].to_numpy(), rate["horizon_days"]
    true_rate = np.mean(-np.expm1(-hazard * days))
    off = (found["low"] > 1) | (found["high"] < 1)
    return {
        "horizon": judged.horizon,
        "true_auc": _true_auc(hazard, judged.horizon),
        **found["value"],
        "auc_above_chance": found.at["auc", "low"] > 0.5,
        "eo_called_off": off["eo"],
        "slope_called_off": ranks and off["slope"],
        "rate_over_true": rate["reoffended"] / true_rate,
        "rate_covered": rate["reoffended_low"] <= true_rate <= rate["reoffended_high"],
    }


def follow_up_lines(world, cohorts, signal=1):
    """A line for each cohort of 1,000."""
    made = _cohorts(_with_orders(ORDERS[world], signal), 1000, cohorts)
    return pd.DataFrame(_against_truth(*each) for each in made)


def follow_up(cohorts):
    means = {world: follow_up_lines(world, cohorts).mean() for world in ORDERS}
    means["nothing predicts"] = follow_up_lines("nobody cut short", cohorts, signal=0).mean()
    return pd.DataFrame(means).T.reset_index(names="world")


def _with_groups(people, seed):
    """The columns are independent, so one agency serves them all."""
    agency, rng = simulate(people, World(group_ratio=1.5), seed), np.random.default_rng([2, seed])
    everyone = agency.frames["people"].assign(
        scored=rng.choice(["yes", "no"], people, p=[0.3, 0.7]),
        two=rng.choice(["a", "b"], people, p=[0.2, 0.8]),
        three=rng.choice([*"abc"], people, p=[0.5, 0.35, 0.15]),
        eight=rng.choice([*"abcdefgh"], people),
        short=rng.choice(["yes", "no"], people, p=[0.25, 0.75]),
    )
    early = np.minimum(everyone["end"], everyone["start"] + pd.Timedelta(273, "D"))
    everyone["end"] = everyone["end"].mask(everyone["short"] == "yes", early)
    scores = agency.frames["assessments"]
    harsh = scores["person_id"].isin(everyone.query("scored == 'yes'")["person_id"])
    study = agency.study | {"outcomes": {"any": agency.study["outcomes"]["any"]}}
    study["analysis"]["groups"] = [column for column, _ in COLUMNS.values()]
    scores = scores.assign(total=np.minimum(scores["total"] + 2 * harsh, 26))
    return study, agency.frames | {"people": everyone, "assessments": scores}


def _compared(cohort):
    _, judged, _ = _judged(cohort)
    for name, (column, planted) in COLUMNS.items():
        with patch("reassess.risk.groups._in_group", lambda _: {}):  # no group's AUC is needed
            lines = by_group(judged, cohort, column)
        lines = lines[lines["group"] == planted] if planted else lines
        answers = [group_gap(line) for line in lines.itertuples()]
        yield {
            "column": name,
            "events": lines["events"].sum(),
            "ratio": stats.gmean(lines["rate_ratio"]),
            "called_off": bool({*answers} & {Calibration.TOO_HIGH, Calibration.TOO_LOW}),
            "cannot_tell": answers.count(Calibration.CANNOT_TELL) / len(answers),
        }


def groups(cohorts):
    made = _cohorts(_with_groups, 3000, cohorts)
    lines = pd.DataFrame(line for cohort, _ in made for line in _compared(cohort))
    return lines.groupby("column", sort=False).mean().reset_index()


STUDIES = {"follow-up": follow_up, "groups": groups}
