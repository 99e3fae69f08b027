"""Which rule fits best, and whether that is clear."""

import numpy as np
import pandas as pd
from statsmodels.tools.eval_measures import aic, bic

from reassess_schema.outputs.cox.questions import Strength

TIED = 1e-6
"""Rules whose BIC is this close gave the same model."""
POSITIVE, STRONG, VERY_STRONG = 2, 6, 10
"""Leads in BIC, graded as in Kass and Raftery (1995), "Bayes factors"."""
STRENGTHS = {
    Strength.VERY_STRONG: VERY_STRONG,
    Strength.STRONG: STRONG,
    Strength.POSITIVE: POSITIVE,
}
"""The least lead for each grade of clear winner, strongest first."""


def with_criteria(models: pd.DataFrame) -> pd.DataFrame:
    """Adds AIC and BIC. BIC counts events, not people (Volinsky and Raftery 2000)."""
    events = models["events"].clip(lower=1)
    return models.assign(
        aic=aic(models["loglik"], events, models["k"]),
        bic=bic(models["loglik"], events, models["k"]),
    )


def rank_models(models: pd.DataFrame) -> pd.DataFrame:
    """Adds the criteria, each model's distance from the best, and its Akaike weight."""
    table = with_criteria(models)
    support = np.exp(-(table["aic"] - table["aic"].min()) / 2)
    return table.assign(
        delta_bic=table["bic"] - table["bic"].min(), akaike_weight=support / support.sum()
    )


def best_rule(models: pd.DataFrame) -> str:
    """Of tied rules, the one listed first."""
    return str(models.loc[models["delta_bic"] < TIED, "rule"].iloc[0])


def verdict(models: pd.DataFrame) -> dict[str, object]:
    fitted = models.dropna(subset="bic")
    if fitted.empty:
        return {"verdict": Strength.NOT_ESTIMABLE, **models[["reason", "cause"]].iloc[0]}
    best = best_rule(fitted)
    others = fitted[fitted["rule"] != best].sort_values("delta_bic", kind="stable")
    if others.empty:
        return {"verdict": Strength.ONLY_ONE_RULE, "best": best, "close": best}
    margin = float(others["delta_bic"].iloc[0])
    reached = (grade for grade, least in STRENGTHS.items() if margin >= least)
    return {
        "verdict": next(reached, Strength.NO_CLEAR_WINNER),
        "best": best,
        "runner_up": others["rule"].iloc[0],
        "margin": margin,
        "close": " ".join([best, *others.loc[others["delta_bic"] < POSITIVE, "rule"]]),
        "all_tied": bool(others["delta_bic"].max() < TIED),
    }
