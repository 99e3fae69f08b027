"""Each awkwardness of the export is there at its stated size, and can be switched off."""

import numpy as np
import pandas as pd
import pytest

from reassess.simulate import ExportWorld, simulate_export
from reassess.simulate.export.official import LEVELS
from reassess_schema.errors import InputError
from reassess_schema.study import load_study
from support import command

SIGMAS = 3.5
EXTRACT = pd.Timestamp("2024-12-31")
ID = "Client No"
ITEMS = [f"Stable {number}" for number in range(1, 14)]


@pytest.fixture(scope="module")
def export():
    return simulate_export(6_000)


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < SIGMAS * values.std() / np.sqrt(len(values))


def stable_errors(**settings):
    """Stable forms with their errors, away from the ends of the scale, where errors are cut off."""
    export = simulate_export(3_000, ExportWorld.tidy(acute_days=3000, **settings))
    forms = export.files["stable"]
    forms["true"] = export.truth.scores(forms[ID], forms["Assessed On"])["stable"].to_numpy()
    forms["error"] = forms["Stable Total"] - forms["true"]
    forms["intake"] = ~forms[ID].duplicated()
    return export, forms[forms["true"].between(7, 17)]


def test_orders_overlap_split_and_stay_open_yet_join_into_the_true_episodes(export):
    orders = export.files["orders"].sort_values([ID, "Start Date"], ignore_index=True)
    end = orders["End Date"].fillna(EXTRACT)
    gap = (
        orders["Start Date"] - end.groupby(orders[ID]).cummax().groupby(orders[ID]).shift()
    ).dt.days
    handed_over = (gap == 1) & (orders["Officer"] != orders["Officer"].shift())
    assert min((gap < 1).sum(), handed_over.sum(), (gap > 1).sum()) > 200
    assert orders["End Date"].isna().sum() > 1000
    episode = (~(gap <= 1)).cumsum()
    joined = orders.assign(end=end).groupby(episode)
    joined = joined.agg(person_id=(ID, "first"), start=("Start Date", "min"), end=("end", "max"))
    pd.testing.assert_frame_equal(joined.reset_index(drop=True), export.truth.episodes)


def test_only_reoffending_brings_further_orders():
    export = simulate_export(2_000, ExportWorld.tidy(further_order_share=1))
    orders = export.files["orders"]
    again = {*orders[ID][orders[ID].duplicated()]}
    assert len(again) > 200 and again <= {*export.truth.offences["person_id"]}


def test_charges_are_late_repeated_often_on_remand_and_sometimes_undated(export):
    charges = export.files["charges"]
    offences = charges.groupby([ID, "Charge Date", "Entered On"], as_index=False).agg(
        date=("Offence Date", "first"), charges=(ID, "size")
    )
    assert len(offences) == export.truth.offences["exported"].sum()
    assert_mean(offences["date"].isna(), 0.15)
    assert_mean(offences["charges"], 1.6)
    old = export.truth.offences.query("date < '2024-01-01'").reset_index()
    spells = old.merge(
        export.files["custody"].query("Reason == 'Remand'"), left_on="person_id", right_on=ID
    )
    spells = spells[(spells["Admitted"] - spells["date"]).dt.days.between(0, 2)]
    remanded = old["index"].isin(spells["index"])
    assert_mean(remanded, 0.55)
    assert (spells["charged"] > spells["Admitted"]).mean() > 0.95
    assert not (spells["charged"] > spells["Released"]).any()
    assert_mean((old["charged"] - old["date"]).dt.days[~remanded], 40)


def test_delay_hides_recent_offences_and_changes_nothing_that_happened(export):
    late = simulate_export(6_000, ExportWorld(recording_delay_days=180, recorded_column=False))
    offences, happened = late.truth.offences, ["person_id", "date", "type"]
    pd.testing.assert_frame_equal(offences[happened], export.truth.offences[happened])
    assert_mean((offences["recorded"] - offences["charged"]).dt.days, 180)
    assert (offences["exported"] == (offences["recorded"] <= EXTRACT)).all()
    assert offences.query("date > '2024-10-01'")["exported"].mean() < 0.4
    charges = late.files["charges"]
    assert {*charges[ID]} == {*offences.query("exported")["person_id"]}
    assert "Entered On" not in charges and "Entered On" not in late.study_text


def test_no_file_knows_the_future_and_no_woman_has_a_static_score(export):
    for table in export.files.values():
        assert not (table.select_dtypes("datetime") > EXTRACT).any(axis=None)
    clients = export.files["clients"]
    assert (clients[ID].isin(export.files["static"][ID]) == (clients["Gender"] == "Male")).all()


def test_acute_forms_are_monthly_and_unbiased(export):
    forms = export.files["acute"]
    assert forms.groupby(ID)["Assessed On"].diff().dt.days.median() == pytest.approx(30, abs=1)
    assert (forms.filter(regex=r"Acute \d").sum(axis=1) == forms["Acute Total"]).all()
    true = export.truth.scores(forms[ID], forms["Assessed On"])["acute"].to_numpy()
    assert_mean(forms["Acute Total"] - true, 0)


def test_a_tidy_world_has_no_awkwardness():
    export = simulate_export(1_500, ExportWorld.tidy())
    files, charges = export.files, export.files["charges"]
    assert "custody" not in files and files["orders"]["End Date"].notna().all()
    assert len(files["orders"]) == len(files["static"]) == 1_500
    for header in ("Offence Date", "Charge Date", "Entered On"):
        assert charges[header].tolist() == export.truth.offences["date"].tolist()


def test_stable_totals_have_the_stated_error_and_one_office_scores_high():
    export, forms = stable_errors(office_bias=1.5, useless_scale=True)
    office = forms[ID].map(export.files["orders"].set_index(ID)["Office"])
    assert_mean(forms["error"][office == "Harbour"], 1.5)
    assert_mean(forms["error"][office != "Harbour"], 0)
    assert_mean(forms["error"][office != "Harbour"] ** 2, 4)
    assert (forms[ITEMS].sum(axis=1) == forms["Stable Total"]).all()
    first = forms.drop_duplicates(ID)
    assert abs(first["Extra Total"].corr(first["true"])) < SIGMAS / np.sqrt(len(first))


def test_intake_scores_can_be_worse_and_scores_can_rise_after_an_offence():
    export, forms = stable_errors(intake_error=1.5, rise_after_offence=2)
    pairs = forms.reset_index().merge(export.truth.offences, left_on=ID, right_on="person_id")
    since = (pairs["Assessed On"] - pairs["date"]).dt.days
    after = forms.index.isin(pairs["index"][since.between(0, 365)])
    assert_mean(forms["error"][after], 2)
    assert_mean(forms["error"][~after & forms["intake"]] ** 2, 4 + 1.5**2)
    assert_mean(forms["error"][~after & ~forms["intake"]] ** 2, 4)


def test_error_can_follow_the_score():
    _, forms = stable_errors(error_follows_score=True)
    variance = 4 * forms["true"] * (26 - forms["true"]) / (7.8 * 18.2) + 1 / 12
    assert_mean(forms["error"] ** 2 / variance, 1)


def test_carry_over_halves_the_items_that_move_but_not_the_gap_between_double_scorings():
    def moved(carry_over):
        forms = simulate_export(1_500, ExportWorld.tidy(carry_over=carry_over)).files["stable"]
        second = forms[forms.groupby(ID).cumcount() == 1]
        return (second[ITEMS].to_numpy() != forms.loc[second.index - 1, ITEMS]).mean(axis=1)

    assert_mean(moved(0.5) - moved(0) / 2, 0)
    _, forms = stable_errors(carry_over=0.5, double_share=0.2)
    second = forms[forms.duplicated([ID, "Assessed On"])]
    assert (second["Assessed By"].to_numpy() != forms.loc[second.index - 1, "Assessed By"]).all()
    assert_mean(second["error"] ** 2, 4)


def test_the_command_writes_the_same_nine_files_for_a_seed_and_overwrites_nothing(tmp_path):
    arguments = ("simulate", str(tmp_path), "--export", "--people", "300", "--seed", "5")
    assert command(*arguments).code == 0
    files = simulate_export(300, seed=5).files
    sources = load_study(tmp_path / "study.toml").data.sources()
    assert {source.path for _, source in sources} == {f"{name}.csv" for name in files}
    assert len(files) == 9
    for name, table in files.items():
        written = (tmp_path / f"{name}.csv").read_text(encoding="utf-8")
        assert written.splitlines() == table.to_csv(index=False).splitlines()
    assert command(*arguments).code == 2


@pytest.mark.parametrize("setting", [{"remand_share": 55}, {"shift_ratio": 0}])
def test_an_impossible_world_is_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ExportWorld(**setting)


def overrides(**settings):
    export = simulate_export(2_000, ExportWorld(acute_days=3000, future_years=0.1, **settings))
    forms = export.files["stable"]
    true = export.truth.scores(forms[ID], forms["Assessed On"]).reset_index(drop=True)
    calculated, final = (
        forms[f"{kind} Level"].map(LEVELS.index) for kind in ("Calculated", "Final")
    )
    points = true["static"] + forms["Stable Total"] / 2
    assert (
        points.groupby(calculated).max()[:-1].values < points.groupby(calculated).min()[1:]
    ).all()
    # Nobody can be moved past either end, so only the middle levels show the world's shares.
    return true.assign(moved=final - calculated, level=calculated).query("0 < level < 4")


@pytest.mark.parametrize("insight", [0, 1])
def test_overrides_follow_the_risk_that_the_level_misses_only_with_insight(insight):
    forms = overrides(override_insight=insight)
    shares = forms["moved"].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({0: 0.85, 1: 0.1125, -1: 0.0375}, abs=0.02)
    unseen = forms["acute"] - forms.groupby("level")["acute"].transform("mean")
    z = unseen.corr(forms["moved"]) * np.sqrt(len(forms))
    assert z > 20 if insight else abs(z) < 3.5


def test_official_levels_change_no_other_draw():
    plain = simulate_export(200, ExportWorld(official_levels=False, useless_scale=True)).files
    graded = simulate_export(200, ExportWorld(override_insight=1, useless_scale=True)).files
    assert [name for name, table in plain.items() if not table.equals(graded[name][[*table]])] == []
