"""Items and domains, against R, a worked example and synthetic truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reassess.change.case_files import assessment_table
from reassess.cox.items.descriptions import describe_items
from reassess.cox.items.effects import relate_items
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.stats.inference import Z95
from reassess.stats.intraclass import icc_of_pairs
from reassess_schema.outputs.cox.items import Adjustment, ItemFinding
from reassess_schema.outputs.reasons import Cause
from support import REFERENCE, intake_of, tiny

ABCD = {
    "items": list("abcd"),
    "item_min": 0,
    "item_max": 2,
    "reversed_items": ["c"],
    "optional_items": ["d"],
    "domains": {"cd": ["c", "d"]},
    "items_correlate": False,
}


def reference(name):
    return pd.read_csv(REFERENCE / f"items_{name}.csv")


def job_of(people, forms, events, scale=ABCD, **analysis):
    cohort = intake_of(*tiny(people, forms, events, scale=scale, **analysis)).cohort
    return Job(cohort, "stable", "any", Measurement())


def models_of(*records, **settings):
    table = relate_items(job_of(*records, **settings)).tables["item_models"]
    return table.set_index(["comparison", "item"]).sort_index()


def test_models_match_r():
    found = models_of(*map(reference, ("people", "forms", "events")), covariates=["age"])
    expected = reference("expected").set_index(["comparison", "item"]).sort_index()
    assert found.index.equals(expected.index)
    for column in ("hr", "hr_low", "p", "q", "concordance", "gain"):
        np.testing.assert_allclose(found[column], expected[column], rtol=1e-6, err_msg=column)
    for column in ("concordance", "gain"):
        se = (found[column] - found[f"{column}_low"]) / Z95
        np.testing.assert_allclose(se, expected[f"{column}_se"], rtol=1e-4, err_msg=column)
    reversed_item = found.loc[(Adjustment.ALONE, "c")]
    assert reversed_item["hr"] < 1 < reversed_item["hr_sd_low"] < reversed_item["hr_sd"]
    assert reversed_item["finding"] == ItemFinding.AS_SCORED


def test_agreement_matches_r_whatever_the_order_of_the_rows():
    job = job_of(reference("people")[:60], reference("pairs").sample(frac=1, random_state=0), None)
    found, expected = describe_items(job).tables["items"], reference("agreement")
    found = found.assign(people=found["people_scored_twice"])
    assert found[["item", "people"]].equals(expected[["item", "people"]])
    np.testing.assert_allclose(found["icc"], expected["icc"], rtol=1e-9)
    # R's limits are Shrout and Fleiss's, which ours equal unless the delta method's are wider.
    beyond = np.append(expected["low"] - found["icc_low"], found["icc_high"] - expected["high"])
    assert beyond.min() == pytest.approx(0, abs=1e-9)


def test_the_interval_of_agreement_covers_for_an_item_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(1000, 150, 1)) + 0.6 * rng.normal(size=(1000, 150, 2))
    samples = 1.0 * np.digitize(latent, [1.2, 2.0])
    truth = np.corrcoef(samples.reshape(-1, 2).T)[0, 1]
    covered = np.mean([icc.low <= truth <= icc.high for icc in map(icc_of_pairs, samples)])
    assert 0.92 < covered < 0.98


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_agreement_ignores_which_rater_is_which_and_which_way_the_item_runs(pairs):
    pairs = np.array(pairs, dtype=float)
    icc = icc_of_pairs(pairs)
    assert icc_of_pairs(2 - np.sort(pairs)).value == pytest.approx(icc.value, nan_ok=True)
    assert not (abs(icc.value) > 1 or icc.low > icc.value or icc.high < icc.value)


WORKED = pd.DataFrame(
    [
        (1, 0, 0, 1, 2, None, None),
        (1, 10, None, None, None, None, 5),
        (1, 20, 2, 1, 2, None, None),
        (1, 30, 2, 1, 0, None, None),
        (2, 0, 1, 1, 0, 2, None),
        (2, 10, 0, 1, 0, 1, None),
        (2, 60, 2, 1, 0, 1, None),  # after the reoffence
        (3, 0, None, None, None, None, 4),
    ],
    columns=["person_id", "date", *"abcd", "total"],
)
THREE = [(1, 0, 100), (2, 0, 100), (3, 0, 100)]


def test_values_and_change_in_a_worked_example():
    job = job_of(THREE, WORKED, [(2, 50, "general")], details=True)
    tables = {name: t.set_index("item") for name, t in describe_items(job).tables.items()}
    assert tables["items"]["mean"].to_dict() == {"a": 0.5, "b": 1, "c": 1, "d": 2, "cd": 2}
    assert tables["item_values"].loc["d", ["status", "people"]].to_numpy().tolist() == [
        *(["scored", people] for people in (0, 0, 1)),
        ["does not apply", 1],
        ["total only", 1],
    ]
    assert (tables["item_values"].groupby("item")["people"].sum() == 3).all()
    change = tables["items"]
    assert change["moved_share"].tolist() == [2 / 3, 0, 1 / 3, 1, 2 / 3]
    assert change["change"].tolist() == [0.5, 0, -1, -1, 0.5]
    assert change.loc["a", "change_high"] == pytest.approx(0.5 + Z95 * stats.sem([2, -1]))
    assert change["icc"].isna().all()


def test_exported_items_are_as_scored_and_a_blank_copy_does_not_erase_them():
    copy = pd.DataFrame({"person_id": [1], "date": [0], "total": [2]})
    cohort = job_of(THREE, pd.concat([WORKED, copy]), None).cohort
    exported = assessment_table(cohort, "stable", None)["item:c"]
    np.testing.assert_array_equal(exported, WORKED["c"])


def test_a_model_that_cannot_be_fitted_says_why_and_the_others_go_on():
    few = models_of(THREE, WORKED, [(2, 50, "general")])
    assert {*few["cause"]} == {Cause.TOO_FEW_EVENTS}
    assert {*few["finding"]} == {ItemFinding.CANNOT_TELL}

    forms = reference("forms").dropna(subset="a")
    forms = forms.assign(b=1, d=None, c=2 * (forms["person_id"] <= 5), total=None)
    scale = ABCD | {"domains": {"all": list("abcd")}}
    found = models_of(reference("people"), forms, reference("events"), scale=scale)
    assert found.loc[Adjustment.ALONE, "cause"].dropna().to_dict() == {
        "b": Cause.NO_VARIATION,
        "c": Cause.TOO_FEW_EVENTS,
        "d": Cause.TOO_FEW_EVENTS,
    }
    assert found.loc[(Adjustment.BEYOND, "all"), "cause"] == Cause.NO_VARIATION
    assert found.loc[(Adjustment.ALONE, "a"), "finding"] == ItemFinding.AS_SCORED


def planted_models(seed, n=600):
    """Six independent items, of which only `i0` raises the hazard.

    The optional `i5` applies to riskier people, and riskier people more often have only a total.
    """
    rng = np.random.default_rng(seed)
    names, ids = [f"i{i}" for i in range(6)], np.arange(n)
    forms = pd.DataFrame(1.0 * rng.integers(0, 3, (n, 6)), columns=names)
    applies, bare = rng.random(n) < 0.5, rng.random(n) < 0.2
    day = np.ceil(rng.exponential(5000 / np.exp(0.6 * forms["i0"] + applies + bare)))
    forms.loc[~applies, "i5"] = np.nan
    forms = forms.assign(total=forms.sum(axis=1), person_id=ids, date=0)
    forms.loc[bare, names] = np.nan
    events = pd.DataFrame({"person_id": ids, "date": day, "type": "general"})[day <= 400]
    scale = {"items": names, "item_min": 0, "item_max": 2, "optional_items": ["i5"]}
    people = [(i, 0, 400) for i in ids]
    return models_of(people, forms, events, scale=scale | {"items_correlate": False})


@pytest.fixture(scope="module")
def planted():
    return [planted_models(seed) for seed in range(20)]


@pytest.mark.slow
@pytest.mark.parametrize("comparison", Adjustment)
def test_a_planted_item_is_found_and_false_discoveries_are_held(planted, comparison):
    findings = pd.DataFrame(table.loc[comparison, "finding"] for table in planted)
    assert (findings["i0"] == ItemFinding.AS_SCORED).mean() > 0.85
    clear = findings != ItemFinding.NO_CLEAR_SIGN
    false_share = clear.drop(columns="i0").sum(axis=1) / clear.sum(axis=1).clip(lower=1)
    assert false_share.mean() < 0.05 + 2 * false_share.sem()


@pytest.mark.slow
def test_an_optional_item_is_not_credited_with_whom_it_applies_to(planted):
    lines = pd.DataFrame(table.loc[(Adjustment.ALONE, "i5")] for table in planted)
    assert lines["gain"].mean() < 0.015 < lines["concordance"].mean() - 0.5
