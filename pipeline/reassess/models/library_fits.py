"""The same Cox model, fitted by stock lifelines and by statsmodels.

Both are given plain start/stop rows, and share no arithmetic with our solver. They start from a
given point, since lifelines scans every row at every event time in each step. The partial
likelihood is concave, so the start changes how many steps they take and not where they end.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from lifelines import CoxTimeVaryingFitter
from lifelines.exceptions import ConvergenceError
from statsmodels.duration.hazard_regression import PHReg

from reassess.arrays import Floats
from reassess.models.model_frame import ModelFrame
from reassess.stats.cox_estimate import Solution
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause

_FILTERS = threading.Lock()


def fit_lifelines(frame: ModelFrame, start: Floats) -> Solution:
    """By `CoxTimeVaryingFitter`. `start` has the shape (terms,), on the terms' own scales."""
    rows, stratum, terms = frame.rows, frame.stratum, _terms(frame)
    table = terms.assign(id=rows.episode, start=rows.start, stop=rows.stop, event=rows.event)
    with _quietly():
        fitter = CoxTimeVaryingFitter().fit(
            table if stratum is None else table.assign(stratum=stratum),
            "event",
            id_col="id",
            strata=None if stratum is None else ["stratum"],
            initial_point=start * terms.std().to_numpy(),
            fit_options={"precision": 1e-12},
        )
    return solution_of(fitter)


def solution_of(fitter: CoxTimeVaryingFitter) -> Solution:
    return Solution(
        fitter.params_.to_numpy(), fitter.variance_matrix_.to_numpy(), float(fitter.log_likelihood_)
    )


def fit_statsmodels(frame: ModelFrame, start: Floats) -> Solution:
    """By `PHReg`. `start` has the shape (terms,), on the terms' own scales."""
    rows, terms = frame.rows, _terms(frame).to_numpy()
    sd = terms.std(axis=0)
    with _quietly():
        # PHReg counts a row as at risk on the day of its entry, which (start, stop] leaves out.
        model = PHReg(
            rows.stop.astype(float),
            (terms - terms.mean(axis=0)) / sd,
            rows.event.astype(int),
            entry=rows.start + 0.5,
            strata=frame.stratum,
            ties="efron",
        )
        result = model.fit(start_params=start * sd)
        return Solution(
            result.params / sd, result.cov_params() / np.outer(sd, sd), float(result.llf)
        )


def _terms(frame: ModelFrame) -> pd.DataFrame:
    """Under made-up names, so that no covariate is taken for a time or an event."""
    return pd.DataFrame(frame.encoding.matrix(frame.histories, frame.rows).T).add_prefix("x")


@contextmanager
def _quietly() -> Iterator[None]:
    """Their warnings of rare categories repeat checks that the model has already passed.

    Warning filters belong to the whole process, so only one thread at a time may change them.
    """
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        try:
            yield
        except (ConvergenceError, np.linalg.LinAlgError):
            raise NotEstimableError(Cause.NO_CONVERGENCE, "the fit did not converge") from None
