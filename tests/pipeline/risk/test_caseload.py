"""Everyone's row, and the levels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reassess.models.terms import Histories
from reassess.risk.caseload import caseload_table
from reassess.risk.model.levels import level_numbers, percentile, risk_ratio, set_levels
from reassess.simulate.output import EXTRACT_DATE
from reassess_schema.model_file import RepeatModel
from reassess_schema.outputs.risk.forecast import NoRisk
from reassess_schema.study.analysis import Levels
from support import intake_of, tiny
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from tests.pipeline.risk.helpers import export, first_events, messy, messy_stage

pytestmark = NO_WARNINGS
RISKS = st.lists(st.floats(1e-6, 0.999), min_size=1, max_size=30).map(np.array)


def test_the_caseload_by_hand():
    names = ["free", "released", "held", "reoffended", "died", "unassessed"]
    study, frames = tiny(
        [*((name, 0, 300) for name in names), ("ended", 0, 299), ("new", 300, 300)],
        [*((name, 0, 5) for name in [*names[:-1], "ended"]), ("free", 300, 20), ("new", 290, 5)],
        [("reoffended", 280, "offence"), ("died", 300, "death")],
        [("released", 200, 300), ("held", 300, None)],
        competing=["death"],
    )
    study["data"]["extract_date"], study["outcomes"] = 300, {"any": ["offence"]}
    histories, model = Histories(intake_of(study, frames).cohort), first_events("steep, 8 years")[1]
    table = caseload_table(histories, "any", model).set_index("person_id")
    assert table["reason"].to_dict() == {
        "free": "",
        "new": "",
        "released": "",
        "held": NoRisk.IN_CUSTODY,
        "reoffended": NoRisk.REOFFENDED,
        "unassessed": NoRisk.NOT_ASSESSED,
    }
    assert table["days_offence_free"][["free", "new", "reoffended"]].tolist() == [300, 0, 20]
    assert table["risk"]["released"] < table["risk"][["free", "new"]].min()


@pytest.mark.parametrize("outcome", ["any", "violent", "sexual"])
def test_everyone_supervised_has_one_row_with_a_risk_or_a_reason(outcome):
    table, episodes = messy_stage(outcome)[0]["caseload"], export().truth.episodes
    dead = export().files["clients"].dropna(subset="Death Date")["Client No"]
    supervised = {*episodes.loc[episodes["end"] == EXTRACT_DATE, "person_id"]} - {*dead}
    assert sorted(table["person_id"]) == sorted(supervised)
    assert (table["risk"].isna() == (table["reason"] != "")).all()
    assert table[["officer", "office"]].notna().all(axis=None)
    rated = table.dropna(subset="risk").sort_values("risk")
    assert ((rated["risk_low"] < rated["risk"]) & (rated["risk"] < rated["risk_high"])).all()
    level = rated["level"].map(["I", "II", "III", "IV", "V"].index)
    assert level.is_monotonic_increasing
    assert rated["percentile"].is_monotonic_increasing
    assert level[rated["risk"] >= rated["risk"].median()].min() == 2


def test_the_what_ifs_are_the_risks_of_people_whose_records_say_so():
    study, frames = tiny(
        [("now", 700, 800), ("later", 335, 800), ("better", 700, 800), ("best", 700, 800)],
        [("now", 790, 12), ("later", 790, 12), ("better", 790, 9), ("best", 790, 0)],
        [("best", 100, "offence")],
    )
    study["data"]["extract_date"], study["outcomes"] = 800, {"any": ["offence"]}
    model = first_events("steep, 8 years")[1]
    model = model.changed(levels=scale_of(np.array([0.05, 0.1])))
    table = caseload_table(Histories(intake_of(study, frames).cohort), "any", model)
    now, later, better, best = (
        table.set_index("person_id").loc[name] for name in ("now", "later", "better", "best")
    )
    assert now["risk_if_clean"] == pytest.approx(later["risk"]) != now["risk"]
    assert now["risk_if_better"] == pytest.approx(better["risk"]) != now["risk"]
    assert best["risk_if_better"] == best["risk"]


def test_an_events_part_is_the_hazard_ratio_to_a_twin_with_none():
    study, frames = tiny(
        [("charged", 100, 800), ("twin", 100, 800)],
        [("charged", 790, 12), ("twin", 790, 12)],
        [("charged", 760, "offence")],
    )
    study["data"]["extract_date"], study["outcomes"] = 800, {"any": ["offence"]}
    model = first_events("steep, 8 years")[1]
    repeat = RepeatModel(
        coef=[0.5, 0.8, -0.1],
        variance=np.eye(3).tolist(),
        longest_days=900,
        time_shape=model.stored.time_shape,
        floor=1,
    )
    model = model.changed(levels=scale_of(np.array([0.05, 0.1])), repeat=repeat)
    table = caseload_table(Histories(intake_of(study, frames).cohort), "any", model)
    charged, twin = (table.set_index("person_id").loc[name] for name in ("charged", "twin"))
    ratio = np.log1p(-charged["risk"]) / np.log1p(-twin["risk"])
    assert np.exp(charged["event_effect"]) == pytest.approx(ratio) != 1
    assert twin["event_effect"] == 0


def test_reoffenders_have_risks_and_higher_ones():
    risks = messy_stage()[0]["caseload"].groupby("reoffended")["risk"].mean()
    assert risks[True] > 1.5 * risks[False]


def test_without_a_model_everyone_still_has_a_row():
    table = caseload_table(Histories(messy()), "any", None)
    assert len(table) == len(messy_stage()[0]["caseload"])
    assert {*table["reason"]} == {NoRisk.NO_MODEL}


def scale_of(reference, today=(), **levels):
    return set_levels(messy_stage()[1].stored, Levels(**levels), reference, np.array(today))


@settings(deadline=None)
@given(RISKS, RISKS, st.sampled_from([1, 0.01]), st.booleans())
def test_levels_follow_risk_and_nobody_above_a_median_is_below_three(
    reference, today, rarity, split
):
    reference, today = reference * rarity, today * rarity
    scale, risks = scale_of(reference, today, split_iv=split), np.sort([*reference, *today])
    assert scale.cut_points == sorted(scale.cut_points)
    assert len(scale.names) == len(scale.cut_points) + 1 == 5 + split
    assert (np.diff(level_numbers(scale, risks)) >= 0).all()
    above = risks >= min(np.median(reference), np.median(today))
    assert level_numbers(scale, risks[above]).min() >= 2


def test_the_standard_cut_points_by_hand():
    # The median's odds are 1 to 4, and the bands lie at 1/2, 2 and 8 times that.
    scale = scale_of(
        np.linspace(0.1, 0.3, 101), odds_ratio=2, split_iv=True, horizon_days=365, lowest=0.02
    )
    assert scale.names == ["I", "II", "III", "IVa", "IVb", "V"]
    assert scale.cut_points == pytest.approx([0.02, 1 / 9, 1 / 3, 2 / 3, 0.85], rel=1e-3)
    assert percentile(scale, np.array([0.01, 0.15, 0.2, 0.9])).tolist() == [1, 25, 50, 99]
    assert risk_ratio(scale, np.array([0.5])) == pytest.approx(2.5)


def test_an_agencys_own_cut_points():
    scale = scale_of(np.array([0.01]), cut_points=[0.1, 0.2, 0.3, 0.4])
    risks = np.array([0.099, 0.1, 0.25, 0.3, 0.9, np.nan])
    assert level_numbers(scale, risks).tolist() == [0, 1, 2, 3, 4, -1]


def test_risk_falls_with_time_offence_free_and_reaches_the_level_below():
    rows = messy_stage()[0]["time_free"].query("starting_level == 'IV'").set_index("years_free")
    assert rows["risk"][:3].is_monotonic_decreasing
    below = rows.index[rows["level"] != "IV"][0]
    assert 365 * (below - 1) < rows["days_to_level_below"][0] <= 365 * below
