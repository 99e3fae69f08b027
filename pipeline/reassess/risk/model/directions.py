"""The constraints under which a worse score, a new event or lost contact never lowers a hazard."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from math import prod

import numpy as np

from reassess.arrays import Floats
from reassess.models.terms import Histories
from reassess.risk.model.inputs import step_of
from reassess.stats.splines import slope_bounds
from reassess_schema.model_file import Factor, Input, Role
from reassess_schema.rules import RULES
from reassess_schema.study.term_parser import TermParser
from reassess_schema.study.terms import Change, Prior, Score, WindowMean


def rising(inputs: Sequence[Input], traits: Mapping[str, object], histories: Histories) -> Floats:
    """Rows whose products with the coefficients must not be negative. Shape (rows, inputs).

    Each is how the inputs move as one thing gets worse: on one stretch of any spline, and at one
    extreme of anything that it is multiplied by.
    """
    parser, rows = TermParser(histories.cohort.study, traits.__contains__), []
    moved = defaultdict[Hashable, list[tuple[int, Factor, int]]](list)
    for at, column in enumerate(inputs):
        if column.role is Role.CONTACT or column.factors[0].event_types is not None:
            rows.append(np.eye(len(inputs))[at])
            continue
        for factor in column.factors:
            for cause, sign in _causes(factor, parser):
                moved[cause].append((at, factor, sign))
    for members in moved.values():
        parts = [
            [_extremes(factor, factor is own, parser, histories) for factor in inputs[at].factors]
            for at, own, _ in members
        ]
        cases = defaultdict[Hashable, dict[Hashable, float]](dict)
        for axis, values in (part for factors in parts for part in factors):
            cases[axis] |= values
        for case in (dict(zip(cases, each, strict=True)) for each in product(*cases.values())):
            rows.append(np.zeros(len(inputs)))
            for (at, _, sign), factors in zip(members, parts, strict=True):
                rows[-1][at] += sign * prod(values.get(case[axis], 0) for axis, values in factors)
    return np.array(rows).reshape(len(rows), len(inputs))


def _causes(factor: Factor, parser: TermParser) -> Iterator[tuple[Hashable, int]]:
    """The things whose getting worse moves this factor, each with the way that it moves."""
    term = parser.parse(factor.term) if factor.term and factor.coding != "missing" else None
    if isinstance(term, Prior):
        yield term, 1
    if not isinstance(term, Score | Change | WindowMean):
        return
    scale, part = parser.study.all_scales[term.scale], getattr(term, "part", None)
    turns = sum(part in items for items in (scale.reversed_items, scale.subtracted_items))
    sign = scale.direction * (-1) ** turns
    if isinstance(term, WindowMean):
        yield term, sign
        return
    rule = "first" if isinstance(term, Change) else RULES[term.rule].first_term or term.rule
    if isinstance(term, Change) or factor.second_term:  # the latest score, less that rule's
        yield Score("latest", term.scale, part), sign
        sign = -sign
    yield Score(rule, term.scale, part), sign


def _extremes(
    factor: Factor, moves: bool, parser: TermParser, histories: Histories
) -> tuple[Hashable, dict[Hashable, float]]:
    """A factor's slopes if it `moves`, or else its values, by case. Before them comes a name for
    those cases, which the columns of one spline share, as do the categories of one trait."""
    if moves:
        slopes = slope_bounds(factor.knots, factor.position) if factor.knots else [1.0]
        return (factor.term, *factor.knots), dict(enumerate(slopes))
    if factor.category is not None:
        return factor.term, {factor.category: 1, None: 0}
    values = step_of(factor, parser, histories).values
    return factor.model_dump_json(), {"least": values.min(), "most": values.max()}
