"""Seeded draws that stay the same when people are renamed."""

import numpy as np

from reassess.arrays import Floats, run_heads, run_starts, sum_by
from reassess.cohort import Scores


def uniform_draws(scores: Scores, seed: int) -> Floats:
    """A seeded uniform number for each assessment, shape (assessments,).

    Numbers are handed out in an order set by each episode's days and scores, not by its id, so
    renaming people changes no result.
    """
    fingerprint = sum_by(scores.episode, np.sin(scores.day + np.sqrt(2) * scores.value))
    dealt = np.empty(len(scores))
    order = np.argsort(fingerprint[scores.episode], kind="stable")
    dealt[order] = np.random.default_rng(seed).random(len(scores))
    return dealt


def at_most(scores: Scores, episodes: int) -> Scores:
    """The assessments of a seeded sample of about this many episodes, if there are more."""
    if (share := episodes / max(run_starts(scores.episode).sum(), 1)) >= 1:
        return scores
    return scores.where(uniform_draws(scores, seed=0)[run_heads(scores.episode)] < share)
