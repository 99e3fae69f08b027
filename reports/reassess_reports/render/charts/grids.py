"""Charts of scores: what each rule does, and first against last."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from reassess_reports.render.charts.axes import Axis, titled
from reassess_reports.render.charts.canvas import (
    FAINT,
    INK,
    LINE,
    WIDTH,
    Chart,
    Dot,
    Label,
    Mark,
    Point,
    Stroke,
    box,
)

_ACROSS, _PANEL = 3, 76


def rule_examples(assessed: Sequence[Point], rules: Mapping[str, Sequence[Point]]) -> Chart:
    """A panel for each rule. Points are a day and a score."""
    days, scores = zip(
        *(point for line in (assessed, *rules.values()) for point in line), strict=True
    )
    x, y, width = Axis.around(days), Axis.around(scores), WIDTH / _ACROSS
    marks: list[Mark] = []
    for i, (rule, points) in enumerate(rules.items()):
        left, top = i % _ACROSS * width + 4, i // _ACROSS * _PANEL + LINE + 2
        right, bottom = left + width - 8, top + _PANEL - LINE - 8
        line, dots = (
            [(x.place(d, left + 4, right - 4), y.place(s, bottom - 3, top + 3)) for d, s in series]
            for series in (points, assessed)
        )
        steps = [p for a, b in pairwise(line) for p in (a, (b[0], a[1]))]
        marks += [box(left, top, right, bottom, FAINT), Label(((left + right) / 2, top - 8), rule)]
        marks += [Stroke([*steps, line[-1]]), *(Dot(dot, INK) for dot in dots)]
    return titled(marks, math.ceil(len(rules) / _ACROSS) * _PANEL, "The score, over time")
