"""Official levels, against R, the state's case, worked examples and simulated truth."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from reassess.ingest.load import load
from reassess.instrument.entry import on_entry
from reassess.instrument.incidence import Incidence, incidence
from reassess.instrument.rates import compare
from reassess.stages import draw_conclusions
from reassess.stats.inference import Z95
from reassess_schema.study import load_study, parse_study
from support import REFERENCE, ROOT, case, intake_of
from tests.pipeline.instrument.helpers import (
    LEVELS,
    counted,
    described,
    for_everyone,
    tables_for,
    with_levels,
    with_norms,
)
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, marks

pytestmark = NO_WARNINGS
RISING = (1, "a", 100, 10), (2, "a", 100, 16), (3, "a", 100, 50)


def answers(study, question):
    drawn = draw_conclusions(parse_study(study[0], ROOT), tables_for(*study))
    return drawn.query("scale == 'final_level' and question == @question")["answer"].tolist()


def test_the_states_levels_norms_and_gap():
    intake = load(load_study(case("state") / "study.toml"))
    tables, keys = described(intake), ["outcome", "basis", "level"]
    expected = pd.read_csv(case("state") / "study-expected_levels.csv", index_col=keys)
    found = for_everyone(tables["official_levels"], 1095).set_index(keys)
    np.testing.assert_allclose(found.loc[expected.index, list(expected)], expected, rtol=1e-9)
    assert {*tables["published_norms"]["scale"]} == {"static99r", "final_level"}
    drawn = draw_conclusions(intake.cohort.study, tables)
    gaps = drawn.query("scale == 'final_level' and outcome == 'any' and group == 'Black'")
    # The true gap is 1.5 for non-sexual offences, so less for any. These 1,500 people can
    # neither show it nor rule it out.
    assert gaps["answer"].tolist() == ["cannot tell"]
    assert gaps["low"].item() < 1.5 < gaps["high"].item()


def test_rates_match_cmprsk_and_intervals_and_c_match_survival():
    rows = pd.read_csv(REFERENCE / "description_people.csv").rename(columns={"id": "person_id"})
    kinds = rows["status"].map({1: "general", 2: "death"})
    study = with_levels(
        rows.assign(start=0, end=rows["time"])[["person_id", "start", "end", "office"]],
        [(r.person_id, 0, 1 + (r.score >= 7) + (r.score >= 10)) for r in rows.itertuples()],
        rows.assign(date=rows["time"], type=kinds).dropna()[["person_id", "date", "type"]],
        competing=["death"],
        groups=["office"],
    )
    tables, keys = tables_for(*study), ["horizon_days", "level", "group"]
    expected = pd.read_csv(REFERENCE / "instrument_rates.csv").fillna({"group": ""})
    expected = expected.assign(level=[LEVELS[rank - 1] for rank in expected["level"]])
    expected = expected.set_index(keys).query("reoffended > 0")
    expected.loc[expected["rate"].isna(), ["rate_low", "rate_high"]] = np.nan
    found = tables["official_levels"].fillna({"group": ""}).set_index(keys)
    np.testing.assert_allclose(found.loc[expected.index, list(expected)], expected, rtol=1e-9)
    expected = pd.read_csv(REFERENCE / "instrument_concordance.csv")
    c, found = expected["harrell_c"], tables["first_score_auc"].query("scale == 'final_level'")
    high = special.expit(special.logit(c) + Z95 * expected["se"] / (c * (1 - c)))
    np.testing.assert_allclose(found[["harrell_c", "harrell_c_high"]].T, [c, high], rtol=1e-9)


def test_each_persons_level_clock_and_outcome():
    cases = {
        "the last before the start": ([(-40, 1), (-5, 2), (9, 3)], [], (2, 0, 500, 0)),
        "else the first": ([(30, 1), (60, 3)], [(130, "general")], (1, 30, 100, 1)),
        "wins a tie": ([(0, 3)], [(70, "death"), (70, "general")], (3, 0, 70, 1)),
        "on the last day": ([(0, 3)], [(500, "general")], (3, 0, 500, 1)),
        "dies": ([(0, 1)], [(80, "death")], (1, 0, 80, 2)),
        "late in custody": ([(0, 2)], [(90, "general")], (2, 0, 90, 0)),
        "goes away": ([(0, 2)], [(300, "general")], (2, 0, 100, 0)),
        "has come back": ([(250, 2)], [(300, "general")], (2, 250, 50, 1)),
        "is away": ([(150, 2)], [], None),
        "on the day": ([(30, 2)], [(30, "general")], None),
    }
    settings, frames = with_levels(
        [(name, 0, 500) for name in [*cases, "never", "nor"]],
        [(name, *form) for name, (forms, _, _) in cases.items() for form in forms],
        [(name, *event) for name, (_, events, _) in cases.items() for event in events],
        [("late in custody", -10, 200)],
        competing=["death"],
    )
    settings["data"] |= {"periods": {"away": {"kind": "unobserved"}}, "remand_days": 30}
    away = ["goes away", "has come back", "is away"]
    frames["periods"] = {"away": pd.DataFrame({"person_id": away, "start": 100, "end": 200})}
    cohort = intake_of(settings, frames).cohort
    at, rank, _ = on_entry(cohort, "final_level", "any")
    names = cohort.person_id.to_numpy()[at.episode]
    found = dict(zip(names, zip(rank, at.day, at.time, at.status, strict=True), strict=True))
    assert found == {name: expected for name, (_, _, expected) in cases.items() if expected}
    sample = tables_for(settings, frames)["instrument_sample"].iloc[-1]
    assert sample[["people", "unscored", "left_out", "left_out_events"]].tolist() == [8, 2, 2, 1]


def test_eo_by_hand(tmp_path):
    """At the medium level 24 were expected and 16 seen: 1.5 × exp(±1.96 / 4)."""
    tables = tables_for(*with_norms(counted(*RISING), tmp_path, "low,10% medium,24% high,61%"))
    medium = for_everyone(tables["official_levels"]).iloc[1]
    columns = ["expected", "eo", "eo_low", "eo_high"]
    assert medium[columns].tolist() == pytest.approx([0.24, 1.5, 0.9189, 2.4485], abs=1e-4)
    # In all, 95 were expected and 76 seen: 1.25 × exp(±1.96 / √76).
    whole = tables["published_norms"].iloc[0]
    assert whole[columns].tolist() == pytest.approx([95 / 300, 1.25, 0.9983, 1.5651], abs=1e-4)
    assert for_everyone(tables["official_levels"], 730)["eo"].isna().all()


def test_a_level_that_the_norms_lack_is_given_no_published_rate(tmp_path):
    tables = tables_for(*with_norms(counted(*RISING), tmp_path, "low,10% high,50%"))
    assert for_everyone(tables["official_levels"])["eo"].isna().tolist() == [False, True, False]
    assert tables["published_norms"]["eo"].item() == pytest.approx(1)


def test_the_auc_and_d_are_the_usual_ones_when_nobody_is_censored():
    found = tables_for(*counted(*RISING))["first_score_auc"].query("scale == 'final_level'").iloc[0]
    did, did_not = np.repeat([1, 2, 3], [10, 16, 50]), np.repeat([1, 2, 3], [90, 84, 50])
    assert found["auc"] == pytest.approx(stats.mannwhitneyu(did, did_not)[0] / 76 / 224)
    d = stats.ttest_ind(did, did_not)[0] * np.sqrt(1 / 76 + 1 / 224)
    high = d + Z95 * np.sqrt(300 / 76 / 224 + d**2 / 600)
    assert [found["cohens_d"], found["cohens_d_high"]] == pytest.approx([d, high])


@pytest.mark.parametrize(
    ("events", "order", "steps"),
    [
        ((10, 16, 50), "in order", ["no clear difference", "higher"]),
        ((0, 30, 25), "not clearly out of order", ["higher", "no clear difference"]),
        ((10, 50, 20), "out of order", ["higher", "lower"]),
        ((0, 1, 3), "cannot tell", ["no clear difference"] * 2),
    ],
)
def test_order_and_neighbours(events, order, steps):
    study = counted(*((rank, "a", 100, k) for rank, k in enumerate(events, 1)))
    assert answers(study, "levels_in_order") == [order]
    assert for_everyone(tables_for(*study)["official_levels"])["step"].tolist()[1:] == steps


def test_ten_level_rates_are_seldom_out_of_order():
    rates = [Incidence(200, k, 200 - k, k / 200, k * (200 - k) / 200**3) for k in range(200)]
    intervals, draws = [own.interval for own in rates], np.random.default_rng(0).binomial
    falls = [
        any(compare(intervals[b], intervals[a], 9) == "lower" for a, b in pairwise(events))
        for events in draws(200, 0.2, (1000, 10))
    ]
    assert np.mean(falls) == pytest.approx(0.05, abs=0.02)


def test_a_fall_that_chance_explains_among_five_levels_is_one_of_neighbours_alike():
    """From 30 to 18 in 100 is z = 2.0, which three levels show and five do not."""
    cells = [(rank, "a", 100, k) for rank, k in enumerate((10, 30, 18, 40, 60), 1)]
    assert answers(counted(*cells[:3]), "levels_in_order") == ["out of order"]
    five = counted(*cells, names=list("abcde"))
    assert answers(five, "levels_in_order") == ["not clearly out of order"]
    assert (
        for_everyone(tables_for(*five)["official_levels"])["step"].iloc[2] == "no clear difference"
    )


def test_a_gap_allows_for_every_column_and_outcome():
    settings, frames = counted((1, "a", 200, 40), (1, "b", 200, 60))
    alone = tables_for(settings, frames)["instrument_groups"]["p"].iloc[0]
    frames["people"] = frames["people"].assign(sex=np.arange(400) % 2)
    settings["analysis"]["groups"] = ["race", "sex"]
    settings["outcomes"] = {"any": ["general"], "again": ["general"]}
    found = tables_for(settings, frames)["instrument_groups"].query("column == 'race'")
    assert alone < 0.05 and found["p"].to_numpy() == pytest.approx(4 * alone)


def test_a_level_with_nobody_or_no_reoffender_keeps_its_row():
    found = for_everyone(tables_for(*counted((1, "a", 40, 0), (3, "a", 60, 20)))["official_levels"])
    assert found["people"].tolist() == [40, 0, 60]
    assert found["rate_high"].iloc[0] == pytest.approx(stats.binomtest(0, 40).proportion_ci().high)
    assert found["step"].tolist()[1:] == ["cannot tell", "higher"]


def test_a_group_placed_higher_is_no_gap_and_a_small_one_cannot_be_judged():
    cells = (1, "a", 900, 90), (3, "a", 300, 120), (1, "b", 300, 30), (3, "b", 900, 360)
    study = counted(*cells, (1, "c", 30, 3), (3, "c", 30, 12))
    assert answers(study, "rate_in_group") == [*["no clear difference"] * 2, "cannot tell"]
    table = tables_for(*study)["official_levels"].query("horizon_days == 365 and group == 'b'")
    assert table["share"].tolist() == [0.25, 0, 0.75]


def test_intervals_cover_under_censoring_and_competing_events():
    rng, truth, rates, ratios = np.random.default_rng(0), 0.5 * (1 - np.exp(-0.4)), [], []
    for _ in range(400):
        times = np.ceil(rng.exponential([[500], [1825], [1825]], (3, 300))).astype(int)
        found = incidence(marks(times.min(axis=0), times.argmin(axis=0)), 365)
        ratio = found.expected_over_observed(truth)
        rates.append(found.interval.low < truth < found.interval.high)
        ratios.append(ratio.low < 1 < ratio.high)
    assert np.mean(rates) == pytest.approx(0.95, abs=0.03)
    assert 0.94 < np.mean(ratios) < 0.99
