"""A state's export, run as it stands."""

import shutil

import numpy as np
import pandas as pd
import pytest

from support import case, command


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    # A copy, since a run is listed beside its study.
    copy = tmp_path_factory.mktemp("state") / "export"
    shutil.copytree(case("state"), copy, copy_function=shutil.copyfile)
    out, study = copy.with_name("run"), copy / "study.toml"
    done = command("run", study, "--no-prefect", "--only", "models,combined", "--out", out)
    assert done.code == 0, done.err
    return out / "restricted" / "tables"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "name", "keys"),
    [
        ("models", "rules", ["scale", "outcome", "rule"]),
        ("model_steps", "steps", ["model", "outcome", "step", "term"]),
    ],
)
def test_the_models_match_r(table, name, keys, tables):
    expected = pd.read_csv(case("state") / f"study-expected_{name}.csv", index_col=keys)
    found = pd.read_csv(tables / f"{table}.csv", index_col=keys).loc[expected.index]
    exact = [column for column in expected if not column.startswith("concordance")]
    np.testing.assert_allclose(found[exact].astype(float), expected[exact], rtol=1e-6)
    np.testing.assert_allclose(found["concordance"], expected["concordance"], atol=1e-4, rtol=0)
