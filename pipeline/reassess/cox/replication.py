"""The rules' and the combined models' rows and estimates, for other software to check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reassess.cox.combined.specs import model_names, model_spec
from reassess.cox.intervals import times
from reassess.engine.job import Job
from reassess.models.cox import TimeVaryingCox
from reassess.models.encoding import Feature
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import Histories
from reassess.stats.errors import NotEstimableError
from reassess_schema.study.terms import Score, Term

_OF_A_MODEL = ("people", "events", "k", "loglik", "aic", "bic")
_OF_A_COLUMN = ("coef", "se", "robust_se")


@dataclass(frozen=True)
class Reported:
    """One model, as the run gave it."""

    title: str
    line: "pd.Series[Any]"
    """Its row of `models` or `model_steps`, whose coefficient is the first of `term`."""
    term: Term
    features: tuple[Feature, ...]
    model: TimeVaryingCox | None
    """The run keeps a combined model's last step only."""

    def estimates(self) -> Iterator[tuple[Feature | None, str, float]]:
        """The run's own figures. Nothing is fitted here."""
        yield from ((None, name, self.line[name]) for name in _OF_A_MODEL)
        first = next((f for f in self.features if f.term == self.term), None)
        for feature in self.features:
            if feature == first and pd.notna(self.line.get("coef")):
                yield from ((feature, name, self.line[name]) for name in _OF_A_COLUMN)
            elif self.model:
                own = self.model.estimate.coefficient(feature.name)
                yield from ((feature, name, own[name]) for name in _OF_A_COLUMN)


@dataclass(frozen=True)
class Family:
    """Models that share their rows."""

    frame: ModelFrame | None
    fitted: list[Reported]
    unfitted: dict[str, str]
    """The run's reason, by title."""


def rule_family(job: Job) -> Family:
    """One scale's rules on one outcome. The job's `earlier` holds the models stage."""
    fitted, unfitted = [], {}
    for _, line in job.earlier_rows("models").iterrows():
        title = f"{job.scale}, outcome {job.outcome}, rule {line['rule']}"
        if model := job.earlier.models.get((job.scale, job.outcome, line["rule"])):
            score = Score(line["rule"], job.scale)
            fitted.append(Reported(title, line, score, model.encoding.features, model))
        else:
            unfitted[title] = line["reason"]
    # Cutting a row changes no fit, so the rows that are cut for every rule serve for each.
    frame = job.frame().with_leading({each.term: "score" for each in fitted})
    return Family(frame, fitted, unfitted)


def combined_families(job: Job) -> Iterator[Family]:
    """Each model's steps on one outcome. The job's `earlier` holds the combined stage too."""
    table = job.earlier.table("model_steps")
    for name in model_names(job.cohort.study, job.outcome):
        heading, fitted, unfitted = f"model {name}, outcome {job.outcome}", [], {}
        spec = model_spec(job.cohort, name, job.outcome, job.advised)
        try:
            frame = ModelFrame.of(spec, Histories(job.cohort, job.drift))
        except NotEstimableError as error:
            yield Family(None, [], {heading: str(error)})
            continue
        own = table[(table["model"] == name) & (table["outcome"] == job.outcome)]
        for _, line in own.iterrows():
            terms = spec.terms[: line["step"]]
            title = f"{heading}, step {line['step']}: {line['term']}"
            if pd.isna(line["loglik"]):
                unfitted[title] = line["reason"]
                continue
            last = job.earlier.combined_models[name, job.outcome] if terms == spec.terms else None
            features = frame.with_terms(terms).encoding.features
            fitted.append(Reported(title, line, terms[-1], features, last))
        yield Family(frame, fitted, unfitted)


def replication_tables(families: Iterable[Family]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table with its name. They come one at a time, since the rows can be large.

    Columns are called x1, x2 and so on, so that no name from a study or a record reaches a formula.
    """
    models: list[tuple[int, str, str, str]] = []
    columns, estimates, unfitted = [], [], dict[str, str]()
    for number, family in enumerate(families, 1):
        unfitted |= family.unfitted
        if family.frame is None or not family.fitted:
            continue
        rows = f"rows-{number}"
        features = dict.fromkeys(feature for each in family.fitted for feature in each.features)
        names = {feature: f"x{at}" for at, feature in enumerate(features, 1)}
        yield rows, _rows(family.frame, names)
        columns += [(rows, name, str(f.term), f.name) for f, name in names.items()]
        for each in family.fitted:
            model = len(models) + 1
            models.append(
                (model, each.title, rows, " ".join(map(names.__getitem__, each.features)))
            )
            estimates += [
                (model, names[f] if f else "", f.name if f else "", quantity, float(value))
                for f, quantity, value in each.estimates()
            ]
    yield "models", pd.DataFrame(models, columns=["model", "title", "rows", "columns"])
    yield "columns", pd.DataFrame(columns, columns=["rows", "column", "term", "name"])
    yield (
        "estimates",
        pd.DataFrame(estimates, columns=["model", "column", "name", "quantity", "ours"]),
    )
    yield "not_fitted", pd.DataFrame(list(unfitted.items()), columns=["title", "reason"])


def _rows(frame: ModelFrame, names: dict[Feature, str]) -> pd.DataFrame:
    rows = frame.rows
    table = times(rows).assign(
        stratum=0 if frame.stratum is None else frame.stratum,
        cluster=frame.cluster[rows.episode],
        **{name: feature.regressor(frame.histories, rows).on() for feature, name in names.items()},
    )
    return frame.cohort.identify(rows.episode, table)
