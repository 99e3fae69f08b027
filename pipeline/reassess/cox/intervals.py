"""The counting-process rows behind the models, as R's `Surv(start, stop, event)` reads them."""

from dataclasses import replace

import pandas as pd

from reassess.cox.rules.stage import compare_rules
from reassess.engine.job import Job, JobResult
from reassess.models.encoding import Number
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import SecondTerm, variables
from reassess.person_time.counting_process import CountingProcess
from reassess_schema.rules import RULES
from reassess_schema.study.terms import Score, Trait


def rule_intervals(job: Job) -> pd.DataFrame:
    """A column for each rule, for any rule's second term, and for each trait."""
    frame, scores = job.frame(), [Score(rule, job.scale) for rule in job.computable_rules]
    rows = frame.rows.merge(frame.histories.breaks(scores))
    table = times(rows)
    for score in scores:
        for variable in variables(score):
            name = RULES[score.rule].second_term if isinstance(variable, SecondTerm) else score.rule
            table[name] = frame.histories[variable].at(rows)
    # Categories are exported by name, for R to code. Numbers are as they were fitted.
    for feature in frame.encoding.features:
        if feature.is_indicator or not isinstance(feature.term, Trait):
            table[feature.name] = feature.regressor(frame.histories, rows).on()
    traits = job.cohort.traits.iloc[rows.episode].reset_index(drop=True)
    for feature in frame.encoding.features:
        if isinstance(feature.term, Trait) and isinstance(feature.codings[0], Number):
            traits[feature.term.name] = feature.regressor(frame.histories, rows).on()
    return job.cohort.identify(rows.episode, table).join(traits, rsuffix="_covariate")


def model_intervals(frame: ModelFrame) -> pd.DataFrame:
    """A column for each of a model's coefficients, and for its strata and cluster."""
    rows, analysis = frame.rows, frame.cohort.study.analysis
    columns = {r.name: r.on() for r in frame.encoding.regressors(frame.histories, rows)}
    table = times(rows).join(pd.DataFrame(columns), rsuffix="_covariate")
    named = dict.fromkeys([*analysis.strata, *filter(None, [analysis.cluster])])
    traits = frame.cohort.traits[list(named)].iloc[rows.episode].reset_index(drop=True)
    return frame.cohort.identify(rows.episode, table).join(traits, rsuffix="_group")


def advised_rule(job: Job) -> str:
    """The rule that a run would advise, which it takes every rule's fit to find."""
    earlier = JobResult() if job.definition.static else compare_rules(job)
    return replace(job, earlier=earlier).advised(job.scale)


def times(rows: CountingProcess) -> pd.DataFrame:
    return pd.DataFrame({"start": rows.start, "stop": rows.stop, "event": rows.event.astype(int)})
