"""Charts of scores: what each rule does, and first against last."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from reassess_reports.render.charts.axes import Axis, Frame, titled
from reassess_reports.render.charts.canvas import (
    FAINT,
    INK,
    LINE,
    ORANGE,
    WHITE,
    WIDTH,
    Chart,
    Dot,
    Label,
    Mark,
    Point,
    Stroke,
    box,
    text_width,
)

_ACROSS, _PANEL = 3, 76
_SHADES = ("#dfebf4", "#b5d1e6", "#7fb0d4", "#2c76a9", "#0b4a77")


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


def first_against_last(counts: Mapping[Point, int], side: float, reliable: float | None) -> Chart:
    """`counts` is by the lower corner of each square."""
    ends = [end for corner in counts for end in corner]
    axis = Axis(min(ends), max(ends) + side)
    frame = Frame(axis, axis, ("First score", "Last score"), height=250)
    widest = text_width(str(max(counts.values())))
    squares: list[Mark] = []
    numbers: list[Mark] = []
    for (first, last), count in counts.items():
        (left, bottom), (right, top) = frame.at(first, last), frame.at(first + side, last + side)
        shade = int(math.log1p(count) / math.log1p(max(counts.values())) * (len(_SHADES) - 0.01))
        squares.append(box(left, top, right, bottom, _SHADES[shade]))
        if widest + 4 < right - left and bottom - top >= LINE:
            middle = (left + right) / 2, (top + bottom) / 2
            numbers.append(Label(middle, str(count), colour=WHITE if shade > 2 else INK))
    if reliable and reliable < axis.high - axis.low:
        above = [(axis.low, axis.low + reliable), (axis.high - reliable, axis.high)]
        for limit in (above, [(y, x) for x, y in above]):
            squares.append(Stroke([frame.at(*point) for point in limit], ORANGE, 1, dashed=True))
    return frame.chart([*squares, *numbers])
