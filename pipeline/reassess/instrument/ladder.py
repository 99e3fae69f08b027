"""The levels that decisions go by: the agency's own where it has them, and otherwise ours."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import Ints
from reassess.cohort import Cohort
from reassess.engine.job import Folds, Job
from reassess.models.terms import Histories
from reassess.person_time.official_level import official_ranks
from reassess.person_time.steps import Days
from reassess.risk.model.levels import level_numbers
from reassess.risk.model.risk_model import RiskModel


@dataclass(frozen=True)
class Ladder:
    basis: str
    names: list[str]
    model: RiskModel | None = None
    folds: Folds | None = None

    @classmethod
    def official(cls, job: Job) -> "Ladder | None":
        official = job.cohort.study.official
        return cls("official", official.levels) if official else None

    @classmethod
    def local(cls, job: Job, outcome: str) -> "Ladder | None":
        stored = job.earlier.risk_models.get(outcome)
        if not (stored and stored.levels):
            return None
        model = RiskModel.among(job.earlier.risk_models, outcome)
        return cls("local", stored.levels.names, model, job.earlier.folds.get(outcome))

    def on(self, cohort: Cohort, days: Days) -> Ints:
        """The position in `names` of the level at the end of each day, or -1 for none."""
        if not (self.model and (levels := self.model.stored.levels)):
            return official_ranks(cohort, days)[1] - 1
        histories = Histories(cohort)
        scored = histories.entry(self.model.stored.scales)[days.episode] <= days.day
        level = np.full(len(days.day), -1)
        level[scored] = level_numbers(
            levels, self.model.predict(histories, days.where(scored)).risk
        )
        return level

    def out_of_sample(self, cohort: Cohort, days: Days) -> Ints:
        """The same, from models that did not see these people. With no folds, nobody has one."""
        if not self.model:
            return self.on(cohort, days)
        level, (fold, coefs) = np.full(len(days.day), -1), self.folds or (cohort.person, {})
        for held_out, coef in coefs.items():
            own, model = (
                fold[cohort.person[days.episode]] == held_out,
                self.model.changed(coef=coef),
            )
            level[own] = replace(self, model=model).on(cohort, days.where(own))
        return level
