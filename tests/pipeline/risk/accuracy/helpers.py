"""Small inputs for the accuracy tests."""

import warnings
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm

import reassess
from reassess.person_time.landmarks import Landmarks
from reassess.simulate import simulate
from support import one_outcome

# A division by zero that NumPy only warns of is how a wrong number starts.
NO_WARNINGS = pytest.mark.filterwarnings("error")


def marks(time, status, part=0, number=0, person=None):
    time = np.asarray(time)
    person = np.arange(len(time)) if person is None else np.asarray(person)
    zero = np.zeros(len(time), dtype=int)
    return Landmarks(
        person, person, zero + number, zero, zero, time, zero + status, (zero + part)[None]
    )


@cache
def _agency(people):
    return simulate(people)


def agency(people=1000, **analysis):
    """Settings, and frames that a test may change."""
    made = _agency(people)
    settings = one_outcome(made, **{"rules": ["latest"]} | analysis)
    return settings, {name: frame.copy() for name, frame in made.frames.items()}


def judged(settings, frames):
    """No figure of accuracy reads the libraries' refit, so they are given a smaller sample."""
    with patch("reassess.cox.cross_check._MOST_ROWS", 2_000):
        results = reassess.analyse(settings, only="accuracy", **frames)
    return {**results.tables, **results.restricted}


@cache
def usual():
    """The tables of the agency as it is."""
    return judged(*agency())


def statsmodels_fit(x, event, weight, person):
    used, family = weight > 0, sm.families.Binomial()
    model = sm.GLM(event[used] * 1.0, x.T[used], family, var_weights=weight[used])
    clusters = {"groups": person[used], "use_correction": False}
    with warnings.catch_warnings():
        # It warns for any weights, though its scores and Hessian both carry them.
        warnings.filterwarnings("ignore", "cov_type not fully supported with var_weights")
        return model.fit(tol=1e-12, cov_type="cluster", cov_kwds=clusters)


def notes(tables):
    return " ".join(tables["notes"]["note"])


def figure(tables, metric, model="all inputs"):
    return tables["risk_accuracy"].query("metric == @metric and model == @model").iloc[0]
