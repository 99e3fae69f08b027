"""Random-effects estimates across agencies."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Floats
from reassess.change.real_change import LEAST_F
from reassess.cox.rules.advice import by_preference
from reassess.engine.evidence import Evidence
from reassess.engine.tables import arranged
from reassess.pooling import contributions
from reassess.pooling.agencies import Agency, check_poolable, may_overlap, read_agency
from reassess.stats.inference import Interval
from reassess.stats.meta_analysis import (
    mean_difference_in_fit,
    random_effects,
    random_effects_ratio,
)
from reassess_schema.outputs.pooling import POOLED, POOLED_AGENCIES, Estimate, Side
from reassess_schema.rules import RULES
from reassess_schema.study.settings import label_key

Line = dict[str, Any]
Question = tuple[Line, Callable[[Evidence], contributions.Contribution]]
"""The start of a row of `pooled`, and how to read a run's share in it."""
_NO_EFFECT = {Estimate.BIC_BEHIND: 0, Estimate.AUC: 0.5, Estimate.SEM: None}


@dataclass(frozen=True, repr=False)
class Pooling:
    """It holds nothing that the runs had not already shared."""

    agencies: Sequence[Agency]
    tables: dict[str, pd.DataFrame]
    warnings: Sequence[str]

    @property
    def pooled(self) -> pd.DataFrame:
        return self.tables[POOLED.name]


def pool(folders: Iterable[str | Path]) -> Pooling:
    """Pool the shareable part of two or more run folders. Nothing is written."""
    given = [folders] if isinstance(folders, str | Path) else folders
    agencies = [read_agency(place, Path(folder)) for place, folder in enumerate(given, 1)]
    check_poolable(agencies)
    return pool_agencies(agencies)


def pool_agencies(agencies: Sequence[Agency]) -> Pooling:
    pooled, each = [], []
    for line, read in _questions(agencies):
        given = {
            a.name: contributions.Contribution(note=why)
            if (why := _lacks(a, line["scale"], agencies))
            else read(a.about(line["scale"], line["outcome"]))
            for a in agencies
        }
        used = {name: own.figures for name, own in given.items() if own.figures}
        found, weights = _combine(line["estimate"], np.array([*used.values()]))
        pooled.append(line | found | {"agencies": len(used), "left_out": len(given) - len(used)})
        weight = dict(zip(used, weights, strict=False))
        each += [
            {key: line.get(key) for key in POOLED.keys}
            | {"agency": name, "pooled": name in used, "weight": weight.get(name)}
            | {"note": own.note, **asdict(own.own)}
            for name, own in given.items()
        ]
    lines = {POOLED.name: pooled, POOLED_AGENCIES.name: each}
    tables = {name: arranged(name, pd.DataFrame(own)) for name, own in lines.items()}
    return Pooling(agencies, tables, list(_warnings(agencies)))


def _questions(agencies: Sequence[Agency]) -> Iterator[Question]:
    """In the order of a run's report: the final level first, and retired scales last."""
    levels = dict.fromkeys(name for a in agencies for name in reversed(a.study.level_scales))
    scales = _in_several(agency.study.scales for agency in agencies)
    scales.sort(key=lambda name: not any(name in a.study.dynamic_scales for a in agencies))
    for scale in (*levels, *sorted(scales, key=lambda s: sum(a.retired(s) for a in agencies))):
        having = [agency for agency in agencies if scale in (*levels, *agency.study.scales)]
        dynamic = sum(scale in agency.study.dynamic_scales for agency in having) > 1
        for outcome in _in_several(agency.study.modelled for agency in having):
            views = [agency.about(scale, outcome) for agency in having]
            for line, read in (*(_of_models(views) if dynamic else ()), *_of_accuracy(views)):
                yield {"scale": scale, "outcome": outcome} | line, read
        if dynamic:
            yield {"scale": scale, "outcome": "", "estimate": Estimate.SEM}, contributions.sem


def _lacks(agency: Agency, scale: str, agencies: Sequence[Agency]) -> str:
    """Why a run does not have this scale, if so. Levels must be those that most runs list."""
    if scale in agency.study.scales:
        return ""
    if not any(scale in other.study.level_scales for other in agencies):
        return "it has no such scale"
    if not (own := agency.study.official):
        return "it lists no official levels"
    listed = [[*map(label_key, a.study.official.levels)] for a in agencies if a.study.official]
    usual = [*map(label_key, own.levels)] == max(listed, key=listed.count)
    return "" if usual else f"it lists other official levels: {', '.join(own.levels)}"


def _in_several(names: Iterable[Iterable[str]]) -> list[str]:
    return [name for name, n in Counter(name for own in names for name in own).items() if n > 1]


def _of_models(views: Sequence[Evidence]) -> Iterator[Question]:
    yield {"estimate": Estimate.REAL_CHANGE}, contributions.real_change
    fits = [contributions.bics(view) for view in views]
    # The rule owes nothing to how well it fitted: each agency's winner would flatter the ratio.
    rule = max(by_preference(RULES), key=lambda rule: sum(rule in own for own in fits))
    read = partial(contributions.hazard_ratio, rule=rule)
    yield {"estimate": Estimate.HAZARD_RATIO, "subject": rule}, read

    fits = [own for own in fits if any(own.values())]
    fitted = Counter(name for own in fits for name in own if name in RULES)
    # Rules are measured from the one with the least BIC in all, of those that most runs fitted.
    base = max(by_preference(fitted), key=fitted.__getitem__, default=rule)
    rivals = [r for r in by_preference(fitted) if all(r in own for own in fits if base in own)]
    best = min(rivals, key=lambda r: sum(own[r] for own in fits if base in own), default=base)
    for name in by_preference(fitted) or [best]:
        line = {"estimate": Estimate.BIC_BEHIND, "subject": name, "against": best}
        led = sum(own.get(name) == 0 for own in fits)
        yield line | {"led": led}, partial(contributions.bic_behind, rule=name, against=best)


def _of_accuracy(views: Sequence[Evidence]) -> Iterator[Question]:
    yield {"estimate": Estimate.AUC}, contributions.auc
    for norms in dict.fromkeys(row.norms for own in views for row in own.rows("published_norms")):
        yield {"estimate": Estimate.EO, "subject": norms}, partial(contributions.eo, norms=norms)


def _combine(estimate: Estimate, figures: Floats) -> tuple[Line, Iterable[float]]:
    """`figures` has a row for each run. Returns the pooled figures, and the runs' weights."""
    if (runs := len(figures)) < 2:
        return {"reason": "fewer than two runs have it"}, ()
    if estimate is Estimate.BIC_BEHIND:
        return _placed(estimate, mean_difference_in_fit(figures[:, 0])), [1 / runs] * runs
    if estimate is Estimate.REAL_CHANGE:
        coef, se, slope, slope_se = figures.T
        fit = random_effects_ratio(coef, se, slope, slope_se, LEAST_F)
    else:
        fit = random_effects(*figures.T)
    if fit is None:
        return {"reason": "even together, they show too little true change to bound it"}, ()
    back = special.expit if estimate is Estimate.AUC else np.exp
    new = fit.prediction.through(back)
    spread = {"new_low": new.low, "new_high": new.high, "tau": fit.tau, "i2": fit.i2}
    return _placed(estimate, fit.mean.through(back)) | spread, fit.weights


def _placed(estimate: Estimate, mean: Interval) -> Line:
    if (null := _NO_EFFECT.get(estimate, 1)) is None:
        return asdict(mean)
    side = Side.ABOVE if mean.low > null else Side.BELOW if mean.high < null else Side.CANNOT_TELL
    return asdict(mean) | {"side": side}


def _warnings(agencies: Sequence[Agency]) -> Iterator[str]:
    alike = {a.name for pair in combinations(agencies, 2) if may_overlap(*pair) for a in pair}
    if names := "; ".join(agency.name for agency in agencies if agency.name in alike):
        yield f"Some runs have the same title. Make sure that nobody is in two of them: {names}."
    if names := "; ".join(agency.name for agency in agencies if agency.old):
        yield (
            "Runs from an earlier release lack real change, may be more coarsely rounded, and have "
            f"a manifest.json that is not fit to pass on. Run these again if you can: {names}."
        )
    for outcome in _in_several(agency.study.modelled for agency in agencies):
        types = {frozenset(a.study.outcomes.get(outcome, ())) for a in agencies} - {frozenset()}
        if len(types) > 1:
            yield f"The runs list different event types for the outcome “{outcome}”."
