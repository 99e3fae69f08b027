"""Whole runs of small synthetic agencies, of many sizes and shapes."""

import os

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.simulate import World, simulate
from reassess_reports.run_folder import write_run
from reassess_reports.store.reading import StoredRun
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reporting import visible_text
from support import one_outcome

AGENCIES = int(os.environ.get("REASSESS_TEST_AGENCIES", "8"))
SIZES = (12, 25, 50, 90, 140, 220, 350, 70)


def analysed(seed):
    pick = np.random.default_rng(seed).choice
    world = World(
        rates={"general": pick([0.03, 0.1, 0.3, 1.0])},
        hazard_ratio=pick([0.9, 1.0, 1.15]),
        drift=pick([0.0, 1.5, 4.0]),
        visit_days=pick([90, 180, 700]),
        intake_years=pick([1.5, 9]),
        copy_share=pick([0.0, 0.6]),
        double_share=pick([0.0, 0.2]),
        raters=int(pick([1, 25])),
        group_ratio=pick([1.0, 3.0]),
        items=pick([False, False, True]),
    )
    agency = simulate(SIZES[seed % len(SIZES)], world, seed)
    rules = ["first", "latest", str(pick(["mean2", "cumulative", "filtered"]))]
    quick = {"bootstrap": 0, "folds": 2, "rules": rules, "details": bool(seed % 3 == 0)}
    study = (
        one_outcome(agency, **quick, shareable=["region"]) if "events" in agency.frames else None
    )
    return reassess.analyse(study or agency.study, **agency.frames)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, AGENCIES))]
)
def test_both_reports_are_written_and_no_shared_conclusion_differs(seed, tmp_path):
    write_run(analysed(seed), tmp_path / "run")
    for name in ("report.html", "restricted/report.html"):
        words = visible_text((tmp_path / "run" / name).read_text()).split()
        assert not {"nan", "None", "inf", "<NA>", "NaN"} & {w.strip("().,;%") for w in words}
    run = StoredRun.open(tmp_path / "run")
    exact, shared = (view(run.study).tables["conclusions"] for view in (run.exact, run.shared))
    both = shared.merge(exact, "left", CONCLUSIONS.keys, suffixes=("", "_exact"), validate="1:1")
    for column in ("answer", "rule", "cause"):
        pd.testing.assert_series_equal(both[column], both[f"{column}_exact"], check_names=False)
    shown = both.dropna(subset="value")
    np.testing.assert_allclose(shown["value"], shown["value_exact"], rtol=0.05, atol=0.05)
