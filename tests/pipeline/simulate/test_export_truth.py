"""The export's hazards and true risks are the ones that its world states."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from reassess.arrays import YEAR
from reassess.simulate import ExportWorld, simulate_export
from reassess_schema.errors import InputError

SIGMAS = 3.5
EXTRACT = pd.Timestamp("2024-12-31")
DAY = pd.Timedelta(1, "D")
# Forms are most of the cost of a cohort, and these tests read none.
FEW_FORMS = {"stable_days": 3000, "acute_days": 3000}
FLAT = {"static_ratio": 1, "stable_ratio": 1, "acute_ratio": 1, "age_ratio": 1, "starting_ratio": 1}
STEEP = ExportWorld(
    rates={"violent": 0.05, "general": 0.1},
    record_years=4,
    starting_ratio=4,
    half_life_years=1,
    other_offence_ratio=1.6,
    shift_ratio=1.5,
    shift_date=dt.date(2023, 6, 1),
    group_ratio=1.3,
    during_programme_ratio=0.5,
    after_programme_ratio=0.75,
    programme_share=0.5,
    death_rate=0.05,
    **FEW_FORMS,
)


def first_starts(export):
    return export.truth.episodes.groupby("person_id")["start"].min()


def offended(export, types, on, days):
    """Whether each person of the Series `on` truly offends in the days after their date."""
    offences = export.truth.offences.query("type in @types")
    wait = (offences["date"] - offences["person_id"].map(on)).dt.days
    return on.index.isin(offences["person_id"][wait.between(1, days)])


def test_a_poisson_regression_on_the_files_and_true_scores_recovers_every_ratio():
    world = replace(STEEP, remand_share=0, breach_share=0, further_order_share=0, return_share=0)
    export = simulate_export(8_000, world)
    clients = export.files["clients"].set_index("Client No")
    people = clients.join(export.files["programmes"].set_index("Client No"))
    people["start"] = first_starts(export)
    rows = people.merge(pd.Series(range(49), name="period"), how="cross").assign(
        id=np.repeat(people.index, 49)
    )
    rows["on"] = rows["start"] + 30 * DAY * rows["period"]
    rows["days"] = (rows["Death Date"].fillna(EXTRACT) - rows["on"]).dt.days.clip(upper=30)
    offences = export.truth.offences
    rows["since"] = rows["id"].map(
        offences.query("type == 'violent'").groupby("person_id")["date"].min()
    )
    first = rows["id"].map(offences.query("type == 'general'").groupby("person_id")["date"].min())
    rows["event"] = (first - rows["on"]).dt.days.between(1, 30)
    rows["days"] = np.fmin(rows["days"], (first - rows["on"]).dt.days)
    rows = rows[rows["days"] > 0].reset_index(drop=True)
    true = export.truth.scores(rows["id"], rows["on"]).reset_index(drop=True)

    def share_after(date):
        return ((rows["on"] - date).dt.days / rows["days"] + 1).clip(0, 1).fillna(0)

    after = share_after(rows["Programme End"])
    terms = {
        world.rates["general"]: pd.Series(1.0, rows.index),
        world.static_ratio: true["static"] - 2,
        world.stable_ratio: true["stable"] - world.mean,
        world.acute_ratio: true["acute"] - 5,
        world.age_ratio: (rows["start"] - rows["Birth Date"]).dt.days / YEAR - 38,
        world.group_ratio: (rows["Ethnicity"] == "Group B") * 1.0,
        world.other_offence_ratio: share_after(rows["since"]),
        world.shift_ratio: share_after(pd.Timestamp(world.shift_date) - DAY),
        world.during_programme_ratio: share_after(rows["Programme Start"]) - after,
        world.after_programme_ratio: after,
        np.e: np.log(1 + 3 * 0.5 ** ((30 * rows["period"] + 15) / YEAR)),
    }
    assert len(terms) == 11
    fit = sm.GLM(
        rows["event"] * 1.0,
        pd.DataFrame(terms),
        sm.families.Poisson(),
        exposure=rows["days"] / YEAR,
    ).fit()
    assert (abs(fit.params - np.log(list(terms))) < SIGMAS * fit.bse).all(), np.exp(fit.params)


def test_with_constant_hazards_the_true_risk_is_the_textbook_cumulative_incidence():
    world = ExportWorld.tidy(rates={"violent": 0.2, "general": 0.3}, death_rate=0.1, **FLAT)
    export = simulate_export(200, world)
    risk = export.truth.risk(["violent"], horizon_days=730)
    dead = export.files["clients"]["Death Date"].notna().to_numpy()
    assert dead.any() and (risk.isna() == dead).all()
    assert risk.dropna().to_numpy() == pytest.approx(0.2 / 0.3 * (1 - np.exp(-0.3 * 730 / YEAR)))


@pytest.fixture(scope="module")
def steep():
    return simulate_export(20_000, STEEP)


@pytest.mark.parametrize("types", [["violent"], ["violent", "general"]])
@pytest.mark.parametrize("days_in", [0, 400])
def test_true_risks_match_what_then_happens_in_each_band_and_history(steep, types, days_in):
    on = first_starts(steep) + days_in * DAY
    on = on[on + 365 * DAY <= EXTRACT]
    risk = steep.truth.risk(types, on.index, on, draws=2).dropna()
    on = on[risk.index]
    happened = offended(steep, types, on, 365)
    earlier = offended(steep, ["general"], on - days_in * DAY, days_in)
    # Bands come from other draws, so that a figure's own noise does not choose its band.
    band = pd.qcut(steep.truth.risk(types, on.index, on, draws=1, seed=1), 3, labels=False)
    for among in (band >= 0, band == 0, band == 1, band == 2, earlier):
        error = np.sqrt((risk * (1 - risk))[among].sum())
        assert abs(happened[among].sum() - risk[among].sum()) <= SIGMAS * error


def test_offences_repeat_and_none_is_inside_custody_or_after_death(steep):
    offences = steep.truth.offences
    assert (offences["person_id"].value_counts() > 1).sum() > 1000
    spells = offences.merge(steep.files["custody"], left_on="person_id", right_on="Client No")
    released = spells["Released"].fillna(EXTRACT + DAY)
    assert not ((spells["Admitted"] < spells["date"]) & (spells["date"] < released)).any()
    died = offences["person_id"].map(steep.files["clients"].set_index("Client No")["Death Date"])
    assert died.notna().any() and not (offences["date"] > died).any()


@pytest.mark.parametrize(("selection", "change"), [(0, 0), (0.2, -2)])
def test_a_programme_is_a_sham_unless_the_world_says_otherwise(selection, change):
    world = ExportWorld(programme_selection=selection, programme_change=change, **FEW_FORMS)
    export = simulate_export(6_000, replace(world, reversion=0))
    start = first_starts(export)
    start = start[start + 700 * DAY <= EXTRACT]
    first = export.truth.scores(start.index, start)["stable"]
    moved = export.truth.scores(start.index, start + 700 * DAY)["stable"] - first
    took_part = start.index.isin(export.files["programmes"]["Client No"])

    def gap(values):
        sides = values[took_part], values[~took_part]
        return sides[0].mean() - sides[1].mean(), np.hypot(sides[0].sem(), sides[1].sem())

    assert abs(gap(moved)[0] - change) < SIGMAS * gap(moved)[1]
    assert (abs(gap(first)[0]) > SIGMAS * gap(first)[1]) == bool(selection)


@pytest.mark.parametrize(
    ("asked", "remedy"),
    [
        ({"types": ["theft"]}, "violent, general"),
        ({"people": ["nobody"]}, "ids"),
        ({"on": "2025-01-01"}, "2024-12-31"),
        ({"horizon_days": 4000}, "future_years"),
    ],
)
def test_a_risk_that_the_truth_does_not_hold_is_refused(steep, asked, remedy):
    with pytest.raises(InputError, match=remedy):
        steep.truth.risk(**({"types": ["violent"]} | asked))
